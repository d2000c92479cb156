// How long to count, how often, and which rows to record.
#include <algorithm>
#include <array>
#include <cmath>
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
  const Pace pace = pace_of(subject.seen.calibration, subject.scenario, policy);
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
    const double covered = covered_seconds(*run.counted, subject.scenario, run.cold->set_up_seconds, policy);
    const auto counted = static_cast<double>(run.wanted_cycles);
    if (covered < policy.count)
      cycles = std::max(cycles, counted * std::min(policy.headroom * policy.count / covered, policy.growth));
  }
  return round_up(std::min(cycles, each * static_cast<double>(policy.most_iterations)));
}

std::uint64_t cycles_for(Trial& trial, const Plan& plan) {
  if (plan.goals.cycles) return *plan.goals.cycles;
  if (trial.stored && trial.stored->counts) return trial.stored->counts->cycles;
  // Both builds count the same length: the longer, unless that would take one of them far too long.
  std::vector<std::uint64_t> lengths;
  for (const Subject* side : live_sides(trial)) {
    if (!side->seen.calibration.empty()) lengths.push_back(suitable_cycles(*side, plan));
  }
  if (lengths.empty()) return 1;
  const auto [shorter, longer] = std::ranges::minmax(lengths);
  return std::min(longer, round_up(plan.rules.policy.growth) * shorter);
}

