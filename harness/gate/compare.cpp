#include "gate/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/text.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

std::string rate_text(Range range, std::uint64_t cycles) {
  const std::string low = amount(per_cycle(range.low, cycles));
  return range.low == range.high ? low : fmt::format("{} – {}", low, amount(per_cycle(range.high, cycles)));
}

Change compare_total(const char* measure, Range before, std::uint64_t before_cycles, Range after,
                     std::uint64_t after_cycles, bool baseline_varies) {
  Change change{measure, Outcome::unchanged, "", rate_text(before, before_cycles),
                rate_text(after, after_cycles)};
  // Cross-multiplied, so that one byte in any number of cycles is seen.
  __extension__ using Wide = unsigned __int128;
  const auto is_above = [](Wide total, Wide cycles, Wide other_total, Wide other_cycles) {
    return total * other_cycles > other_total * cycles;
  };
  // A few runs understate how far a race can swing.
  const std::uint64_t margin = (before.high - before.low + 1) / 2;
  if (is_above(after.low, after_cycles, Wide{before.high} + margin, before_cycles)) {
    change.outcome = Outcome::failed;
  } else if (is_above(before.low, before_cycles, Wide{after.high} + margin, after_cycles)) {
    change.outcome = Outcome::improved;
  }

  if (before_cycles != after_cycles) {
    // What grows by doubling, or happens once a run, has another rate over another length.
    const bool scales = before.high % before_cycles == 0;
    if (change.outcome == Outcome::failed && !scales) change.outcome = Outcome::undecided;
    change.remark =
        fmt::format("over {}, not the baseline's --cycles={}", counted(after_cycles, "cycle"), before_cycles);
  } else if (baseline_varies || after.low != after.high) {
    change.remark = "varies between runs";
  } else if (change.outcome == Outcome::unchanged) {
    change.remark = "over " + counted(after_cycles, "cycle");
  } else {
    change.remark = fmt::format("{} to {} in {}", grouped(before.low), grouped(after.low),
                                counted(after_cycles, "cycle"));
  }
  return change;
}

// A leak allocates no more than before.
Change compare_kept_bytes(const Row& before, const Row& after) {
  const Counts& old = *before.counts;
  const Counts& now = *after.counts;
  const char* measure = "kept B/cycle";
  if (before.threaded || after.threaded || old.variation || now.variation) {
    return {measure, Outcome::not_compared, "with threads or races they depend on the schedule"};
  }
  const auto kept = [](const Counts& counts) {
    const auto bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(counts.net_live_bytes, 0));
    return Range{bytes, bytes};
  };
  return compare_total(measure, kept(old), old.cycles, kept(now), now.cycles, false);
}

Facts without_flags(Facts toolchain) {
  toolchain.erase("flags");
  return toolchain;
}

/// Whether the scenario's presence and status settle the matter, before any figure.
std::optional<Change> compare_presence(const Row* before, const Row& after) {
  const auto change = [](Outcome outcome, std::string remark) {
    return Change{presence_measure, outcome, std::move(remark)};
  };
  if (after.status == Status::failed) return change(Outcome::failed, "failed: " + after.message);
  if (before == nullptr) {
    return change(Outcome::added,
                  after.counts
                      ? fmt::format("{} B in {} allocations per cycle, over {}",
                                    amount(per_cycle(after.counts->bytes, after.counts->cycles)),
                                    amount(per_cycle(after.counts->allocations, after.counts->cycles)),
                                    counted(after.counts->cycles, "cycle"))
                      : "not in the baseline");
  }
  if (after.status == Status::skipped) {
    return before->status == Status::skipped ? change(Outcome::not_compared, "skipped on both sides")
                                             : change(Outcome::failed, "newly skipped: " + after.message);
  }
  if (before->status != Status::ok && !before->counts) {
    return change(Outcome::added, fmt::format("runs now; in the baseline it {}",
                                              before->status == Status::skipped ? "was skipped" : "failed"));
  }
  return std::nullopt;
}

}  // namespace

std::vector<Change> compare_counts(const Row& before, const Row& after) {
  if (!before.counts) return {{"counts", Outcome::not_compared, "the baseline has none"}};
  if (!after.counts) return {{"counts", Outcome::failed, "the baseline has counts, and the candidate none"}};
  const Counts& old = *before.counts;
  const Counts& now = *after.counts;
  const bool varies = old.variation.has_value();
  return {compare_total("B/cycle", old.byte_range(), old.cycles, now.byte_range(), now.cycles, varies),
          compare_total("allocs/cycle", old.allocation_range(), old.cycles, now.allocation_range(),
                        now.cycles, varies),
          compare_kept_bytes(before, after),
          {"peak and cold bytes", Outcome::not_compared, "they are only recorded"}};
}

