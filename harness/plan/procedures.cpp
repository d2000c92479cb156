#include "plan/procedures.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <utility>

#include "analysis/calls.hpp"

namespace percycle::harness {
namespace {

using namespace reports;
using Kind = Step::Kind;

/// A worker, watched for what any of its calls may reveal about its subject.
class Watched final : public Runner {
 public:
  Watched(Subject& subject, const Step& step, const StartWorker& start, const Policy& policy)
      : subject_(subject), step_(step), policy_(policy), runner_(start(subject)) {}
  Watched(const Watched&) = delete;

  ~Watched() override {
    Origin& worst = subject_.seen.origin;
    const Origin ours = origin();
    // Under valgrind everything is slow, which says nothing of the other passes.
    if (step_.instrument() == Instrument::clock || step_.instrument() == Instrument::counter) {
      worst.start_seconds = std::max(worst.start_seconds, ours.start_seconds);
      worst.launch_seconds = ours.launch_seconds;
    }
    worst.primed = worst.primed || (ours.primed && step_.kind == Kind::calibrate);
    worst.shared = worst.shared || ours.shared;
    worst.claims = worst.claims || ours.claims;
    worst.claims_from_start = worst.claims_from_start || ours.claims_from_start;
  }

  Call call(std::int64_t iterations) override {
    Call call = runner_->call(iterations);
    // The tools have threads of their own.
    if (step_.instrument() != Instrument::clock && step_.instrument() != Instrument::counter) return call;
    const bool is_first = std::exchange(is_first_, false);
    if (!is_concurrent(call, subject_.scenario, policy_)) return call;
    // Threads that only help with a lazy load make no scenario concurrent. The next call tells.
    if (is_first && subject_.scenario.fixed_iterations == 0) return call;
    subject_.seen.concurrent = true;
    if (!step_.alone) throw ScenarioEnded({Cause::crowded});
    return call;
  }

  Recording record(std::int64_t iterations) override { return runner_->record(iterations); }
  Call time_each_cycle(std::int64_t iterations) override { return runner_->time_each_cycle(iterations); }
  Origin origin() const override { return runner_->origin(); }

