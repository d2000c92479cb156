// The plan, the driver and the analysis together, on cost curves.
#include <gtest/gtest.h>

#include <algorithm>

#include "analysis/pairing.hpp"
#include "analysis/sequential_test.hpp"
#include "fake_launcher.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

Curve with_stalls(double ns, double every, double stall_seconds) {
  return {[=](double n) { return n * ns * 1e-9 + std::floor(n / every) * stall_seconds; }};
}

Curve with_slow_first(double first_seconds, double seconds) {
  return {[=](double n) { return first_seconds + (n - 1) * seconds; }};
}

Row measure(const Curve& curve, const Goals& goals = {}) { return FakeLauncher({curve}, 1).measure(goals); }

bool warns(const Row& row, Concern concern) {
  return std::ranges::count(row.concerns, concern, &Warning::concern) > 0;
}

double longest_call(const FakeLauncher& launcher, Instrument instrument) {
  double longest = 0;
  for (const auto& [order, calls] : launcher.log) {
    for (const Call& call : calls)
      longest = std::max(longest, order.instrument == instrument ? call.cpu_seconds : 0);
  }
  return longest;
}

TEST(Engine, RandomCurvesGiveTheirMeanWithIntervalsThatCoverIt) {
  std::mt19937 random(9);
  const auto between = [&](double low, double high) {
    return std::exp(std::uniform_real_distribution<double>(std::log(low), std::log(high))(random));
  };
  constexpr int trials = 1000;
  int with_interval = 0;
  int covered = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const double each = between(1e-9, 0.02);
    const double first = random() % 2 == 0 ? 0 : between(1e-6, 0.1);
    const double every = std::ceil(between(1e-4, 0.1) / each);
    const double stall = random() % 3 == 0 ? 0 : every * each * between(0.005, 2);
    Curve curve{[=](double n) { return first + n * each + std::floor(n / every) * stall; }};
    curve.cold_start = between(1e-5, 1);
    curve.set_up = between(1e-6, 0.1);
    curve.bias = between(0.001, 0.008);
    curve.jitter = between(0.001, 0.008);

    FakeLauncher launcher({curve}, trial);
    const Subject subject = launcher.run().subject;
    const Call& long_run = subject.seen.long_runs.at(0).calls.at(0);
    const auto cycles = static_cast<double>(long_run.iterations);
    const double mean = curve.seconds(cycles) * 1e9 / cycles;
    const Estimate time = *conclude(subject, {}).time;
    ASSERT_GE(long_run.real_seconds, 0.5) << trial;
    EXPECT_NEAR(time.value / mean, 1, 0.05) << trial;
    if (!time.low) continue;
    ++with_interval;
    covered += static_cast<int>(*time.low <= mean && mean <= *time.high);
  }
  EXPECT_GE(with_interval, trials * 0.99);
  EXPECT_GE(covered, with_interval * 0.95);
}

TEST(Engine, ASteadyLoopHasOneLongRunAndSlicesThatAreTimedAlone) {
  FakeLauncher launcher({steady(20)}, 1);
  const Row row = launcher.measure();
  EXPECT_EQ(std::tuple(row.method, row.samples.size(), row.time->launches), std::tuple(Method::slices, 6, 7));
  EXPECT_NEAR(row.time->value, 20, 1e-6);
  double shared = 0;
  double alone = 0;
  for (const auto& [order, calls] : launcher.log) {
    for (const Call& call : calls) (order.alone ? alone : shared) += call.wall_seconds();
  }
  EXPECT_LT(shared, 0.8);
  EXPECT_LT(alone, 0.03);
}

