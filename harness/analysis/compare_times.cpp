// The rules for time.
#include <cmath>

#include "analysis/compare.hpp"
#include "analysis/sequential_test.hpp"
#include "analysis/statistics.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

Comparison settled(Comparison comparison, Outcome outcome, Reason reason = Reason::figures) {
  comparison.outcome = outcome;
  comparison.reason = reason;
  return comparison;
}

bool only_moved(const Pairing& pairing, const Policy& policy) {
  return pairing.move && std::abs(pairing.move->new_instructions / pairing.move->old_instructions - 1) <=
                             policy.allowance(Metric::instructions).share;
}

Comparison compare_paired(const Row& before, const Pairing& pairing, double threshold, const Policy& policy) {
  Comparison comparison{Metric::time, Outcome::not_compared, Reason::not_timed};
  if (pairing.ratios.empty() || !before.time)
    return pairing.cut_short ? settled(comparison, Outcome::undecided, Reason::unfinished) : comparison;
  const Estimate ratio = estimate(pairing.ratios);
  // The paired ratio is the surer figure, so the new time is derived from it.
  comparison.time = {before.time->value, before.time->value * ratio.value, ratio, threshold};
  switch (sequential_test(pairing.ratios, threshold, pairing.comparisons, policy)) {
    case Answer::faster:
      return settled(comparison, Outcome::improved);
    case Answer::no_slower:
      return settled(comparison, Outcome::unchanged);
    case Answer::not_yet:
      return settled(comparison, Outcome::undecided,
                     pairing.cut_short ? Reason::unfinished : Reason::too_noisy);
    case Answer::slower:
      break;
  }
  if (only_moved(pairing, policy)) {
    return pairing.move->is_aligned() ? settled(comparison, Outcome::failed, Reason::moved_though_aligned)
                                      : settled(comparison, Outcome::undecided, Reason::moved);
  }
  const bool slices_miss_most = pairing.slice_ratio && *pairing.slice_ratio - 1 < (ratio.value - 1) / 2;
  return settled(comparison, Outcome::failed, slices_miss_most ? Reason::rare_cost : Reason::figures);
}

Outcome judge_stored(const Estimate& old, const Estimate& now, double threshold) {
  const auto is_apart = [](const Estimate& lower, const Estimate& higher) {
    return lower.high.value_or(lower.value) < higher.low.value_or(higher.value);
  };
  if (now.value > old.value * (1 + threshold))
    return is_apart(old, now) ? Outcome::failed : Outcome::undecided;
  return old.value > now.value * (1 + threshold) && is_apart(now, old) ? Outcome::improved
                                                                       : Outcome::unchanged;
}

}  // namespace

bool ran_side_by_side(const Row& before, const Row& after) {
  return before.pairing && after.pairing && before.pairing->run == after.pairing->run &&
         before.pairing->comparisons == 0 && after.pairing->comparisons > 0;
}

Comparison compare_times(const Row& before, const Row& after, const Rules& rules) {
  const double threshold = rules.thresholds.of(after.key.scenario, after.threshold_percent);
  if (ran_side_by_side(before, after)) return compare_paired(before, *after.pairing, threshold, rules.policy);
  // Without counts, time is all that there is to judge.
  const bool decides = rules.stored_times || !before.counts || !after.counts;
  if (!before.time || before.time->value <= 0)
    return {Metric::time, Outcome::not_compared, Reason::no_old_build};
  if (!after.time || after.time->value <= 0)
    return {Metric::time, decides ? Outcome::undecided : Outcome::not_compared, Reason::not_timed};
  return {.metric = Metric::time,
          .outcome = decides ? judge_stored(*before.time, *after.time, threshold) : Outcome::shown_only,
          .time = TimeChange{
              before.time->value, after.time->value, {after.time->value / before.time->value}, threshold}};
}

}  // namespace percycle::harness
