// The rules for whatever is counted.
#include <algorithm>
#include <cmath>

#include "analysis/compare.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

std::uint64_t share_of(double share, std::uint64_t total) {
  return static_cast<std::uint64_t>(share * static_cast<double>(total));
}

// Cross-multiplied, so that one byte in any number of cycles is seen.
bool is_above(const Total& one, const Total& other, const MetricInfo& metric, const Allowance& allowance) {
  __extension__ using Wide = unsigned __int128;
  const Wide cycles = metric.per_cycle ? one.cycles : 1;
  const Wide other_cycles = metric.per_cycle ? other.cycles : 1;
  return one.range.low * other_cycles >
         (Wide{other.range.high} + share_of(allowance.share, other.range.high)) * cycles +
             allowance.slack * std::max(cycles, other_cycles);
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

// A few runs understate how far a total can swing, and those of a baseline may not have shown it at all. The
// candidate's own range counts only so far, or a new cost that varies would excuse itself.
std::uint64_t margin_for_variation(const Range& before, const Range& after, const Policy& policy) {
  if (before.width() == 0 && after.width() == 0) return 0;
  return std::max({(before.width() + 1) / 2, share_of(policy.varying_share, before.high),
                   std::min(after.width(), share_of(policy.most_varying_share, before.high))});
}

// A thread that does not keep step with the loop allocates by the clock, so its share depends on the machine.
std::uint64_t margin_for_timers(Metric metric, const Row& before, const Row& after, const Policy& policy) {
  const std::optional<Amount>& now = after.counts->others;
  if (!now || (after.threaded && now->allocations >= share_of(policy.in_step_share, after.counts->cycles)))
    return 0;
  // A stored row that does not tell its threads apart may owe all to them.
  const Amount old = before.counts->others.value_or(
      before.threaded ? Amount{before.counts->allocations, before.counts->bytes} : Amount{});
  const std::uint64_t ticks = old.allocations > 0 || !after.threaded ? policy.unseen_ticks : 0;
  if (metric == Metric::allocations)
    return std::min(now->allocations, policy.timer_factor * old.allocations + ticks);
  return std::min(now->bytes, policy.timer_factor * old.bytes + ticks * (now->bytes / now->allocations));
}

Allowance allowance_for(const MetricInfo& metric, const Row& before, const Row& after, const Policy& policy) {
  Allowance allowance = policy.allowance(metric.metric);
  const Total total = *metric.total_of(before);
  allowance.slack += margin_for_variation(total.range, metric.total_of(after)->range, policy);
  if (metric.instrument == Instrument::instructions && before.counts &&
      before.instructions->level_heap != after.instructions->level_heap) {
    allowance.slack += std::llround(allowance.per_allocation * static_cast<double>(total.cycles) *
                                    per_cycle(before.counts->allocations, before.counts->cycles));
  }
  if (metric.instrument != Instrument::counter) return allowance;

  allowance.slack += margin_for_timers(metric.metric, before, after, policy);
  // What is live at any one moment depends on the schedule, or on the sizes that were drawn.
  const bool is_live = metric.metric == Metric::kept_bytes || metric.metric == Metric::peak_bytes;
  if (is_live &&
      (before.threaded || after.threaded || before.counts->totals_vary() || after.counts->totals_vary())) {
    allowance.share += policy.live_share;
    allowance.slack += policy.live_slack + share_of(policy.in_flight_share, before.counts->bytes);
  }
  // A loop that keeps what it allocates has a higher peak in a longer run.
  if (metric.metric == Metric::peak_bytes && after.counts->cycles > total.cycles &&
      before.counts->net_live_bytes > 0 && !before.counts->of_region())
    allowance.share += per_cycle(after.counts->cycles, total.cycles);
  return allowance;
}

Comparison compare_total(const MetricInfo& metric, const Total& before, const Total& after,
                         const Allowance& allowance) {
  Comparison comparison{metric.metric, Outcome::unchanged, Reason::figures, before, after};
  if (is_above(after, before, metric, allowance)) comparison.outcome = Outcome::failed;
  if (is_above(before, after, metric, allowance)) comparison.outcome = Outcome::improved;
  if (before.range.width() > 0 || after.range.width() > 0) comparison.reason = Reason::varies;
  if (metric.instrument == Instrument::instructions || !metric.per_cycle || before.cycles == after.cycles)
    return comparison;

  comparison.reason = Reason::other_length;
  if (could_be_unchanged(before, after)) {
    comparison.outcome = Outcome::unchanged;
  } else if (comparison.outcome == Outcome::failed && before.range.high % before.cycles != 0) {
    // What grows by doubling has another rate over another length.
    comparison.outcome = Outcome::undecided;
  }
  return comparison;
}

Facts without_flags(Facts toolchain) {
  toolchain.erase("flags");
  return toolchain;
}

std::optional<Reason> reason_to_leave_out(const MetricInfo& metric, const Row& before, const Row& after) {
  if (!metric.total_of(before)) return Reason::baseline_has_none;
  if (metric.metric == Metric::cold_bytes && after.counts && !after.counts->cold)
    return Reason::inherited_load;
  // Any thread may be the first to enter a region.
  if (metric.metric == Metric::cold_bytes && before.counts->of_region() &&
      (before.threaded || after.threaded))
    return Reason::depends_on_schedule;
  if (metric.instrument != Instrument::instructions) return std::nullopt;
  if (without_flags(before.toolchain) != without_flags(after.toolchain)) return Reason::other_toolchain;
  return before.threaded || after.threaded ? std::optional(Reason::depends_on_schedule) : std::nullopt;
}

// A region's first entry comes once however many follow, and is compared as the cold one.
Total without_first_entry(Total total, Metric metric, const Counts& counts) {
  const std::uint64_t first = metric == Metric::bytes ? counts.cold->bytes
                              : metric == Metric::allocations
                                  ? counts.cold->allocations
                                  : std::max<std::int64_t>(*counts.cold_kept_bytes, 0);
  const auto rest = [&](std::uint64_t all) { return all - std::min(first, all); };
  return {{rest(total.range.low), rest(total.range.high)}, total.cycles - counts.cold_cycles()};
}

std::optional<Comparison> compare_beginnings(const MetricInfo& metric, const Counts& before,
                                             const Counts& after, const Policy& policy) {
  const auto [old, now] =
      std::ranges::mismatch(before.beginnings, after.beginnings, {}, &Beginning::cycles, &Beginning::cycles);
  if (old == before.beginnings.begin() || metric.metric == Metric::kept_bytes) return std::nullopt;
  const auto total_of = [&](const Beginning& part) {
    return Total{metric.metric == Metric::bytes ? part.bytes : part.allocations, part.cycles};
  };
  const Total first = total_of(old[-1]);
  const Total second = total_of(now[-1]);
  Comparison comparison = compare_total(metric, first, second,
                                        {.slack = margin_for_variation(first.range, second.range, policy)});
  comparison.reason = Reason::same_beginning;
  return comparison;
}

// Of a region that was entered another number of times. The entries that both sides have are compared
// exactly, and the rate shows whatever comes later.
Comparison compare_entries(const MetricInfo& metric, const Row& before, const Row& after,
                           const Policy& policy) {
  const std::optional<Comparison> shared = compare_beginnings(metric, *before.counts, *after.counts, policy);
  const Total old = without_first_entry(*metric.total_of(before), metric.metric, *before.counts);
  const Total now = without_first_entry(*metric.total_of(after), metric.metric, *after.counts);
  if (old.cycles == 0 || now.cycles == 0)
    return shared.value_or(Comparison{metric.metric, Outcome::not_compared, Reason::single_entry});
  const Comparison rate = compare_total(metric, old, now, allowance_for(metric, before, after, policy));
  return shared && (shared->outcome == Outcome::failed || rate.outcome < Outcome::undecided) ? *shared : rate;
}

Comparison compare_metric(const MetricInfo& metric, const Row& before, const Row& after,
                          const Policy& policy) {
  if (const std::optional<Reason> reason = reason_to_leave_out(metric, before, after))
    return {metric.metric, Outcome::not_compared, *reason};
  const bool counted = metric.instrument == Instrument::counter;
  const std::optional<Total> now = metric.total_of(after);
  if (!now)
    return {metric.metric, counted ? Outcome::failed : Outcome::undecided, Reason::candidate_has_none};

  const Total old = *metric.total_of(before);
  if (counted && metric.per_cycle && old.cycles != now->cycles && before.counts->of_region() &&
      after.counts->of_region())
    return compare_entries(metric, before, after, policy);
  Comparison comparison = compare_total(metric, old, *now, allowance_for(metric, before, after, policy));
  if (counted && before.counts->first_call != after.counts->first_call &&
      comparison.outcome == Outcome::failed && before.counts->cycles == after.counts->cycles) {
    comparison.outcome = Outcome::undecided;
    comparison.reason = Reason::other_call;
  }
  return comparison;
}

}  // namespace

std::vector<Comparison> compare_totals(Instrument instrument, const Row& before, const Row& after,
                                       const Policy& policy) {
  std::vector<Comparison> comparisons;
  for (const MetricInfo& metric : metrics()) {
    if (metric.instrument != instrument || metric.total_of == nullptr) continue;
    // What only Google Benchmark's files have is worth no mention elsewhere.
    if (instrument == Instrument::clock && (!metric.total_of(before) || after.counts)) continue;
    comparisons.push_back(compare_metric(metric, before, after, policy));
  }
  return comparisons;
}

Outcome compare_counts(const Row& before, const Row& after, const Policy& policy) {
  return Finding{{}, compare_totals(Instrument::counter, before, after, policy)}.outcome();
}

}  // namespace percycle::harness
