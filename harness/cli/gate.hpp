// The three ways to the rows that the gate judges.
#pragma once

#include <optional>

#include "cli/options.hpp"

namespace percycle::harness {

struct Sides {
  reports::Results before;
  reports::Results after;
  bool related_elsewhere = false;  // the baseline has rows of other shards
};

/// Stored results against stored results.
Sides select_stored(const reports::Results& baseline, reports::Results candidate, const Options& options);

/// Measures the candidate as the baseline was measured.
Sides measure_against_results(const reports::Results& baseline, const Options& options);

/// Runs old and new side by side.
Sides measure_against_build(const Options& options);

bool is_selected(const reports::RowKey& key, const Selection& selection);

}  // namespace percycle::harness