TEST(Engine, ARareStallIsInTheFigure) {
  const Row row = measure(with_stalls(89, 300'000, 0.0267));
  EXPECT_EQ(row.method, Method::long_runs);
  EXPECT_NEAR(row.time->value, 178, 9);
}

TEST(Engine, AQueueThatFillsIsTimedFull) {
  const Curve queue{[](double n) { return n * 15e-9 + std::max(n - 100'000, 0.0) * 485e-9; }};
  EXPECT_GT(measure(queue).time->value, 440);
}

TEST(Engine, InputsInTurnAreAllSeen) {
  const Curve files{[](double n) {
    return std::floor(n / 100) * 0.3 + std::fmod(n, 100) * 0.001 +
           std::max(std::fmod(n, 100) - 50, 0.0) * 0.004;
  }};
  EXPECT_NEAR(measure(files).time->value, 3e6, 0.3e6);
}

TEST(Engine, ASlowFirstIterationIsNeverTheWholeFigure) {
  EXPECT_LT(measure(with_slow_first(0.043, 0.007)).time->value, 7.6e6);
  for (const Goals::Time time : {Goals::Time::full, Goals::Time::quick}) {
    const Row row = measure(with_slow_first(2, 0.007), {.time = time});
    EXPECT_LT(row.time->value, 40e6);
    EXPECT_GE(row.counts->cycles, 70);
  }
  EXPECT_TRUE(warns(measure(with_slow_first(2, 0.007)), Concern::slow_first_cycle));
}

TEST(Engine, ALoopThatSlowsDownIsNotRunForMinutes) {
  FakeLauncher launcher({{[](double n) { return n * n * 1e-10; }}}, 1);
  launcher.run();
  EXPECT_LT(longest_call(launcher, Instrument::clock), 20);
}

TEST(Engine, ASlowSetUpIsPaidFewerThanTwiceGoogleBenchmarksEightTimes) {
  Curve curve = steady(50);
  curve.set_up = 0.1;
  FakeLauncher launcher({curve}, 1);
  launcher.run();
  std::size_t calls = 0;
  for (const auto& entry : launcher.log) calls += entry.calls.size();
  EXPECT_LT(calls, 16);
}

TEST(Engine, TheAuthorsMinTimeIsTheWindow) {
  Curve curve = steady(20);
  curve.scenario.min_seconds = 3;
  FakeLauncher launcher({curve}, 1);
  launcher.run();
  EXPECT_NEAR(longest_call(launcher, Instrument::clock), 3.3, 0.3);
}

TEST(Engine, ALongRunThatItsNeighboursSlowedIsNotTheFigure) {
  Curve curve = steady(20);
  curve.beside_others = 1.5;
  EXPECT_NEAR(measure(curve).time->value, 20, 1e-6);
}

TEST(Engine, RealTimeIsNeverReplacedByCpuTime) {
  Curve brief = steady(22);
  Curve slow = steady(25e6);
  brief.waits = slow.waits = 0.5;
  EXPECT_NEAR(measure(brief).time->value, 22, 1e-6);
  const Row row = measure(slow);
  EXPECT_NEAR(row.time->value, 50e6, 1);
  EXPECT_NEAR(*row.cpu_ns, 25e6, 1);
  EXPECT_TRUE(warns(row, Concern::waited_for_cpu));
}

TEST(Engine, WhatTurnsOutToHaveAHelperGetsTheWholeMachine) {
  Curve curve = steady(100);
  curve.has_helper = true;
  FakeLauncher launcher({curve}, 1);
  EXPECT_TRUE(launcher.measure().threaded);
  EXPECT_LT(launcher.log[0].calls.back().real_seconds, 0.01);
  EXPECT_TRUE(std::all_of(launcher.log.begin() + 1, launcher.log.end(),
                          [](auto& entry) { return entry.order.alone; }));
}

TEST(Engine, CountsCoverATenthOfASecondInEveryMode) {
  // The second is at first ten times slower than it will be.
  const Curve speeds_up{[](double n) { return n * 1e-7 + std::min(n, 1e4) * 9e-7; }};
  for (const Curve& curve : {steady(0.3), speeds_up, steady(9e5), steady(3e8)}) {
    for (const Goals::Time time : {Goals::Time::none, Goals::Time::quick, Goals::Time::full}) {
      const auto cycles = static_cast<double>(measure(curve, {.time = time}).counts->cycles);
      EXPECT_GE(curve.seconds(cycles), 0.1);
      EXPECT_LE(curve.seconds(cycles), 0.6);
    }
  }
}

TEST(Engine, QuickAndCountsOnlyMakeNoLongRun) {
  for (const Goals::Time time : {Goals::Time::none, Goals::Time::quick}) {
    FakeLauncher launcher({steady(20)}, 1);
    EXPECT_EQ(launcher.measure({.time = time}).time.has_value(), time == Goals::Time::quick);
    EXPECT_LT(longest_call(launcher, Instrument::clock), 0.01);
  }
}

TEST(Engine, CountsThatDifferBetweenProcessesGetTheirRange) {
  Curve curve = steady(1000);
  curve.bytes = [call = 0](std::int64_t n) mutable { return n * (8 + call++ / 3 % 2); };
  const Counts counts = *measure(curve, {.time = Goals::Time::none, .cycles = 1000}).counts;
  EXPECT_EQ(std::pair(counts.byte_range().low, counts.byte_range().high), std::pair(8000UL, 9000UL));
}

Answer verdict(Curve old, Curve now, unsigned seed) {
  old.bias = now.bias = old.jitter = now.jitter = 0.005;
  const Trial trial = FakeLauncher({old, now}, seed).run({.purpose = Goals::Purpose::verdict});
  return sequential_test(paired_ratios(trial.old_build->seen, trial.subject.seen, {}), 0.025, 1, {});
}

TEST(Engine, TheGateSeesWhatTheTableSees) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    EXPECT_EQ(verdict(steady(89), steady(89), seed), Answer::no_slower);
    EXPECT_EQ(verdict(steady(89), steady(89 * 1.05), seed), Answer::slower);
    EXPECT_EQ(verdict(steady(89), with_stalls(89, 500'000, 0.005), seed), Answer::slower);
    EXPECT_EQ(verdict(with_stalls(89, 1e6, 0.1), with_stalls(89, 1e6, 0.1), seed), Answer::no_slower);
  }
}

TEST(Engine, NoiseInTheOldLongRunDoesNotHideANewStall) {
  Curve old = steady(89);
  old.beside_others = 1.12;
  EXPECT_EQ(verdict(old, with_stalls(89, 500'000, 0.005), 1), Answer::slower);
}

TEST(Engine, ALongRunThatNoiseSlowedCostsTheGateOneInterleavedRun) {
  Curve now = steady(89);
  now.beside_others = 1.5;
  const Trial trial = FakeLauncher({steady(89), now}, 1).run({.purpose = Goals::Purpose::verdict});
  const Observations& seen = trial.subject.seen;
  EXPECT_TRUE(compared_by_slices(trial.old_build->seen, seen, {}));
  EXPECT_EQ(std::pair(seen.long_runs.size(), seen.interleaved.size()), std::pair(1UL, 1UL));
}

TEST(Engine, NoiseInTheFirstSlicesIsNotBlamedOnARareStall) {
  // A neighbour on the same core can slow a multiplication down to a division's pace.
  const Curve old{
      [noisy = 30](double n) mutable { return n * (n > 2000 && n < 4000 && noisy-- > 0 ? 400e-9 : 200e-9); }};
  const Trial trial = FakeLauncher({old, steady(400)}, 1).run({.purpose = Goals::Purpose::verdict});
  const Pairing pairing = pairing_of(trial.old_build->seen, trial.subject.seen, {});
  EXPECT_NEAR(pairing.ratios.back(), 2, 0.01);
  EXPECT_FALSE(pairing.slice_ratio);
  EXPECT_LE(trial.subject.seen.long_runs.size(), 4);
}

}  // namespace
}  // namespace percycle::harness
