#include "cli/driver.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <tuple>

#include "plan/procedures.hpp"
#include "process/resources.hpp"

namespace percycle::harness {
namespace {

using reports::Subject;

const char* activity_of(Stage stage) {
  return std::array{"measuring", "confirming", "timing", "recording"}.at(static_cast<std::size_t>(stage));
}

Order order_for(const Step& step, const Subject& subject, int cpu) {
  const bool interleaved = step.kind == Step::Kind::interleaved;
  // Slices need not be unshared: they are checked against a long run that was.
  const bool is_long_run = step.kind == Step::Kind::long_run || interleaved ||
                           step.kind == Step::Kind::samples || step.kind == Step::Kind::tail ||
                           (step.kind == Step::Kind::calibrate && step.parts[0].calls > 0);
  return {subject.target, step.instrument(), step.host,  cpu,
          step.alone,     is_long_run,       step.later, interleaved};
}

class Driver {
 public:
  Driver(std::vector<Trial>& trials, const Plan& plan, Launcher& launcher, Scheduler& scheduler,
         Progress& progress, unsigned seed)
      : trials_(trials),
        plan_(plan),
        launcher_(launcher),
        scheduler_(scheduler),
        progress_(progress),
        random_(seed) {}

  void run() {
    for (std::vector<Step> round = next_round(); !round.empty(); round = next_round()) {
      if (std::exchange(stage_, round[0].stage) != stage_) done_ = 0;
      if (std::ranges::all_of(round, &Step::alone)) {
        run_alone(round);
      } else {
        run_shared(round.size());
      }
      launcher_.end_round();
    }
  }

 private:
  // The next step of each trial that is in the earliest stage.
  std::vector<Step> next_round() const {
    std::vector<Step> steps;
    for (Trial& trial : trials_) std::ranges::move(plan_.next_steps(trial, 0), std::back_inserter(steps));
    if (steps.empty()) return steps;
    const Stage earliest = std::ranges::min(steps, {}, &Step::stage).stage;
    std::erase_if(steps, [&](const Step& step) { return step.stage != earliest; });
    return steps;
  }

  // Each CPU takes a trial as far as it can go in company, so that an interrupted run has whole rows.
  void run_shared(std::size_t pending) {
    std::atomic<std::size_t> left = pending;
    const auto seed = random_();
    scheduler_.share(trials_.size(), [&](std::size_t index, std::size_t slot) {
      std::mt19937 random(seed + index);
      bool worked = false;
      for (;; worked = true) {
        const std::vector<Step> steps = plan_.next_steps(trials_[index], slot);
        if (steps.empty() || steps[0].alone || steps[0].stage != stage_) break;
        if (launcher_.would_wait(order_for(steps[0], *steps[0].parts[0].subject, 0))) break;
        run_step(steps[0], scheduler_.cpu_of(slot), left, random);
      }
      if (!worked) return;
      --left;
      ++done_;
    });
  }

  void run_alone(std::vector<Step>& steps) {
    // A program that has claims is alive only once, so its steps are taken host by host.
    const std::size_t salt = random_();
    std::ranges::stable_sort(steps, {}, [&](const Step& step) {
      const Subject& subject = *step.parts[0].subject;
      if (!subject.seen.origin.claims) return std::tuple(false, std::size_t{0}, step.instrument(), 0);
      return std::tuple(true, subject.program ^ salt, step.instrument(), step.host);
    });
    std::size_t left = 0;
    for (const Step& step : steps) left += step.remaining;
    for (const Step& step : steps) {
      // The kernel has put us on a CPU that is free.
      run_step(step, sched_getcpu(), left--, random_);
      ++done_;
    }
  }

  void run_step(const Step& step, int cpu, std::size_t left, std::mt19937& random) const {
    progress_.show(activity_of(stage_), done_, left, step.parts[0].subject->key.scenario);
    // Its workers wait on the same CPU, so that no other is woken.
    const CpuPin pin({cpu});
    const auto start = [&](const Subject& subject) {
      return launcher_.launch(order_for(step, subject, cpu));
    };
    perform(step, start, random, plan_.rules.policy);
  }

  std::vector<Trial>& trials_;
  const Plan& plan_;
  Launcher& launcher_;
  Scheduler& scheduler_;
  Progress& progress_;
  std::mt19937 random_;
  Stage stage_ = Stage::measuring;
  std::atomic<std::size_t> done_ = 0;
};

}  // namespace

void drive(std::vector<Trial>& trials, const Plan& plan, Launcher& launcher, Scheduler& scheduler,
           Progress& progress, unsigned seed) {
  Driver(trials, plan, launcher, scheduler, progress, seed).run();
}

}  // namespace percycle::harness
