// The three ways to a verdict.
#pragma once

#include <optional>

#include "gate/thresholds.hpp"
#include "measure/passes.hpp"
#include "reports/verdict.hpp"

namespace percycle::harness {

struct GateSettings {
  Selection selection;  // of the candidate
  Passes passes;
  Thresholds thresholds;
  std::optional<Seconds> max_time;  // for each scenario's paired timing
  bool stored_times;
  bool accepting;
};

struct Judgement {
  reports::Verdict verdict;
  reports::Results candidate;
};

/// Stored results against stored results.
Judgement judge_file(const reports::Results& baseline, reports::Results candidate,
                     const GateSettings& settings);

/// Measures the candidate as the baseline was measured.
Judgement judge_against_results(const reports::Results& baseline, const GateSettings& settings);

/// Runs old and new side by side.
Judgement judge_against_build(const std::string& baseline, const GateSettings& settings);

/// The baseline with the candidate's rows, and without what differs from run to run. Rows that were not
/// selected stay.
reports::Results accepted(const reports::Results& baseline, const reports::Results& candidate,
                          const GateSettings& settings);

}  // namespace percycle::harness
