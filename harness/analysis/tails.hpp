// From the durations of single cycles to percentiles, and their budgets.
#pragma once

#include <map>
#include <optional>

#include "analysis/policy.hpp"
#include "model/observations.hpp"

namespace percycle::harness {

/// Nanoseconds by percentile, as the scenario declared them.
std::map<double, double> percentile_budgets(const reports::Call& call);

/// How many cycles a percentile needs behind it.
double cycles_needed_for(double percent, const Policy& policy);

/// Of the pass that kept best to the budgets, since noise can only make a cycle longer.
std::optional<reports::Tail> tail_of(const reports::Observations& seen, const Policy& policy);

}  // namespace percycle::harness