 private:
  Subject& subject_;
  const Step& step_;
  const Policy& policy_;
  std::unique_ptr<Runner> runner_;
  bool is_first_ = true;
};

/// Returns whether the work came to its end. If not, the subject's observations say why.
template <class Work>
bool attempt(Subject& subject, const Step& step, Work work) try {
  work();
  return true;
} catch (const ScenarioEnded& ended) {
  Observations& seen = subject.seen;
  const bool had_company = !step.alone || step.parts.size() > 1;
  if (ended.ending.cause == Cause::crowded && had_company) {
    seen.crowded = true;
  } else if (step.essential) {
    seen.ending = ended.ending;
  } else {
    const Instrument tool = step.instrument();
    seen.warnings.push_back({.concern = tool == Instrument::stacks    ? Concern::no_stacks
                                        : tool == Instrument::sampler ? Concern::no_samples
                                                                      : Concern::no_instructions,
                             .ending = ended.ending});
  }
  return false;
}

Call with_time(Call call) {
  if (!std::isfinite(call.real_seconds) || call.real_seconds <= call.waiting_seconds)
    throw ScenarioEnded({Cause::no_time});
  return call;
}

void honour_warm_up(Runner& runner, const Scenario& scenario, std::int64_t iterations) {
  for (double spent = 0; spent < scenario.warm_up_seconds;) spent += runner.call(iterations).wall_seconds();
}

std::int64_t iterations_for(std::uint64_t cycles, const Call& earlier, const Scenario& scenario) {
  if (scenario.fixed_iterations > 0) return scenario.fixed_iterations;
  const std::uint64_t each = operations_in(earlier) * scenario.threads;
  return static_cast<std::int64_t>((cycles + each - 1) / each);
}

/// Makes the calls before the counted one, and returns its length.
std::int64_t prepare_count(Runner& runner, const Scenario& scenario, const Step& step, CountRun& run) {
  if (const std::int64_t fixed = scenario.fixed_iterations; fixed > 0) {
    run.first_call = !step.second_call;
    if (step.second_call) (fixed == 1 ? run.cold : run.warm_up) = runner.call(fixed);
    return fixed;
  }
  run.cold = runner.call(1);
  const std::int64_t length = iterations_for(step.cycles, *run.cold, scenario);
  // Shorter than the count. At full length it would fill a map that the scenario keeps, and leave nothing to
  // see. Stored baselines were counted after exactly these calls.
  const std::int64_t warm_up = std::max(length / 10, std::min<std::int64_t>(length / 2, 1000));
  if (warm_up > 0) run.warm_up = runner.call(warm_up);
  return length;
}

void count(Runner& runner, Subject& subject, const Step& step) {
  CountRun run{.wanted_cycles = step.cycles, .later = step.later};
  const std::int64_t length = prepare_count(runner, subject.scenario, step, run);
  if (step.kind == Kind::count || subject.scenario.region) run.counted = runner.call(length);
  if (run.first_call && length == 1)
    run.cold = subject.scenario.region ? *run.counted->first_entry : run.counted;
  run.primed = runner.origin().primed;
  subject.seen.counts.push_back(std::move(run));
}

void record_stacks(Runner& runner, Subject& subject, const Step& step) {
  CountRun ignored;
  subject.seen.stacks.push_back(runner.record(prepare_count(runner, subject.scenario, step, ignored)));
}

void count_instructions(Runner& runner, Subject& subject, const Step& step) {
  const Scenario& scenario = subject.scenario;
  const CountRun& earlier = subject.seen.counts.front();
  const auto length = [&](std::uint64_t cycles) {
    return iterations_for(cycles, *earlier.counted, scenario);
  };
  std::uint64_t cycles = step.cycles;
  const std::int64_t warm_up = length(std::min<std::uint64_t>(cycles, 100));
  if (scenario.fixed_iterations == 0 || step.second_call) runner.call(warm_up);
  if (step.seconds > 0 && length(cycles) > warm_up) {
    const double each = runner.record(warm_up).call.loop_seconds / static_cast<double>(warm_up);
    while (cycles > 1 && static_cast<double>(length(cycles)) * each > step.seconds) cycles /= 10;
  }
  subject.seen.instructions = runner.record(length(cycles));
}

/// Makes the calls before a long one: the first shows a lazy load, and the second fills the caches.
void lead_up_to(Runner& runner, const Scenario& scenario, std::int64_t iterations, const Policy& policy) {
  if (scenario.fixed_iterations > 0) return;
  const auto pilot = static_cast<std::int64_t>(static_cast<double>(iterations) / policy.growth);
  runner.call(1);
  if (pilot > 1) runner.call(pilot);
  honour_warm_up(runner, scenario, std::max<std::int64_t>(pilot, 1));
}

void record_call(Runner& runner, Subject& subject, const Step& step, const Policy& policy) {
  const std::int64_t iterations = step.parts[0].iterations;
  lead_up_to(runner, subject.scenario, iterations, policy);
  Observations& seen = subject.seen;
  (step.kind == Kind::samples      ? seen.samples
   : step.kind == Kind::spot_check ? seen.spot_check
                                   : seen.timed_instructions) = runner.record(iterations);
}

void time_each_cycle(Runner& runner, Subject& subject, const Step& step, const Policy& policy) {
  lead_up_to(runner, subject.scenario, step.parts[0].iterations, policy);
  subject.seen.tails.push_back(runner.time_each_cycle(step.parts[0].iterations));
}

/// A worker that takes turns at timed calls.
struct Contender {
  Part part;
  std::unique_ptr<Watched> runner = {};
  reports::Launch launch = {};

  // Each turn begins with a call that is not kept, which refills the caches and the branch predictors.
  void warm_up(const Step& step, const Policy& policy) const {
    const Scenario& scenario = part.subject->scenario;
    if (step.kind != Kind::slices) return lead_up_to(*runner, scenario, part.iterations, policy);
    runner->call(part.iterations);
    if (launch.calls.empty()) honour_warm_up(*runner, scenario, part.iterations);
  }

