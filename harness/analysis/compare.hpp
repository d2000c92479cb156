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

/// Where each side has a single configuration, or a single allocator, they are counterparts whatever their
/// names. Gives the baseline's keys the candidates' names.
void match_baseline_keys(const std::vector<reports::RowKey*>& baseline,
                         const std::vector<reports::RowKey>& candidates);

/// A finding for each candidate row, in order, and then for each baseline row that has none.
reports::Verdict judge(const std::vector<reports::Row>& baseline, const std::vector<reports::Row>& candidate,
                       const Rules& rules);

}  // namespace percycle::harness
