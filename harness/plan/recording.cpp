// What heaptrack, callgrind and the sampler get to see.
#include <algorithm>
#include <cmath>

#include "analysis/calls.hpp"
#include "analysis/counts.hpp"
#include "analysis/pairing.hpp"
#include "plan/stages.hpp"

namespace percycle::harness {
namespace {

using namespace reports;
using Kind = Step::Kind;

bool has_warning(const Subject& subject, Concern concern) {
  return std::ranges::count(subject.seen.warnings, concern, &Warning::concern) > 0;
}

// The largest power of ten that callgrind will get through.
std::uint64_t simulated_cycles(const Subject& subject, const Policy& policy) {
  std::uint64_t cycles = policy.most_simulated_cycles;
  if (subject.seen.calibration.empty()) return cycles;
  const Pace pace = pace_of(subject.seen.calibration, subject.scenario, policy);
  const double each =
      pace.wall_factor * pace.seconds_per_iteration() /
      static_cast<double>(operations_in(subject.seen.calibration[0]) * subject.scenario.threads);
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

// By the last call that was timed, or else counted.
std::int64_t iterations_in(double seconds, const Subject& subject, const Policy& policy) {
  if (subject.scenario.fixed_iterations > 0) return subject.scenario.fixed_iterations;
  const Observations& seen = subject.seen;
  const Call& call = seen.calibration.empty() ? *seen.counts[0].counted : seen.calibration.back();
  const double iterations =
      seconds / call.loop_seconds * static_cast<double>(call.iterations) / subject.scenario.threads;
  return std::llround(std::clamp(std::ceil(iterations), 1.0, static_cast<double>(policy.most_iterations)));
}

Step optional_step(Kind kind, Part part, Stage stage) {
  return {.kind = kind, .parts = {part}, .stage = stage, .essential = false};
}

// Code that has only moved can be slower by half. Whether that may be all, callgrind tells over a timed
// slice.
std::optional<Step> next_timed_instructions(Trial& trial, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  if (!trial.old_build || !plan.goals.has_valgrind || trial.subject.scenario.region) return std::nullopt;
  const Observations& old = trial.old_build->seen;
  const Observations& now = trial.subject.seen;
  if (now.concurrent || trial.subject.scenario.manual_time || !compared_by_slices(old, now, policy) ||
      !moved_function(old, now, policy)) {
    return std::nullopt;
  }
  for (Subject* side : live_sides(trial)) {
    if (has_warning(*side, Concern::no_instructions)) return std::nullopt;
    if (!side->seen.timed_instructions)
      return optional_step(Kind::timed_instructions, {side, side->seen.slices[0].calls[0].iterations},
                           Stage::recording);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Step> next_instructions(Trial& trial, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  const bool stored = trial.stored && trial.stored->instructions;
  if (!plan.goals.instructions && !(stored && plan.goals.has_valgrind)) return std::nullopt;
  if (trial.subject.scenario.region) return std::nullopt;
  std::uint64_t cycles = stored ? trial.stored->instructions->cycles : 0;
  for (Subject* side : live_sides(trial)) {
    const Observations& seen = side->seen;
    if (has_warning(*side, Concern::no_instructions)) continue;
    if (!seen.instructions) {
      Step step = optional_step(Kind::instructions, {side}, Stage::measuring);
      step.cycles = cycles > 0 ? cycles : simulated_cycles(*side, policy);
      step.seconds = cycles > 0 ? 0 : policy.simulation_budget;
      step.second_call = counts_second_call(trial, plan);
      return step;
    }
    cycles = cycles_in(seen.instructions->call);
    if (!seen.spot_check && !has_warning(*side, Concern::no_samples))
      return optional_step(Kind::spot_check, {side, iterations_in(policy.spot_check, *side, policy)},
                           Stage::measuring);
  }
  return std::nullopt;
}

std::optional<Step> next_stacks(Trial& trial, const Plan& plan) {
  const bool is_the_goal = plan.goals.purpose == Goals::Purpose::table;
  for (Subject* side : live_sides(trial)) {
    if (has_warning(*side, Concern::no_stacks)) continue;
    if (const std::optional<std::uint64_t> cycles = next_recording(*side, plan)) {
      return Step{.kind = Kind::stacks,
                  .parts = {{side}},
                  .stage = is_the_goal ? Stage::measuring : Stage::recording,
                  .cycles = *cycles,
                  .second_call = counts_second_call(trial, plan),
                  .essential = is_the_goal};
    }
  }
  return std::nullopt;
}

std::optional<Step> next_samples(Trial& trial, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  // Both sides run the same cycles: the long run's, so that what is rare there is here too.
  std::int64_t length = policy.most_iterations;
  for (const Subject* side : live_sides(trial)) {
    const std::vector<Launch>& long_runs = side->seen.long_runs;
    length =
        std::min(length, long_runs.empty() ? iterations_in(policy.sampled, *side, policy)
                                           : long_runs.back().calls[0].iterations / side->scenario.threads);
  }
  for (Subject* side : live_sides(trial)) {
    if (side->seen.samples || has_warning(*side, Concern::no_samples)) continue;
    const std::int64_t fixed = side->scenario.fixed_iterations;
    Step step = optional_step(Kind::samples, {side, fixed > 0 ? fixed : length}, Stage::recording);
    step.essential = !trial.old_build;
    return step;
  }
  return next_timed_instructions(trial, plan);
}

}  // namespace percycle::harness
