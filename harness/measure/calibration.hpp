#pragma once

#include "measure/cell.hpp"

namespace percycle::harness {

struct SliceRules {
  double seconds;    // the least
  double cold_cost;  // by how much a slice may be slower per cycle than a longer one
  double
      horizon;  // seconds of running in which to look for a large, rare cost; 0 tries no longer slice at all
};

/// For a time that stands by itself.
inline constexpr SliceRules accurate_slices{0.001, 0.05, 0.025};
/// For a ratio: so short that both sides meet the same noise. A cold start that both pay only dilutes it a
/// little.
inline constexpr SliceRules paired_slices{0.0001, 0.3, 0.1};
/// When nothing is timed, the pace only has to suggest a number of cycles.
inline constexpr SliceRules untimed_slices{0.001, 0, 0};

/// Finds the shortest slice that gives the same time per cycle as a longer one. Leaves the cell with its
/// pace, its declarations and a first sample.
void calibrate(Cell& cell, SliceRules rules = accurate_slices);

/// Readies a new worker for timed slices.
void warm_up(const Cell& cell, Worker& worker);

}  // namespace percycle::harness
