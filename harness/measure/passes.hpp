// All passes over all cells.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "measure/calibration.hpp"

namespace percycle::harness {

/// What to measure of one cell. An empty length means one that suits the scenario.
struct Passes {
  std::optional<std::uint64_t> cycles = {};
  Seconds patience{0.12};  // see suitable_cycles
  bool instructions = false;
  std::optional<std::uint64_t> instruction_cycles = {};
};

std::vector<Cell> cells_of(const Catalog& catalog, Seconds timeout);

/// Calibrates the cell and takes its counts.
void survey(Cell& cell, const Passes& passes, SliceRules slices = accurate_slices);

/// Surveys and times every cell. After Ctrl-C, returns the rows that have their counts and a first time.
reports::Results measure(const Catalog& catalog, Seconds timeout, const Passes& passes);

/// Concludes each cell: its time, its budget, and its family's complexity.
reports::Results results_of(std::vector<Cell>& cells, const Catalog& catalog);

}  // namespace percycle::harness
