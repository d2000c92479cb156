// The one loop behind measuring, profiling and gating: ask the plan, run the step, ask again.
#pragma once

#include <vector>

#include "cli/progress.hpp"
#include "plan/plan.hpp"
#include "run/launcher.hpp"
#include "run/scheduler.hpp"

namespace percycle::harness {

/// Runs the trials until the plan wants nothing more. If it throws, they keep what they have seen.
void drive(std::vector<Trial>& trials, const Plan& plan, Launcher& launcher, Scheduler& scheduler,
           Progress& progress, unsigned seed);

}  // namespace percycle::harness