  void make_calls() {
    for (int call = 0; call < part.calls; ++call)
      launch.calls.push_back(with_time(runner->call(part.iterations)));
  }
};

void take_turns(const Step& step, const StartWorker& start, std::mt19937& random, const Policy& policy) {
  std::vector<Contender> contenders;
  contenders.reserve(step.parts.size());
  for (const Part& part : step.parts) contenders.push_back({part, {}, {step.host, {}, step.paired}});
  const auto each_in_random_order = [&](auto work) {
    std::ranges::shuffle(contenders, random);
    return std::ranges::all_of(contenders, [&](Contender& contender) {
      return attempt(*contender.part.subject, step, [&] { work(contender); });
    });
  };
  bool whole = each_in_random_order(
      [&](Contender& c) { c.runner = std::make_unique<Watched>(*c.part.subject, step, start, policy); });
  const bool at_once = step.kind == Kind::interleaved;
  for (int turn = 0; whole && turn < step.turns; ++turn) {
    whole = each_in_random_order([&](Contender& c) {
      c.warm_up(step, policy);
      if (!at_once) c.make_calls();
    });
  }
  if (whole && at_once) {
    const auto run = [&](Contender& c) { return attempt(*c.part.subject, step, [&] { c.make_calls(); }); };
    std::future<bool> other = std::async(std::launch::async, run, std::ref(contenders[1]));
    const bool first = run(contenders[0]);
    whole = other.get() && first;
  }
  if (!whole) return;
  for (Contender& contender : contenders)
    (contender.part.subject->seen.*step.launches()).push_back(std::move(contender.launch));
}

std::int64_t next_length(const Pace& pace, double seconds, const Policy& policy) {
  const bool saves_set_ups = pace.set_up_seconds > policy.set_up_worth_saving &&
                             pace.first_seconds + pace.gain_seconds < policy.slice;
  const double limit = pace.iterations * (saves_set_ups ? policy.growth_after_set_up : policy.growth);
  double length = limit;
  if (pace.is_known()) {
    const double wanted = pace.first_iterations + policy.headroom * seconds / pace.seconds_per_iteration();
    const double pilot = policy.pilot_margin * wanted / policy.growth;
    length = wanted <= limit ? wanted : std::min(pilot, limit);
  }
  return std::llround(std::min(std::max(std::ceil(length), pace.iterations + 1),
                               static_cast<double>(policy.most_iterations)));
}

}  // namespace

std::vector<Call> calibrate(Runner& runner, const Scenario& scenario, double seconds, const Policy& policy) {
  std::vector<Call> calls{runner.call(1), runner.call(2)};
  for (bool warm = false;;) {
    const Pace pace = pace_of(calls, scenario, policy);
    const bool is_long_enough = pace.gain_seconds >= seconds && pace.is_known();
    if (is_long_enough || pace.iterations >= static_cast<double>(policy.most_iterations)) return calls;
    const std::int64_t length = next_length(pace, seconds, policy);
    if (!warm && pace.gain_seconds * policy.growth * policy.growth >= seconds) {
      honour_warm_up(runner, scenario, std::llround(pace.iterations));
      warm = true;
    }
    calls.push_back(runner.call(length));
  }
}

void perform(const Step& step, const StartWorker& start, std::mt19937& random, const Policy& policy) {
  if (step.kind == Kind::slices || step.kind == Kind::long_run || step.kind == Kind::interleaved)
    return take_turns(step, start, random, policy);
  Subject& subject = *step.parts[0].subject;
  attempt(subject, step, [&] {
    Watched runner(subject, step, start, policy);
    if (step.kind == Kind::instructions) return count_instructions(runner, subject, step);
    if (step.kind == Kind::tail) return time_each_cycle(runner, subject, step, policy);
    if (step.kind == Kind::stacks) return record_stacks(runner, subject, step);
    if (step.instrument() == Instrument::sampler || step.kind == Kind::timed_instructions)
      return record_call(runner, subject, step, policy);
    if (step.kind != Kind::calibrate) return count(runner, subject, step);
    subject.seen.calibration = calibrate(runner, subject.scenario, step.seconds, policy);
    if (step.parts[0].calls > 0)
      subject.seen.long_runs.push_back({step.host, {with_time(subject.seen.calibration.back())}});
  });
}

}  // namespace percycle::harness
