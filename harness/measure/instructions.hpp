// The instructions pass, under callgrind.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/cell.hpp"

namespace percycle::harness {

/// Throws, naming the package, if callgrind cannot be used.
fs::path require_valgrind();

struct CallgrindRun {
  std::uint64_t cycles;
  std::string dumps;  // callgrind's text format, of the loop alone

  /// The total of one of callgrind's events.
  std::uint64_t total(const std::string& event) const;
};

/// Without `cycles`, picks as many as suit the scenario.
CallgrindRun run_under_callgrind(const Cell& cell, std::optional<std::uint64_t> cycles,
                                 const std::vector<std::string>& options);

/// What valgrind cannot run keeps its other figures, and gets a warning.
void count_instructions(Cell& cell, std::optional<std::uint64_t> cycles);

}  // namespace percycle::harness
