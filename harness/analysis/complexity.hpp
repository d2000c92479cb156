#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/results.hpp"

namespace percycle::harness {

struct GrowthPoint {
  double n;
  double own_term;  // the author's function of n, for the form "f(N)"
  double ns;
};

/// Least squares through the origin. The form "auto" picks the best. Needs two points.
std::optional<reports::ComplexityFit> fit_complexity(const std::vector<GrowthPoint>& points,
                                                     const std::string& form);

}  // namespace percycle::harness
