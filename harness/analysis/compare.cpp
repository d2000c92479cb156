#include "analysis/compare.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/sequential_test.hpp"
#include "analysis/statistics.hpp"
#include "analysis/suspects.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

// Cross-multiplied, so that one byte in any number of cycles is seen.
bool is_above(const Total& one, const Total& other, const MetricInfo& metric, Allowance allowance) {
  __extension__ using Wide = unsigned __int128;
  const Wide cycles = metric.per_cycle ? one.cycles : 1;
  const Wide other_cycles = metric.per_cycle ? other.cycles : 1;
  const auto share = static_cast<std::uint64_t>(allowance.share * static_cast<double>(other.range.high));
  return one.range.low * other_cycles >
         (Wide{other.range.high} + share) * cycles + allowance.slack * std::max(cycles, other_cycles);
}

// Over another length. What does not divide among the cycles may come once in a run, or now and then.
bool could_be_unchanged(const Total& before, const Total& after) {
  const std::uint64_t rest = before.range.high % before.cycles;
  if (rest == 0) return false;
  const std::uint64_t regular = before.range.high / before.cycles * after.cycles;
  const double recurring = per_cycle(rest, before.cycles) * static_cast<double>(after.cycles);
  const auto [least, most] = std::minmax({static_cast<double>(rest), recurring});
  const double found = static_cast<double>(after.range.low) - static_cast<double>(regular);
  return after.range.low == before.range.high || (least <= found && found <= most);
}

Allowance allowance_for(const MetricInfo& metric, const Row& before, const Row& after, const Policy& policy) {
  Allowance allowance = policy.allowance(metric.metric);
  const Total total = *metric.total_of(before);
  // A few runs understate how far a race can swing.
  allowance.slack += (total.range.width() + 1) / 2;
  if (metric.instrument == Instrument::instructions && before.counts &&
      before.instructions->level_heap != after.instructions->level_heap) {
    allowance.slack += std::llround(allowance.per_allocation * static_cast<double>(total.cycles) *
                                    per_cycle(before.counts->allocations, before.counts->cycles));
  }
  return allowance;
}

Comparison compare_total(const MetricInfo& metric, const Total& before, const Total& after,
                         Allowance allowance) {
  Comparison comparison{metric.metric, Outcome::unchanged, Reason::figures, before, after};
  if (is_above(after, before, metric, allowance)) comparison.outcome = Outcome::failed;
  if (is_above(before, after, metric, allowance)) comparison.outcome = Outcome::improved;
  if (before.range.width() > 0 || after.range.width() > 0) comparison.reason = Reason::varies;
  if (metric.instrument == Instrument::counter && before.cycles != after.cycles) {
    comparison.reason = Reason::other_length;
    if (comparison.outcome != Outcome::unchanged && could_be_unchanged(before, after)) {
      comparison.outcome = Outcome::unchanged;
    } else if (comparison.outcome == Outcome::failed && before.range.high % before.cycles != 0) {
      // What grows by doubling has another rate over another length.
      comparison.outcome = Outcome::undecided;
    }
  }
  return comparison;
}

Facts without_flags(Facts toolchain) {
  toolchain.erase("flags");
  return toolchain;
}

std::optional<Reason> reason_to_leave_out(const MetricInfo& metric, const Row& before, const Row& after) {
  const bool threaded = before.threaded || after.threaded;
  if (!metric.total_of(before)) return Reason::baseline_has_none;
  if (metric.metric == Metric::peak_bytes || metric.metric == Metric::cold_bytes)
    return Reason::only_recorded;
  if (metric.metric == Metric::kept_bytes && after.counts &&
      (threaded || before.counts->totals_vary() || after.counts->totals_vary())) {
    return Reason::depends_on_schedule;
  }
  if (metric.instrument != Instrument::instructions) return std::nullopt;
  if (without_flags(before.toolchain) != without_flags(after.toolchain)) return Reason::other_toolchain;
  return threaded ? std::optional(Reason::depends_on_schedule) : std::nullopt;
}

Comparison compare_metric(const MetricInfo& metric, const Row& before, const Row& after,
                          const Policy& policy) {
  if (const std::optional<Reason> reason = reason_to_leave_out(metric, before, after))
    return {metric.metric, Outcome::not_compared, *reason};
  const bool counted = metric.instrument == Instrument::counter;
  const std::optional<Total> now = metric.total_of(after);
  if (!now)
    return {metric.metric, counted ? Outcome::failed : Outcome::undecided, Reason::candidate_has_none};

  Comparison comparison =
      compare_total(metric, *metric.total_of(before), *now, allowance_for(metric, before, after, policy));
  if (counted && before.counts->first_call != after.counts->first_call &&
      comparison.outcome == Outcome::failed && before.counts->cycles == after.counts->cycles) {
    comparison.outcome = Outcome::undecided;
    comparison.reason = Reason::other_call;
  }
  return comparison;
}

Comparison compare_paired_times(const Row& before, const Row& after, double threshold, const Policy& policy) {
  const Pairing& pairing = *after.pairing;
  if (pairing.ratios.empty()) return {Metric::time, Outcome::not_compared, Reason::not_timed};
  const Estimate ratio = estimate(pairing.ratios);
  // The paired ratio is the surer figure, so the new time is derived from it.
  Comparison comparison{
      .metric = Metric::time,
      .outcome = Outcome::unchanged,
      .time = TimeChange{before.time->value, before.time->value * ratio.value, ratio, threshold}};
  const Answer answer = sequential_test(pairing.ratios, threshold, pairing.comparisons, policy);
  if (answer == Answer::slower) comparison.outcome = Outcome::failed;
  if (answer == Answer::faster) comparison.outcome = Outcome::improved;
  if (answer == Answer::not_yet) {
    comparison.outcome = Outcome::undecided;
    comparison.reason = Reason::too_noisy;
  }
  return comparison;
}

