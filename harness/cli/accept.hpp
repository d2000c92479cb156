// gate --accept: the candidate becomes the baseline.
#pragma once

#include "cli/gate.hpp"
#include "model/verdict.hpp"

namespace percycle::harness {

/// Whether it was written with --stored-times, and must be so again.
bool keeps_times(const reports::Results& baseline);

/// Writes the baseline unless a scenario failed, and says so in the verdict. Throws rather than weaken it.
void accept(reports::Verdict& verdict, const Sides& sides, const Options& options);

}  // namespace percycle::harness
