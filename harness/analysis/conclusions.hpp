// From observations to results.
#pragma once

#include <vector>

#include "analysis/policy.hpp"
#include "model/observations.hpp"

namespace percycle::harness {

/// `empty_loop_ns` is what an iteration that does nothing takes on this machine.
reports::Row conclude(const reports::Subject& subject, const Policy& policy, double empty_loop_ns = 0);

/// One for each family that asks for it, in each configuration and on each allocator.
std::vector<reports::ComplexityFit> fit_families(const std::vector<const reports::Subject*>& subjects,
                                                 const Policy& policy);

double window_of(const reports::Scenario& scenario, const Policy& policy);

}  // namespace percycle::harness