Outcome judge_stored_times(const Estimate& old, const Estimate& now, double threshold) {
  const auto is_apart = [](const Estimate& lower, const Estimate& higher) {
    return lower.high.value_or(lower.value) < higher.low.value_or(higher.value);
  };
  if (now.value > old.value * (1 + threshold))
    return is_apart(old, now) ? Outcome::failed : Outcome::undecided;
  return old.value > now.value * (1 + threshold) && is_apart(now, old) ? Outcome::improved
                                                                       : Outcome::unchanged;
}

Comparison compare_times(const Row& before, const Row& after, const Rules& rules) {
  const double threshold = rules.thresholds.of(after.key.scenario, after.threshold_percent);
  const bool side_by_side = before.pairing && after.pairing && before.pairing->run == after.pairing->run &&
                            before.pairing->ratios.empty();
  if (side_by_side && (before.time || after.pairing->ratios.empty()))
    return compare_paired_times(before, after, threshold, rules.policy);
  if (!before.time || !after.time || before.time->value <= 0 || after.time->value <= 0)
    return {Metric::time, Outcome::not_compared, Reason::no_old_build};
  return {.metric = Metric::time,
          .outcome = rules.stored_times ? judge_stored_times(*before.time, *after.time, threshold)
                                        : Outcome::shown_only,
          .time = TimeChange{
              before.time->value, after.time->value, {after.time->value / before.time->value}, threshold}};
}

/// Whether the scenario's presence and status settle the matter, before any figure.
std::optional<Comparison> compare_presence(const Row* before, const Row& after) {
  const auto settled = [](Outcome outcome, Reason reason) {
    return Comparison{Metric::presence, outcome, reason};
  };
  if (after.status == Status::failed) return settled(Outcome::failed, Reason::scenario_failed);
  if (before == nullptr) return settled(Outcome::added, Reason::not_in_baseline);
  if (after.status == Status::skipped) {
    return before->status == Status::skipped ? settled(Outcome::not_compared, Reason::skipped_on_both_sides)
                                             : settled(Outcome::failed, Reason::newly_skipped);
  }
  if (before->status != Status::ok && !before->counts) return settled(Outcome::added, Reason::runs_now);
  return std::nullopt;
}

Finding finding_for(const Row* before, const Row& after, const Rules& rules) {
  Finding finding{.key = after.key, .row = after, .profile = suspects_of(before, after)};
  const std::optional<Comparison> presence = compare_presence(before, after);
  if (presence) finding.comparisons.push_back(*presence);
  // A row over its budget has failed, yet has counts to show.
  if (before == nullptr || (presence && !(before->counts && after.counts))) return finding;
  for (const MetricInfo& metric : metrics()) {
    if (metric.total_of != nullptr)
      finding.comparisons.push_back(compare_metric(metric, *before, after, rules.policy));
  }
  finding.comparisons.push_back(compare_times(*before, after, rules));
  return finding;
}

}  // namespace

std::vector<Comparison> compare_totals(Instrument instrument, const Row& before, const Row& after,
                                       const Policy& policy) {
  std::vector<Comparison> comparisons;
  for (const MetricInfo& metric : metrics()) {
    if (metric.instrument == instrument) comparisons.push_back(compare_metric(metric, before, after, policy));
  }
  return comparisons;
}

Outcome compare_counts(const Row& before, const Row& after, const Policy& policy) {
  return Finding{{}, compare_totals(Instrument::counter, before, after, policy)}.outcome();
}

void match_baseline_keys(const std::vector<RowKey*>& baseline, const std::vector<RowKey>& candidates) {
  for (std::string RowKey::* part : {&RowKey::config, &RowKey::allocator}) {
    std::set<std::string> ours;
    std::set<std::string> theirs;
    for (const RowKey* key : baseline) ours.insert(key->*part);
    for (const RowKey& key : candidates) theirs.insert(key.*part);
    if (ours.size() != 1 || theirs.size() != 1) continue;
    for (RowKey* key : baseline) key->*part = *theirs.begin();
  }
}

Verdict judge(const std::vector<Row>& baseline, const std::vector<Row>& candidate, const Rules& rules) {
  std::map<RowKey, const Row*> unmatched;
  for (const Row& row : baseline) unmatched[row.key] = &row;

  Verdict verdict;
  for (const Row& after : candidate) {
    const auto match = unmatched.extract(after.key);
    Finding& finding =
        verdict.findings.emplace_back(finding_for(match ? match.mapped() : nullptr, after, rules));
    if (finding.outcome() != Outcome::failed) finding.profile.reset();
    verdict.quick = verdict.quick || after.method == Method::quick;
  }
  for (const auto& [key, row] : unmatched)
    verdict.findings.push_back({key, {{Metric::presence, Outcome::failed, Reason::vanished}}});
  verdict.unrelated = !baseline.empty() && unmatched.size() == baseline.size();
  return verdict;
}

}  // namespace percycle::harness
