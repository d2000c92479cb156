#include "analysis/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "analysis/complexity.hpp"
#include "analysis/sequential_test.hpp"

namespace percycle::harness {
namespace {

TEST(Estimate, NineLaunchesSpareTheWorstOnEachSide) {
  const reports::Estimate found = estimate({5, 1, 9, 3, 7, 2, 8, 4, 600});
  EXPECT_EQ(std::tuple(found.value, *found.low, *found.high), std::tuple(5, 2, 9));
  EXPECT_FALSE(estimate({4}).low);
  EXPECT_EQ(estimate({4, 6}).value, 5);
}

TEST(Estimate, FewLaunchesGetAnIntervalThatIsAsWideAsItMustBe) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> bias(0, 0.03);
  for (const int count : {2, 3, 5}) {
    int covered = 0;
    for (int trial = 0; trial < 4000; ++trial) {
      std::vector<double> values(count);
      for (double& value : values) value = bias(random);
      const reports::Estimate found = estimate(values);
      EXPECT_EQ(std::pair(*found.confidence, found.launches), std::pair(0.95, std::uint64_t(count)));
      covered += static_cast<int>(*found.low <= 1 && 1 <= *found.high);
    }
    EXPECT_NEAR(covered, 3800, 45) << count;
  }
  EXPECT_NEAR(*estimate({1, 2, 3, 4, 5, 6}).confidence, 1 - 2.0 / 64, 1e-9);
}

TEST(Estimate, ALaunchCountsOnceHoweverManySlicesItHas) {
  EXPECT_EQ(estimate_over_launches({{9, 9, 9, 9, 9, 9, 9}, {1}, {2}}).value, 2);
}

TEST(Estimate, TheIntervalCoversTheTrueMedianOfASkewedDistribution) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> skewed(0, 1);
  for (const int count : {6, 9, 20, 100}) {
    int covered = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      std::vector<double> values(count);
      for (double& value : values) value = skewed(random);
      const reports::Estimate found = estimate(values);
      covered += static_cast<int>(*found.low <= 1 && 1 <= *found.high);
    }
    EXPECT_GE(covered, 1880) << count;
    EXPECT_LE(covered, 1975) << count;
  }
}

TEST(Complexity, TheBestFormIsFound) {
  std::vector<GrowthPoint> points;
  for (const double n : {8, 64, 512, 4096}) points.push_back({n, 0, 2 * n * std::log2(n)});
  EXPECT_EQ(fit_complexity(points, "auto")->form, "NlgN");
  EXPECT_NEAR(fit_complexity(points, "auto")->coefficient_ns, 2, 1e-9);
  EXPECT_GT(*fit_complexity(points, "N")->relative_rms, 0.01);
  EXPECT_FALSE(fit_complexity({points[0]}, "auto"));
}

/// How often each answer comes in 1,000 trials. One launch in ten is disturbed by up to a factor of two.
std::map<Answer, int> answers(double true_ratio, double noise, std::size_t comparisons = 1) {
  std::mt19937 random(2);
  std::normal_distribution<double> jitter(0, noise);
  std::uniform_real_distribution<double> disturbance(-0.7, 0.7);
  std::map<Answer, int> tally;
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<double> ratios;
    const auto answer = [&] { return sequential_test(ratios, 0.025, comparisons, {}); };
    while (answer() == Answer::not_yet && ratios.size() < 200)
      ratios.push_back(true_ratio * std::exp(random() % 10 == 0 ? disturbance(random) : jitter(random)));
    ++tally[answer()];
  }
  return tally;
}

TEST(SequentialTest, UnchangedCodePasses) {
  auto tally = answers(1, 0.03);
  EXPECT_EQ(tally[Answer::slower], 0);
  EXPECT_GE(tally[Answer::no_slower], 990);
}

TEST(SequentialTest, FivePercentIsCaughtAndAGainIsNamed) {
  EXPECT_GE(answers(1.05, 0.03)[Answer::slower], 980);
  EXPECT_GE(answers(0.8, 0.03)[Answer::faster], 950);
}

TEST(SequentialTest, LookingAfterEveryLaunchKeepsItsErrorRateAtTheThreshold) {
  EXPECT_LE(answers(1.025, 0.03)[Answer::slower], 10);
  EXPECT_LE(answers(1.025, 0.03, 100)[Answer::slower], 1);
}

TEST(SequentialTest, OverwhelmingNoiseGivesNoAnswer) { EXPECT_GE(answers(1.05, 1)[Answer::not_yet], 950); }

TEST(SequentialTest, ALargerSuiteNeedsMoreEvidence) {
  const auto launches_needed = [](std::size_t comparisons) {
    std::vector<double> ratios;
    while (sequential_test(ratios, 0.025, comparisons, {}) == Answer::not_yet) ratios.push_back(2);
    return ratios.size();
  };
  EXPECT_EQ(launches_needed(1), 9);
  EXPECT_EQ(launches_needed(1000), 20);
}

}  // namespace
}  // namespace percycle::harness
