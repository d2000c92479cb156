#include "analysis/compare.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "analysis/explanations.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

bool errs_alike(const Row* before, const Row& after) {
  return before != nullptr && after.own_error && before->status == Status::failed &&
         (before->own_error || before->message == after.message);
}

/// Whether the scenario's presence and status settle the matter, before any figure.
std::optional<Comparison> compare_presence(const Row* before, const Row& after) {
  const auto settled = [](Outcome outcome, Reason reason) {
    return Comparison{Metric::presence, outcome, reason};
  };
  if (after.unfinished) return settled(Outcome::undecided, Reason::unfinished);
  if (errs_alike(before, after)) return settled(Outcome::not_compared, Reason::error_on_both_sides);
  if (after.status == Status::failed) return settled(Outcome::failed, Reason::scenario_failed);
  if (before == nullptr) return settled(Outcome::added, Reason::not_in_baseline);
  if (ran_side_by_side(*before, after) && after.pairing->identical)
    return settled(Outcome::unchanged, Reason::identical);
  if (after.status == Status::skipped) {
    return before->status == Status::ok ? settled(Outcome::failed, Reason::newly_skipped)
                                        : settled(Outcome::not_compared, Reason::skipped_on_both_sides);
  }
  if (before->status != Status::ok && !before->counts) return settled(Outcome::added, Reason::runs_now);
  return std::nullopt;
}

Finding finding_for(const Row* before, const Row& after, const Rules& rules) {
  Finding finding{.key = after.key, .row = after};
  const std::optional<Comparison> presence = compare_presence(before, after);
  if (presence) finding.comparisons.push_back(*presence);
  // A row over its budget has failed, yet has counts to show.
  if (before == nullptr || after.unfinished || (presence && !(before->counts && after.counts)))
    return finding;
  for (const Instrument instrument : {Instrument::counter, Instrument::instructions, Instrument::clock})
    std::ranges::move(compare_totals(instrument, *before, after, rules.policy),
                      std::back_inserter(finding.comparisons));
  finding.comparisons.push_back(compare_times(*before, after, rules));
  return finding;
}

std::vector<RowKey> keys_of(const Results& results) {
  std::vector<RowKey> keys(results.rows.size());
  std::ranges::transform(results.rows, keys.begin(), &Row::key);
  return keys;
}

// By our own facts, or by those of Google Benchmark's context.
bool machines_differ(const Results& one, const Results& other) {
  if (one.machines.empty() || other.machines.empty()) return false;
  return std::ranges::any_of(std::array{"cpu", "cpus", "host_name", "num_cpus"}, [&](const char* fact) {
    const Facts& ours = one.machines[0];
    const Facts& theirs = other.machines[0];
    return ours.contains(fact) && theirs.contains(fact) && ours.at(fact) != theirs.at(fact);
  });
}

}  // namespace

std::vector<Substitution> match_baseline_keys(std::vector<RowKey>& baseline,
                                              const std::vector<RowKey>& candidates) {
  std::vector<Substitution> substitutions;
  for (std::string RowKey::* part : {&RowKey::config, &RowKey::allocator}) {
    std::set<std::string> ours;
    std::set<std::string> theirs;
    for (const RowKey& key : baseline) ours.insert(key.*part);
    for (const RowKey& key : candidates) theirs.insert(key.*part);
    if (ours.size() != 1 || theirs.size() != 1 || ours == theirs) continue;
    substitutions.push_back({*ours.begin(), *theirs.begin()});
    for (RowKey& key : baseline) key.*part = *theirs.begin();
  }
  return substitutions;
}

Verdict judge(const Results& baseline, const Results& candidate, const Rules& rules) {
  std::vector<RowKey> keys = keys_of(baseline);
  Verdict verdict{.substitutions = match_baseline_keys(keys, keys_of(candidate)),
                  .other_machine = machines_differ(baseline, candidate),
                  .interrupted = candidate.interrupted,
                  .old_revision = baseline.revision,
                  .new_revision = candidate.revision};
  std::map<RowKey, const Row*> unmatched;
  for (std::size_t i = 0; i < keys.size(); ++i) unmatched[keys[i]] = &baseline.rows[i];

  std::vector<const Row*> counterparts;
  for (const Row& after : candidate.rows) {
    const auto match = unmatched.extract(after.key);
    verdict.findings.push_back(
        finding_for(counterparts.emplace_back(match ? match.mapped() : nullptr), after, rules));
    verdict.quick = verdict.quick || after.method == Method::quick;
  }
  verdict.explanations = explain(verdict.findings, counterparts);
  for (const auto& [key, row] : unmatched)
    verdict.findings.push_back({key, {{Metric::presence, Outcome::failed, Reason::vanished}}});
  verdict.unrelated = !keys.empty() && unmatched.size() == keys.size();
  return verdict;
}

}  // namespace percycle::harness
