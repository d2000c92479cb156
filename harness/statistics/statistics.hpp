// No function here assumes a distribution, and none reads a clock.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/results.hpp"

namespace percycle::harness {

double median(std::vector<double> values);

/// The median with a 95% interval from order statistics. Below 6 values that is their whole range, which
/// covers less; one value has no interval.
reports::Estimate estimate(std::vector<double> values);

/// Each process has its own bias, so a launch counts once, by its median.
reports::Estimate estimate_over_launches(const std::vector<std::vector<double>>& launches);

/// Google Benchmark's files have samples, but no estimate.
void estimate_missing_times(reports::Results& results);

struct GrowthPoint {
  double n;
  double own_term;  // the author's function of n, for the form "f(N)"
  double ns;
};

/// Least squares through the origin. The form "auto" picks the best. Needs two points.
std::optional<reports::ComplexityFit> fit_complexity(const std::vector<GrowthPoint>& points,
                                                     const std::string& form);

}  // namespace percycle::harness
