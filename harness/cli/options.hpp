#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/passes.hpp"

namespace percycle::harness {

enum ExitStatus : std::uint8_t { fine = 0, failure = 1, bad_input = 2, too_noisy = 3, interrupted = 130 };

struct Options {
  ExitStatus (*command)(const Options&) = nullptr;
  Selection selection;
  Passes passes;
  std::string format = "table";
  std::optional<fs::path> out;
  std::vector<std::string> results_files;

  std::string baseline;
  std::vector<std::string> thresholds;
  std::optional<Seconds> max_time;
  bool stored_times = false;
  bool accept = false;
};

/// Returns nothing if it has printed the help or the version.
std::optional<Options> parse_command_line(int argc, char** argv);

}  // namespace percycle::harness
