// The parts of the plan, in the order in which it consults them.
#pragma once

#include <optional>
#include <vector>

#include "plan/plan.hpp"

namespace percycle::harness {

std::optional<Step> next_count(Trial& trial, const Plan& plan);
std::optional<Step> next_instructions(Trial& trial, const Plan& plan);
std::optional<Step> next_timing(reports::Subject& subject, const Plan& plan);
std::vector<Step> next_paired_timing(reports::Subject& old, reports::Subject& now, const Plan& plan);
std::optional<Step> next_tail(reports::Subject& subject, const Plan& plan);
std::optional<Step> next_stacks(Trial& trial, const Plan& plan);
std::optional<Step> next_samples(Trial& trial, const Plan& plan);

/// Those that have not ended, the old build first.
std::vector<reports::Subject*> live_sides(Trial& trial);
/// Whether an Iterations(n) function is counted on its second call, as its stored baseline was.
bool counts_second_call(const Trial& trial, const Plan& plan);
/// Whether the candidate is over its budget, or allocates more than its baseline.
bool counts_fail(const Trial& trial, const Policy& policy);

}  // namespace percycle::harness
