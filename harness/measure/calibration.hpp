#pragma once

#include "measure/cell.hpp"

namespace percycle::harness {

/// Finds the shortest slice, of `seconds` or more, that gives the same time per cycle as a longer one. Leaves
/// the cell with its pace, its declarations and a first sample.
void calibrate(Cell& cell, double seconds);

/// Readies a new worker for timed slices.
void warm_up(const Cell& cell, Worker& worker);

}  // namespace percycle::harness
