#pragma once

#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace percycle::reports {

/// Text that is kept once, to the end of the program. A template's name can run to kilobytes, and stand in
/// thousands of stacks.
class Interned : public std::string_view {
 public:
  Interned() : std::string_view("") {}
  Interned(const char* text) : Interned(std::string(text)) {}
  Interned(const std::string& text) : std::string_view(kept(text)) {}

  std::string str() const { return std::string(*this); }

 private:
  static const std::string& kept(const std::string& text) {
    static std::mutex mutex;
    static std::set<std::string> all;
    const std::lock_guard lock(mutex);
    return *all.insert(text).first;
  }
};

}  // namespace percycle::reports
