// The calls that make up each kind of step.
#pragma once

#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "plan/plan.hpp"

namespace percycle::harness {

/// Makes ever longer calls, until one covers `seconds` beyond its first iteration.
std::vector<reports::Call> calibrate(reports::Runner& runner, const reports::Scenario& scenario,
                                     double seconds, const Policy& policy);

using StartWorker = std::function<std::unique_ptr<reports::Runner>(const reports::Subject&)>;

/// Adds what the step shows to its subjects' observations, and so too if one of them ends.
void perform(const Step& step, const StartWorker& start, std::mt19937& random, const Policy& policy);

}  // namespace percycle::harness
