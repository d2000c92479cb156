#include "gate/paired_timing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "gate/placement.hpp"
#include "measure/timing.hpp"
#include "reports/text.hpp"
#include "statistics/sequential_test.hpp"
#include "statistics/statistics.hpp"

namespace percycle::harness {
namespace {

using reports::Change;
using reports::Outcome;
using Answer = SequentialTest::Answer;

// Both run the same iterations, in the longer of the slices that calibration asked for.
void match_pace(Cell& old, Cell& now) {
  if (old.target.scenario.fixed_iterations > 0 || now.target.scenario.fixed_iterations > 0) return;
  const double seconds = std::max(old.pace.loop_seconds, now.pace.loop_seconds);
  const double slowest = std::max(old.pace.seconds_per_iteration(), now.pace.seconds_per_iteration());
  const std::int64_t iterations = std::max<std::int64_t>(1, std::llround(seconds / slowest));
  for (Pace* pace : {&old.pace, &now.pace}) {
    const double loop_seconds = pace->seconds_per_iteration() * static_cast<double>(iterations);
    pace->wall_seconds += loop_seconds - pace->loop_seconds;
    pace->loop_seconds = loop_seconds;
    pace->iterations = iterations;
  }
}

std::optional<double> ratio_of_one_launch(Cell& old, Cell& now) {
  const double slice_seconds = std::max(old.pace.wall_seconds, now.pace.wall_seconds);
  const auto pairs = static_cast<std::size_t>(std::clamp(0.024 / slice_seconds, 1.0, 30.0));
  const Launch launch = take_turns({{&old, pairs}, {&now, pairs}});
  old.attempt([&] { record(old, launch[0]); });
  now.attempt([&] { record(now, launch[1]); });
  if (!old.ok() || !now.ok()) return std::nullopt;
  std::vector<double> ratios(pairs);
  std::ranges::transform(now.row.samples.back(), old.row.samples.back(), ratios.begin(),
                         [](double after, double before) { return std::log(after / before); });
  // In logarithms: the middle of a half and a double must be 1, or noise would look like a slowdown.
  return std::exp(median(ratios));
}

}  // namespace

Change time_side_by_side(Cell& old, Cell& now, const PairedRules& rules) {
  const auto left_out = [](const char* why) {
    return Change{reports::time_measure, Outcome::not_compared, why};
  };
  if (!old.ok() || !now.ok()) return left_out("one side did not run");
  if (loop_was_removed(old) && loop_was_removed(now)) return left_out("the optimiser removed the loop");
  match_pace(old, now);
  old.row.samples.clear();

  SequentialTest test(rules.threshold, rules.comparisons);
  const auto out_of_time = [&, start = Clock::now()] {
    // By default a slow scenario gets the launches that an answer takes.
    if (rules.max_time) return Clock::now() - start > *rules.max_time;
    return Clock::now() - start > Seconds(15) && test.ratios().size() >= 48;
  };
  do {
    const std::optional<double> ratio = ratio_of_one_launch(old, now);
    if (!ratio) return left_out("one side did not run");
    test.add(*ratio);
  } while (test.answer() == Answer::not_yet && !out_of_time());

  const reports::Estimate ratio = estimate(test.ratios());
  const double old_ns = estimate_over_launches(old.row.samples).value;
  // The paired ratio is the surer figure, so the new time is derived from it.
  Change change{reports::time_measure, Outcome::unchanged, reports::percent_change(ratio.value),
                reports::nanoseconds(old_ns), reports::nanoseconds(old_ns * ratio.value)};
  if (ratio.low) {
    change.remark +=
        fmt::format(" ({} to {}, {})", reports::percent_change(*ratio.low),
                    reports::percent_change(*ratio.high), reports::counted(test.ratios().size(), "launch"));
  }
  const Answer answer = test.answer();
  if (answer == Answer::faster) change.outcome = Outcome::improved;
  if (answer == Answer::faster || answer == Answer::no_slower) return change;

  if (only_moved(old, now, old_ns, ratio.value)) {
    change.remark += "; the same machine code at another address";
  } else if (answer == Answer::slower) {
    change.outcome = Outcome::failed;
    change.remark += fmt::format("; the threshold is {:g}%", rules.threshold * 100);
  } else {
    change.outcome = Outcome::undecided;
    change.remark += "; too noisy to decide in the time allowed (see --max-time)";
  }
  return change;
}

}  // namespace percycle::harness
