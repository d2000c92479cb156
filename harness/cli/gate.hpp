// The three ways to the rows that the gate judges.
#pragma once

#include <optional>

#include "cli/options.hpp"

namespace percycle::harness {

struct Sides {
  reports::Results before;
  reports::Results after;
};

/// Stored results against stored results.
Sides select_stored(const reports::Results& baseline, reports::Results candidate, const Options& options);

/// Measures the candidate as the baseline was measured.
Sides measure_against_results(const reports::Results& baseline, const Options& options);

/// Runs old and new side by side.
Sides measure_against_build(const Options& options);

/// The baseline with the candidate's rows, and without what differs from run to run. Rows that were not
/// selected stay.
reports::Results accepted(const reports::Results& baseline, const reports::Results& candidate,
                          const Options& options);

}  // namespace percycle::harness
