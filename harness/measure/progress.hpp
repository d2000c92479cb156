#pragma once

#include <string>
#include <string_view>

namespace percycle::harness {

/// Whether this descriptor is a terminal whose user wants colour.
bool wants_colour(int descriptor);

/// On stderr: a bar on a terminal, otherwise one line as the work starts.
class Progress {
 public:
  Progress(std::string_view activity, std::size_t steps);
  Progress(const Progress&) = delete;
  ~Progress();

  /// A step begins.
  void step(std::string_view subject);

 private:
  std::string activity_;
  std::size_t steps_;
  std::size_t done_ = 0;
  bool animated_;
};

}  // namespace percycle::harness
