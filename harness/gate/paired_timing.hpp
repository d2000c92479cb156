// Is the new build slower than the old?
#pragma once

#include <optional>

#include "measure/cell.hpp"
#include "reports/verdict.hpp"

namespace percycle::harness {

struct PairedRules {
  double threshold;
  std::size_t comparisons;
  std::optional<Seconds> max_time;
};

/// Launches both calibrated cells again and again until the answer is clear, and leaves their samples in
/// them.
reports::Change time_side_by_side(Cell& old, Cell& now, const PairedRules& rules);

}  // namespace percycle::harness