std::optional<Outcome> against_baseline(const Trial& trial, const Policy& policy) {
  const std::optional<Row> before = trial.old_build ? conclude(*trial.old_build, policy) : trial.stored;
  const Row after = conclude(trial.subject, policy);
  if (!before || !before->counts || !after.counts) return std::nullopt;
  return compare_counts(*before, after, policy);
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

// A second process shows whether the totals are exact. Where every cycle was alike, its first calls suffice.
// Totals that vary, or that a verdict hangs on, get more.
std::optional<Kind> next_repeat(const Subject& subject, bool in_doubt, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  const std::vector<const CountRun*> runs = full_runs(subject.seen);
  const CountRun& first = *runs[0];
  const CountRun& last = subject.seen.counts.back();
  const bool varies = counts_of(subject)->variation.has_value();
  const bool stored = plan.goals.purpose == Goals::Purpose::baseline;
  const bool thorough = in_doubt || (stored && (varies || subject.seen.concurrent));

  if (runs.size() == 1 && !thorough) {
    if (first.counted->totals.allocations == 0) return std::nullopt;
    if (!all_cycles_alike(first)) return Kind::count;
    if (&last == &first) return Kind::brief_count;
    return begin_alike(first, last) ? std::nullopt : std::optional(Kind::count);
  }
  const double budget = thorough ? policy.thorough_budget : policy.varying_budget;
  const bool wants_more = (varies || thorough) && runs.size() < policy.varying_runs;
  return runs.size() == 1 || (wants_more && seconds_spent(runs, subject) < budget)
             ? std::optional(Kind::count)
             : std::nullopt;
}

bool counts_second_call(const Trial& trial, const Plan& plan) {
  return plan.goals.purpose == Goals::Purpose::verdict && trial.stored && trial.stored->counts &&
         !trial.stored->counts->first_call;
}

bool has_warning(const Subject& subject, Concern concern) {
  return std::ranges::count(subject.seen.warnings, concern, &Warning::concern) > 0;
}

// The largest power of ten that callgrind will get through.
std::uint64_t simulated_cycles(const Subject& subject, const Policy& policy) {
  std::uint64_t cycles = policy.most_simulated_cycles;
  if (subject.seen.calibration.empty()) return cycles;
  const Pace pace = pace_of(subject.seen.calibration, subject.scenario, policy);
  const double each = pace.wall_factor * pace.seconds_per_iteration() / cycles_per_iteration(subject);
  while (cycles > 1 && static_cast<double>(cycles) * each > policy.simulated) cycles /= 10;
  return cycles;
}

// Shorter than the count by powers of ten, for as long as its totals divide as evenly.
std::uint64_t cycles_to_record(const Counts& counts, bool exactly, const Policy& policy) {
  std::uint64_t part = 1;
  for (std::uint64_t next = 10; counts.cycles % next == 0; next *= 10) {
    const bool divides = counts.allocations % next == 0 && counts.bytes % next == 0 && !exactly &&
                         std::max(counts.allocations, counts.cycles) / next >= policy.fewest_recorded;
    if (!divides && counts.allocations / part <= policy.most_recorded) break;
    part = next;
  }
  return counts.cycles / part;
}

std::optional<std::uint64_t> next_recording(const Subject& subject, const Plan& plan) {
  const Counts counts = *counts_of(subject);
  const std::vector<Recording>& earlier = subject.seen.stacks;
  if (plan.goals.cycles || subject.scenario.fixed_iterations > 0)
    return earlier.empty() ? std::optional(counts.cycles) : std::nullopt;
  if (earlier.empty()) return cycles_to_record(counts, false, plan.rules.policy);
  const Counts recorded = counts_in(earlier.back().call);
  const std::uint64_t longest = cycles_to_record(counts, true, plan.rules.policy);
  const bool same_rate = per_cycle(recorded.bytes, recorded.cycles) == per_cycle(counts.bytes, counts.cycles);
  return earlier.size() > 1 || same_rate || counts.totals_vary() || recorded.cycles >= longest
             ? std::nullopt
             : std::optional(longest);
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
  // A difference might be a race that the first runs did not show.
  const bool in_doubt =
      plan.goals.purpose == Goals::Purpose::verdict && against_baseline(trial, policy) >= Outcome::undecided;
  for (Subject* side : live_sides(trial)) {
    const std::optional<Kind> kind = next_repeat(*side, in_doubt, plan);
    if (!kind) continue;
    // What a program draws by lot at its start shows only in another start. A verdict must know of that.
    const int fewest_hosts = plan.goals.purpose == Goals::Purpose::table ? 1 : policy.fewest_hosts;
    step.kind = *kind;
    step.parts = {{side}};
    step.host = nth_host(0, side->seen.counts.size(),
                         hosts_for(*side, fewest_hosts, static_cast<int>(policy.varying_runs), plan));
    return step;
  }
  return std::nullopt;
}

std::optional<Step> next_instructions(Trial& trial, const Plan& plan) {
  const bool stored = trial.stored && trial.stored->instructions;
  if (!plan.goals.instructions && !(stored && plan.goals.stored_instructions)) return std::nullopt;
  Step step{.kind = Kind::instructions, .parts = {}, .essential = false};
  if (stored) step.cycles = trial.stored->instructions->cycles;
  for (Subject* side : live_sides(trial)) {
    if (side->seen.instructions) step.cycles = cycles_in(side->seen.instructions->call);
    if (side->seen.instructions || has_warning(*side, Concern::no_instructions)) continue;
    step.parts = {{side}};
    if (step.cycles == 0) {
      step.cycles = simulated_cycles(*side, plan.rules.policy);
      step.seconds = plan.rules.policy.simulation_budget;
    }
    return step;
  }
  return std::nullopt;
}

bool counts_fail(const Trial& trial, const Policy& policy) {
  return conclude(trial.subject, policy).status == Status::failed ||
         against_baseline(trial, policy) == Outcome::failed;
}

std::optional<Step> next_stacks(Trial& trial, const Plan& plan) {
  using enum Goals::Stacks;
  const Goals::Stacks wanted = plan.goals.stacks;
  if (wanted == none || (wanted == where_counts_fail && !counts_fail(trial, plan.rules.policy)))
    return std::nullopt;
  for (Subject* side : live_sides(trial)) {
    if (has_warning(*side, Concern::no_stacks)) continue;
    if (const std::optional<std::uint64_t> cycles = next_recording(*side, plan)) {
      return Step{.kind = Kind::stacks,
                  .parts = {{side}},
                  .stage = wanted == all ? Stage::measuring : Stage::explaining,
                  .cycles = *cycles,
                  .second_call = counts_second_call(trial, plan),
                  .essential = wanted == all};
    }
  }
  return std::nullopt;
}

}  // namespace percycle::harness
