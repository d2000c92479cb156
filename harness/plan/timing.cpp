// Which timed launches a row needs: by itself, or beside its old build.
#include "analysis/timing.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/calls.hpp"
#include "analysis/conclusions.hpp"
#include "analysis/pairing.hpp"
#include "analysis/sequential_test.hpp"
#include "percycle/declarations.hpp"
#include "plan/stages.hpp"

namespace percycle::harness {
namespace {

using namespace reports;
using Kind = Step::Kind;

int divide_up(int total, int parts) { return (total + parts - 1) / parts; }

int first_host(const Subject& subject) {
  return subject.seen.long_runs.empty() ? 0 : subject.seen.long_runs[0].host;
}

int repetitions_of(const Subject& subject) { return std::max(subject.scenario.repetitions, 1); }

double seconds_of(const std::vector<Launch>& launches, const Subject& subject) {
  double seconds = 0;
  for (const Launch& launch : launches) {
    seconds += subject.seen.origin.launch_seconds;
    for (const Call& call : launch.calls) seconds += call.wall_seconds();
  }
  return seconds;
}

struct SlicePlan {
  std::int64_t iterations = 1;
  int calls = 1;
  int launches = 0;  // none if a slice would be no cheaper than a long run
};

SlicePlan slices_for(const Subject& subject, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  const Scenario& scenario = subject.scenario;
  if (scenario.fixed_iterations > 0) return {};
  const Pace pace = pace_of(subject.seen.calibration, scenario, policy);
  const double window = window_of(scenario, policy);
  // With more threads than CPUs, each needs several turns on one.
  const double crowding = std::ceil(scenario.threads / static_cast<double>(plan.goals.cpus));
  const double seconds = std::max(subject.seen.concurrent ? policy.concurrent_slice * crowding : policy.slice,
                                  std::min(pace.first_cycle_excess() / policy.first_cycle_share, window));
  const double length = std::clamp<double>(std::ceil(seconds / pace.seconds_per_iteration()), 1,
                                           static_cast<double>(policy.most_iterations));
  if (plan.goals.time == Goals::Time::full && length > std::max(pace.iterations / 2, pace.first_iterations))
    return {};

  const double call = pace.wall_seconds(length);
  const double each_launch = policy.slice_budget / policy.launches;
  const double calls = std::clamp<double>(std::floor(each_launch / call) - 1, 1, policy.slices_per_launch);
  const double launch = subject.seen.origin.launch_seconds + scenario.warm_up_seconds + (calls + 1) * call;
  const int fewest =
      launch * policy.fewest_launches > window + pace.wall_seconds(0) ? 1 : policy.fewest_launches;
  const double launches =
      std::clamp<double>(std::round(policy.slice_budget / launch), fewest, policy.launches);
  return {std::llround(length), static_cast<int>(calls), static_cast<int>(launches)};
}

std::int64_t long_run_length(const Subject& subject) {
  const Scenario& scenario = subject.scenario;
  if (scenario.fixed_iterations > 0) return scenario.fixed_iterations;
  return subject.seen.calibration.back().iterations / scenario.threads;
}

Step timed(Kind kind, std::vector<Part> parts, int host, int remaining) {
  return {.kind = kind,
          .parts = std::move(parts),
          .host = host,
          .alone = true,
          .stage = Stage::timing,
          .remaining = remaining};
}

// The author's length, on the first call of as many processes as a window has room for.
std::optional<Step> next_fixed_launch(Subject& subject, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  const std::vector<Launch>& made = subject.seen.long_runs;
  const int done = static_cast<int>(made.size());
  const int repeated = std::min(repetitions_of(subject), policy.most_launches);
  const int hosts = hosts_for(subject, policy.fewest_hosts, std::max(policy.launches, repeated), plan);
  const double budget = plan.goals.time == Goals::Time::full ? policy.window : policy.slice_budget;
  if (done >= hosts || (done >= repeated && seconds_of(made, subject) >= budget)) return std::nullopt;
  const Part part{&subject, long_run_length(subject), divide_up(repetitions_of(subject), hosts)};
  return timed(Kind::long_run, {part}, done, hosts - done);
}

std::optional<Step> next_slices(Subject& subject, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  SlicePlan slices = slices_for(subject, plan);
  if (slices.launches == 0) return std::nullopt;
  // The long run has had a host already.
  const int taken = subject.seen.long_runs.empty() ? 0 : 1;
  const int wanted = std::max(slices.launches, std::min(repetitions_of(subject), policy.most_launches));
  const int hosts =
      hosts_for(subject, policy.fewest_hosts, std::max(wanted + taken, policy.fewest_hosts), plan);
  const int launches = std::min(wanted, hosts - taken);
  const int done = static_cast<int>(subject.seen.slices.size());
  if (done >= launches) return std::nullopt;
  // Fewer launches have time for more calls.
  const int calls = std::max(slices.calls * std::max(slices.launches / launches, 1),
                             divide_up(repetitions_of(subject), launches));
  return timed(Kind::slices, {{&subject, slices.iterations, calls}},
               nth_host(first_host(subject), done + taken, hosts), launches - done);
}

// Long runs are added until the newest is confirmed.
std::optional<Step> next_long_run(Subject& subject, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  const Observations& seen = subject.seen;
  if (slices_stand_in(seen, policy)) return std::nullopt;
  const std::size_t done = seen.long_runs.size();
  const std::size_t repeated = std::min(repetitions_of(subject), policy.most_launches);
  const bool out_of_time =
      seconds_of(seen.long_runs, subject) > policy.untimed_windows * window_of(subject.scenario, policy);
  if (done >= repeated &&
      (done >= policy.most_long_runs || out_of_time || long_run_is_confirmed(seen, policy)))
    return std::nullopt;
  const int hosts = hosts_for(subject, policy.fewest_hosts,
                              static_cast<int>(std::max(repeated, policy.most_long_runs)), plan);
  return timed(Kind::long_run, {{&subject, long_run_length(subject)}},
               nth_host(first_host(subject), done, hosts), 1);
}

std::size_t paired_launches(const std::vector<Launch>& launches) {
  return std::ranges::count(launches, true, &Launch::paired);
}

bool is_settled(const Subject& old, const Subject& now, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  const std::vector<double> ratios = paired_ratios(old.seen, now.seen, policy);
  if (ratios.empty() || is_too_short_to_time(old, policy) || is_too_short_to_time(now, policy)) return false;
  const double threshold = plan.rules.thresholds.of(
      now.key.scenario, declared(timing_of(now, policy)->typical, declarations::threshold));
  if (sequential_test(ratios, threshold, plan.goals.comparisons, policy) != Answer::not_yet) return true;
  double spent = 0;
  for (const Subject* side : {&old, &now})
    spent += seconds_of(side->seen.slices, *side) + seconds_of(side->seen.long_runs, *side);
  // By default a slow scenario gets the launches that an answer takes.
  return plan.goals.max_time ? spent > *plan.goals.max_time
                             : spent > policy.max_time && ratios.size() >= policy.patient_launches;
}

bool keeps_apart(const Subject& side) { return needs_solitude(side) || side.seen.origin.claims; }

bool may_interleave(const Subject& side, const Policy& policy) {
  return !keeps_apart(side) && !side.scenario.manual_time && !side.seen.slices.empty() &&
         side.seen.interleaved.size() < policy.most_interleaved && never_slept(side.seen);
}

// Both sides make the same calls: the shorter of those that each would make by itself.
Step paired_step(Subject& old, Subject& now, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  const SlicePlan before = slices_for(old, plan);
  const SlicePlan after = slices_for(now, plan);
  const std::size_t sliced = std::min(old.seen.slices.size(), now.seen.slices.size());
  const std::size_t long_runs =
      std::min(paired_launches(old.seen.long_runs), paired_launches(now.seen.long_runs)) +
      now.seen.interleaved.size();
  // Slices go on between the long runs, because a spell of noise may be all that set the first ones apart.
  const bool slices_are_due = sliced <= policy.fewest_launches * (long_runs + 1);
  if (before.launches > 0 && after.launches > 0 &&
      (slices_are_due || compared_by_slices(old.seen, now.seen, policy))) {
    const std::int64_t length = std::min(before.iterations, after.iterations);
    const int calls = std::min(before.calls, after.calls);
    Step step = timed(Kind::slices, {{&old, length, calls}, {&now, length, calls}}, 0, 1);
    step.turns = calls > 1 ? policy.turns : 1;
    return step;
  }
  const auto part = [&](Subject& side, const Subject& other) {
    if (side.scenario.fixed_iterations > 0)
      return Part{&side, long_run_length(side), divide_up(repetitions_of(side), policy.most_launches)};
    return Part{&side, std::min(long_run_length(side), long_run_length(other))};
  };
  const bool interleave = may_interleave(old, policy) && may_interleave(now, policy);
  Step step = timed(interleave ? Kind::interleaved : Kind::long_run, {part(old, now), part(now, old)}, 0, 1);
  step.alone = !interleave;
  return step;
}

}  // namespace

std::optional<Step> next_timing(Subject& subject, const Plan& plan) {
  if (is_too_short_to_time(subject, plan.rules.policy)) return std::nullopt;
  if (subject.scenario.fixed_iterations > 0) return next_fixed_launch(subject, plan);
  const std::optional<Step> step = next_slices(subject, plan);
  return step ? step : next_long_run(subject, plan);
}

std::vector<Step> next_paired_timing(Subject& old, Subject& now, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  if (loop_was_removed(old, policy) && loop_was_removed(now, policy)) return {};
  if (is_too_short_to_time(old, policy) && is_too_short_to_time(now, policy)) return {};
  if (is_settled(old, now, plan)) return {};

  Step step = paired_step(old, now, plan);
  const auto kind = step.launches();
  const std::size_t done = std::min(paired_launches(old.seen.*kind), paired_launches(now.seen.*kind));
  step.paired = true;
  step.host = static_cast<int>(done);
  step.remaining = std::max(policy.most_launches / 3 - step.host, 1);
  if (!keeps_apart(old) && !keeps_apart(now)) return {step};

  // One at a time: idle threads might spin through the other's turn, and both would want the same files.
  std::vector<Step> steps;
  for (const Part& part : step.parts) {
    if (paired_launches(part.subject->seen.*kind) > done) continue;
    steps.push_back(step);
    steps.back().parts = {part};
  }
  return steps;
}

}  // namespace percycle::harness
