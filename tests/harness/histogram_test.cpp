#include "probe/histogram.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "model/scenario.hpp"

namespace percycle::probe {
namespace {

TEST(Histogram, EachPercentileIsWithinHalfAPercentAndTheMaximumIsExact) {
  std::mt19937 random(1);
  for (const double scale : {3.0, 8.0, 14.0, 20.0}) {
    Histogram histogram;
    std::vector<std::uint64_t> values(10'000);
    for (std::uint64_t& ns : values)
      histogram.record(ns = std::llround(std::lognormal_distribution(scale, 1.5)(random)));
    std::ranges::sort(values);
    reports::Durations durations;
    histogram.add_to(durations);
    ASSERT_EQ(reports::total_cycles(durations), values.size());
    for (std::size_t rank = 10; rank < values.size(); rank += 10) {
      const auto exact = static_cast<double>(values[rank - 1]);
      ASSERT_NEAR(reports::duration_at(durations, static_cast<double>(rank) / 100), exact, exact * 0.005)
          << rank;
    }
    EXPECT_EQ(reports::duration_at(durations, 100), values.back());
  }
}

}  // namespace
}  // namespace percycle::probe
