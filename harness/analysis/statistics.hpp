#pragma once

#include <vector>

#include "model/results.hpp"

namespace percycle::harness {

using reports::median;

/// The median of independent launches, with an interval of 95% or more. From six values on that comes from
/// their order, whatever their distribution. Fewer cannot give that, and get Student's interval of their
/// logarithms. One value has no interval.
reports::Estimate estimate(std::vector<double> values);

/// The factor within which, 95 times in 100, one of these launches lies from the truth. Needs two.
double spread_factor(const std::vector<double>& values);

/// Each process has its own bias, so a launch counts once, by its median.
reports::Estimate estimate_over_launches(const std::vector<std::vector<double>>& launches);

/// Google Benchmark's files have samples or their deviation, but no interval.
void estimate_missing_times(reports::Results& results);

}  // namespace percycle::harness
