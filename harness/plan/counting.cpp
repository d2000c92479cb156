// How long to count, and how often.
#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#include "analysis/calls.hpp"
#include "analysis/conclusions.hpp"
#include "analysis/counts.hpp"
#include "plan/stages.hpp"

namespace percycle::harness {
namespace {

using namespace reports;
using Kind = Step::Kind;

// To a round number, so that a scenario mostly gets the same length in each run.
std::uint64_t round_up(double number) {
  const double unit = std::pow(10, std::floor(std::log10(std::max(number, 1.0))));
  constexpr std::array steps{1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 10.0};
  return std::llround(*std::ranges::lower_bound(steps.begin(), steps.end() - 1, number / unit) * unit);
}

double cycles_per_iteration(const Subject& subject) {
  return static_cast<double>(operations_in(subject.seen.calibration[0]) * subject.scenario.threads);
}

std::uint64_t suitable_cycles(const Subject& subject, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  if (subject.seen.calibration.empty()) return 1;  // the author's Iterations() decide
  // A manual time says nothing of how long the loop really runs.
  Scenario scenario = subject.scenario;
  scenario.manual_time = false;
  const Pace pace = pace_of(subject.seen.calibration, scenario, policy);
  const double each = cycles_per_iteration(subject);
  const double past_first_cycle =
      std::min(pace.first_cycle_excess() / policy.first_cycle_share, policy.window);
  double cycles =
      each * std::max(policy.headroom * policy.count, past_first_cycle) / pace.seconds_per_iteration();
  if (plan.goals.purpose != Goals::Purpose::table &&
      pace.wall_seconds(static_cast<double>(policy.gate_cycles) / each) <= policy.gate_cycles_budget) {
    cycles = std::max(cycles, static_cast<double>(policy.gate_cycles));
  }
  // The pace can mislead, as a short call of a loop that speeds up does.
  for (std::uint64_t length = 0; const CountRun& run : subject.seen.counts) {
    if (std::exchange(length, run.wanted_cycles) == run.wanted_cycles) continue;
    const double covered = covered_seconds(*run.counted, scenario, run.cold->set_up_seconds, policy);
    const auto counted = static_cast<double>(run.wanted_cycles);
    if (covered < policy.count)
      cycles = std::max(cycles, counted * std::min(policy.headroom * policy.count / covered, policy.growth));
  }
  return round_up(std::min(cycles, each * static_cast<double>(policy.most_iterations)));
}

std::uint64_t cycles_for(Trial& trial, const Plan& plan) {
  if (plan.goals.cycles) return *plan.goals.cycles;
  if (trial.stored && trial.stored->counts) {
    const std::uint64_t stored = trial.stored->counts->cycles;
    if (plan.goals.purpose != Goals::Purpose::baseline) return stored;
    // It stays while it is about right, or each --accept would rewrite every row.
    const std::uint64_t suitable = suitable_cycles(trial.subject, plan);
    return stored * plan.rules.policy.same_length >= suitable ? stored : suitable;
  }
  // Both builds count the same length: the longer, unless that would take one of them far too long.
  std::vector<std::uint64_t> lengths;
  for (const Subject* side : live_sides(trial)) {
    if (!side->seen.calibration.empty()) lengths.push_back(suitable_cycles(*side, plan));
  }
  if (lengths.empty()) return 1;
  const auto [shorter, longer] = std::ranges::minmax(lengths);
  return std::min(longer, round_up(plan.rules.policy.growth) * shorter);
}

struct Standing {
  std::optional<Outcome> outcome = {};
  bool same_totals = false;
};

Standing against_baseline(const Trial& trial, const Policy& policy) {
  const std::optional<Row> before = trial.old_build ? conclude(*trial.old_build, policy) : trial.stored;
  const Row after = conclude(trial.subject, policy);
  if (!before || !before->counts || !after.counts) return {};
  const auto totals = [](const Counts& c) {
    return std::tuple(c.cycles, c.bytes, c.allocations, c.net_live_bytes, c.variation.has_value());
  };
  return {compare_counts(*before, after, policy), totals(*before->counts) == totals(*after.counts)};
}

double seconds_spent(const std::vector<const CountRun*>& runs, const Subject& subject) {
  double seconds = 0;
  for (const CountRun* run : runs) {
    seconds += subject.seen.origin.launch_seconds;
    for (const auto* call : {&run->cold, &run->warm_up, &run->counted})
      seconds += *call ? (*call)->wall_seconds() : 0;
  }
  return seconds;
}

bool has_later_run(const Subject& subject) {
  return std::ranges::any_of(subject.seen.counts, &CountRun::later);
}

// A second process shows whether the totals are exact. Where every cycle was alike, its first calls suffice.
// Totals that vary get more runs, to show their range. Before a verdict goes against a row, one run is made
// in a later second, since programs draw their data by the clock.
std::optional<Kind> next_repeat(const Subject& subject, bool in_doubt, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  const std::vector<const CountRun*> runs = full_runs(subject.seen);
  const CountRun& first = *runs[0];
  const CountRun& last = subject.seen.counts.back();
  const bool decides = in_doubt || plan.goals.purpose == Goals::Purpose::baseline;
  const bool may_race = decides && subject.seen.concurrent;
  const bool needs_later_run = in_doubt && !has_later_run(subject);

  if (runs.size() == 1 && !may_race) {
    if (first.counted->totals.allocations == 0 && !in_doubt) return std::nullopt;
    if (!all_cycles_alike(first) || (&last != &first && !begin_alike(first, last))) return Kind::count;
    return &last == &first || needs_later_run ? std::optional(Kind::brief_count) : std::nullopt;
  }
  const double budget = decides ? policy.thorough_budget : policy.varying_budget;
  const bool wants_more = (may_race || counts_of(subject)->variation) && runs.size() < policy.varying_runs &&
                          seconds_spent(runs, subject) < budget;
  return runs.size() == 1 || needs_later_run || wants_more ? std::optional(Kind::count) : std::nullopt;
}

}  // namespace

std::optional<Step> next_count(Trial& trial, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  Step step{.kind = Kind::count,
            .parts = {},
            .cycles = cycles_for(trial, plan),
            .second_call = counts_second_call(trial, plan)};
  for (Subject* side : live_sides(trial)) {
    step.parts = {{side}};
    if (side->seen.counts.empty() || side->seen.counts.back().wanted_cycles != step.cycles) return step;
  }
  const Standing standing =
      plan.goals.purpose == Goals::Purpose::verdict ? against_baseline(trial, policy) : Standing{};
  // A difference might be a race that the first runs did not show. Agreement is the second process's word
  // already.
  const bool in_doubt = standing.outcome >= Outcome::undecided;
  if (standing.same_totals && !in_doubt) return std::nullopt;
  for (Subject* side : live_sides(trial)) {
    const std::optional<Kind> kind = next_repeat(*side, in_doubt, plan);
    if (!kind) continue;
    // What a program draws by lot at its start shows only in another start. A verdict must know of that.
    const int fewest_hosts =
        plan.goals.purpose == Goals::Purpose::table && side->scenario.fixed_iterations == 0
            ? 1
            : policy.fewest_hosts;
    step.kind = *kind;
    step.later = in_doubt;
    if (in_doubt) step.stage = Stage::confirming;
    step.parts = {{side}};
    step.host = nth_host(0, side->seen.counts.size(),
                         hosts_for(*side, fewest_hosts, static_cast<int>(policy.varying_runs), plan));
    return step;
  }
  return std::nullopt;
}

bool counts_second_call(const Trial& trial, const Plan& plan) {
  return plan.goals.purpose == Goals::Purpose::verdict && !trial.subject.scenario.region && trial.stored &&
         trial.stored->counts && !trial.stored->counts->first_call;
}

bool counts_fail(const Trial& trial, const Policy& policy) {
  return conclude(trial.subject, policy).status == Status::failed ||
         against_baseline(trial, policy).outcome == Outcome::failed;
}

}  // namespace percycle::harness
