// The gate's one judge. It sees only results, so a verdict can be made again from stored ones. docs/gate.md
// lists its rules.
#pragma once

#include <vector>

#include "analysis/policy.hpp"
#include "analysis/thresholds.hpp"
#include "model/verdict.hpp"

namespace percycle::harness {

struct Rules {
  Policy policy;
  Thresholds thresholds;
  bool stored_times = false;  // may fail a row, though they come from different runs
};

/// One comparison for each metric of that instrument.
std::vector<reports::Comparison> compare_totals(reports::Instrument instrument, const reports::Row& before,
                                                const reports::Row& after, const Policy& policy);
/// The worst of the counter's.
reports::Outcome compare_counts(const reports::Row& before, const reports::Row& after, const Policy& policy);

/// Whether they are the old and the new side of one run.
bool ran_side_by_side(const reports::Row& before, const reports::Row& after);
reports::Comparison compare_times(const reports::Row& before, const reports::Row& after, const Rules& rules);

/// Where each side has a single configuration, or a single allocator, they are counterparts whatever their
/// names. Gives the baseline's keys the candidates' names, and tells which names it has changed.
std::vector<reports::Substitution> match_baseline_keys(std::vector<reports::RowKey>& baseline,
                                                       const std::vector<reports::RowKey>& candidates);

/// A finding for each candidate row, in order, and then for each baseline row that has none.
reports::Verdict judge(const reports::Results& baseline, const reports::Results& candidate,
                       const Rules& rules);

}  // namespace percycle::harness
