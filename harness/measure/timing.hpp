// The time pass: live workers take turns, so that they all meet the same noise.
#pragma once

#include <vector>

#include "measure/cell.hpp"

namespace percycle::harness {

/// The slices of each cell, in the order of the cells. A cell that ends meanwhile has fewer.
using Launch = std::vector<std::vector<probe::Slice>>;

struct Contender {
  Cell* cell;
  std::size_t slices;
};

/// Starts one process for each contender, in random order, and runs their slices in rounds of random order.
Launch take_turns(const std::vector<Contender>& contenders);

/// Adds a launch to the cell's samples. Its counters and label follow the slice nearest to its typical time.
void record(Cell& cell, const std::vector<probe::Slice>& slices);

/// Fills the samples of calibrated cells.
void time_cells(std::vector<Cell>& cells);

/// Turns the samples into the row's time, and flags a loop that does no work.
void conclude_time(Cell& cell);

/// Whether the compiler removed even the loop, so that a slice measures only the clock.
bool loop_was_removed(const Cell& cell);

}  // namespace percycle::harness
