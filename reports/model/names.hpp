// What Google Benchmark has written into a scenario's name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace percycle::reports {

/// A part of a name that is a number, such as "64" or "threads:2".
struct Argument {
  std::size_t start = 0;  // of its digits
  std::size_t length = 0;
  std::string_view name = {};
  double value = 0;
};

/// Without the settings of the run, such as "repeats:5".
std::vector<Argument> arguments_in(std::string_view scenario);
int threads_in(std::string_view scenario);

}  // namespace percycle::reports
