#include "plan/plan.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/calls.hpp"
#include "analysis/conclusions.hpp"
#include "percycle/declarations.hpp"
#include "plan/stages.hpp"

namespace percycle::harness {
namespace {

using reports::Instrument;
using reports::Subject;

bool needs_pace(const Trial& trial, const Goals& goals) {
  // A baseline that is stored again gets a longer count, if its own is too short.
  const bool knows_cycles =
      goals.cycles || (trial.stored && trial.stored->counts && goals.purpose != Goals::Purpose::baseline);
  const bool knows_simulated = !goals.instructions || (trial.stored && trial.stored->instructions);
  return goals.time != Goals::Time::none || !knows_cycles || !knows_simulated;
}

std::optional<Step> next_calibration(Trial& trial, int host, const Plan& plan) {
  if (!needs_pace(trial, plan.goals)) return std::nullopt;
  const Policy& policy = plan.rules.policy;
  for (Subject* side : live_sides(trial)) {
    if (side->scenario.fixed_iterations > 0 || !side->seen.calibration.empty()) continue;
    const bool is_long_run = plan.goals.time == Goals::Time::full;
    return Step{.kind = Step::Kind::calibrate,
                .parts = {{side, 0, is_long_run ? 1 : 0}},
                .host = host,
                .seconds = is_long_run ? window_of(side->scenario, policy) : policy.pilot};
  }
  return std::nullopt;
}

bool has_own_threshold(const Subject& subject) {
  const reports::Call* const call = latest_call(subject.seen);
  return call != nullptr && declared(*call, declarations::threshold);
}

std::vector<Step> next_of_time(Trial& trial, const Plan& plan) {
  if (plan.goals.time == Goals::Time::none) return {};
  if (!trial.old_build) {
    const std::optional<Step> step = next_timing(trial.subject, plan);
    return step ? std::vector{*step} : std::vector<Step>{};
  }
  if (trial.subject.scenario.region && !plan.goals.pairs_regions && !has_own_threshold(trial.subject))
    return {};
  // Its verdict is known already.
  if (trial.old_build->seen.ending ||
      (!plan.goals.times_failed_rows && counts_fail(trial, plan.rules.policy)))
    return {};
  return next_paired_timing(*trial.old_build, trial.subject, plan);
}

}  // namespace

Instrument Step::instrument() const {
  if (kind == Kind::count || kind == Kind::brief_count) return Instrument::counter;
  if (kind == Kind::instructions || kind == Kind::timed_instructions) return Instrument::instructions;
  if (kind == Kind::spot_check || kind == Kind::samples) return Instrument::sampler;
  return kind == Kind::stacks ? Instrument::stacks : Instrument::clock;
}

std::vector<reports::Launch> reports::Observations::* Step::launches() const {
  using reports::Observations;
  return kind == Kind::slices     ? &Observations::slices
         : kind == Kind::long_run ? &Observations::long_runs
                                  : &Observations::interleaved;
}

std::vector<Step> Plan::next_steps(Trial& trial, std::size_t slot) const {
  if (trial.subject.seen.ending) return {};
  std::optional<Step> step;
  if (!trial.closed) {
    // Two hosts time from the outset, so that they load their data at the same time.
    step = next_calibration(trial, static_cast<int>(slot % rules.policy.fewest_hosts), *this);
    if (!step && goals.counts) step = next_count(trial, *this);
    if (!step) step = next_instructions(trial, *this);
    if (std::vector<Step> timing = step ? std::vector<Step>{} : next_of_time(trial, *this); !timing.empty())
      return timing;
    if (std::optional<Step> tail = step ? std::nullopt : next_tail(trial.subject, *this)) return {*tail};
  }
  if (!step && trial.wants_stacks) step = next_stacks(trial, *this);
  if (!step && trial.wants_samples) step = next_samples(trial, *this);
  if (!step) return {};
  step->alone = needs_solitude(*step->parts[0].subject);
  return {*step};
}

std::vector<Subject*> live_sides(Trial& trial) {
  if (trial.old_build && !trial.old_build->seen.ending) return {&*trial.old_build, &trial.subject};
  return {&trial.subject};
}

bool needs_solitude(const Subject& subject) {
  return subject.scenario.threads > 1 || subject.scenario.region || subject.seen.concurrent ||
         subject.seen.crowded || subject.seen.origin.claims_from_start;
}

int hosts_for(const Subject& subject, int fewest, int wanted, const Plan& plan) {
  const Policy& policy = plan.rules.policy;
  const double start = subject.seen.origin.start_seconds;
  if (start < policy.fixed_cost) return wanted;
  const double each_row = plan.goals.time == Goals::Time::full ? policy.window : policy.count;
  const double budget = policy.start_up_share * each_row * static_cast<double>(subject.suite_size);
  return static_cast<int>(std::clamp<double>(budget / start, fewest, wanted));
}

int nth_host(int first, std::size_t n, int hosts) {
  const auto place = static_cast<int>(n % hosts);
  return place < 2 ? first ^ place : place;
}

}  // namespace percycle::harness