std::vector<Change> compare_instructions(const Row& before, const Row& after) {
  const auto left_out = [](const char* why) {
    return std::vector<Change>{{"instructions", Outcome::not_compared, why}};
  };
  if (!before.instructions) return left_out("the baseline has none");
  if (without_flags(before.toolchain) != without_flags(after.toolchain))
    return left_out("the toolchain differs");
  if (before.threaded || after.threaded) return left_out("with threads they depend on the schedule");
  if (!after.instructions)
    return {{"instructions", Outcome::undecided, "the baseline has them, and the candidate none"}};

  // `slack` is for a whole run. Alignment makes the C library take slightly different paths.
  const auto one = [&](const char* measure, std::uint64_t Instructions::* total, double slack,
                       double tolerance) {
    const double old = per_cycle((*before.instructions).*total, before.instructions->cycles);
    const double now = per_cycle((*after.instructions).*total, after.instructions->cycles);
    const double allowed =
        old * tolerance +
        slack / static_cast<double>(std::min(before.instructions->cycles, after.instructions->cycles));
    const Outcome outcome = now > old + allowed   ? Outcome::failed
                            : now < old - allowed ? Outcome::improved
                                                  : Outcome::unchanged;
    return Change{measure, outcome, old > 0 ? percent_change(now / old) : "", significant(old),
                  significant(now)};
  };
  return {one("instructions", &Instructions::executed, 200, 0.005),
          one("locked", &Instructions::locked, 2, 0), one("syscalls", &Instructions::syscalls, 2, 0)};
}

Change compare_stored_times(const Row& before, const Row& after, std::optional<double> threshold) {
  if (!before.time || !after.time || before.time->value <= 0 || after.time->value <= 0) {
    return {time_measure, Outcome::not_compared, "to gate time, give the old build as --baseline"};
  }
  const Estimate& old = *before.time;
  const Estimate& now = *after.time;
  const double ratio = now.value / old.value;
  Outcome outcome = threshold ? Outcome::unchanged : Outcome::shown_only;
  if (threshold && ratio > 1 + *threshold) {
    outcome =
        now.low.value_or(now.value) > old.high.value_or(old.value) ? Outcome::failed : Outcome::undecided;
  } else if (threshold && ratio < 1 / (1 + *threshold) &&
             now.high.value_or(now.value) < old.low.value_or(old.value)) {
    outcome = Outcome::improved;
  }
  return {time_measure, outcome, percent_change(ratio), nanoseconds(old.value), nanoseconds(now.value)};
}

void name_like(std::vector<Row>& baseline, const std::vector<RowKey>& candidates) {
  for (std::string RowKey::* part : {&RowKey::config, &RowKey::allocator}) {
    std::set<std::string> ours;
    std::set<std::string> theirs;
    for (const Row& row : baseline) ours.insert(row.key.*part);
    for (const RowKey& key : candidates) theirs.insert(key.*part);
    if (ours.size() != 1 || theirs.size() != 1) continue;
    for (Row& row : baseline) row.key.*part = *theirs.begin();
  }
}

Verdict compare(const std::vector<Row>& baseline, const std::vector<Row>& candidate,
                const CompareTimes& compare_times) {
  std::map<RowKey, const Row*> unmatched;
  for (const Row& row : baseline) unmatched[row.key] = &row;

  Verdict verdict;
  for (const Row& after : candidate) {
    const auto match = unmatched.extract(after.key);
    const Row* before = match ? match.mapped() : nullptr;
    std::vector<Change>& changes = verdict.findings.emplace_back(Finding{after.key}).changes;
    const std::optional<Change> presence = compare_presence(before, after);
    if (presence) changes.push_back(*presence);
    // A row over its budget has failed, yet has counts to show.
    if (before == nullptr || (presence && !(before->counts && after.counts))) continue;
    std::ranges::move(compare_counts(*before, after), std::back_inserter(changes));
    std::ranges::move(compare_instructions(*before, after), std::back_inserter(changes));
    changes.push_back(compare_times(*before, after));
  }
  for (const auto& [key, row] : unmatched) {
    verdict.findings.push_back(
        {key, {{presence_measure, Outcome::failed, "vanished: removed or renamed since the baseline"}}});
  }
  verdict.unrelated = !baseline.empty() && unmatched.size() == baseline.size();
  return verdict;
}

}  // namespace percycle::harness
