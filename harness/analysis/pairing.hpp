// What the launches of two builds show together.
#pragma once

#include <optional>
#include <vector>

#include "analysis/policy.hpp"
#include "model/observations.hpp"

namespace percycle::harness {

/// Only then can the wait for a CPU be taken out of an interleaved run.
bool never_slept(const reports::Observations& seen);

/// Whether slices may stand in: on each side they are near the long run, and the new side's long run has not
/// gained more on its slices than the old side's. Noise can fail that test, so it also suffices that
/// interleaved long runs, or several quiet ones, give the same ratio.
bool compared_by_slices(const reports::Observations& old, const reports::Observations& now,
                        const Policy& policy);

/// New over old, one for each launch that they made side by side.
std::vector<double> paired_ratios(const reports::Observations& old, const reports::Observations& now,
                                  const Policy& policy);

/// The hottest function that begins at another place within a cache line, or else at another address.
std::optional<reports::Move> moved_function(const reports::Observations& old,
                                            const reports::Observations& now, const Policy& policy);

/// Its ratios, and the evidence that may explain them.
reports::Pairing pairing_of(const reports::Observations& old, const reports::Observations& now,
                            const Policy& policy);

}  // namespace percycle::harness
