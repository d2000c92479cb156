#pragma once

#include <map>
#include <string>
#include <vector>

#include "documents/document.hpp"

namespace percycle::reports {

/// "a", "a and b", "a, b, c and 4 more"
std::string first_few(const std::vector<std::string>& names);

/// A note that many rows share stands once.
class SharedNotes {
 public:
  void add(std::string row, const std::string& note);
  void append_to(std::vector<Cell>& notes, Tone tone) const;

 private:
  std::vector<std::string> order_;
  std::map<std::string, std::vector<std::string>> rows_;
};

}  // namespace percycle::reports
