// From counted calls to a row's counts.
#pragma once

#include <optional>
#include <vector>

#include "model/observations.hpp"

namespace percycle::harness {

/// The runs that were counted to their end, and over the length that was last asked for.
std::vector<const reports::CountRun*> full_runs(const reports::Observations& seen);

/// Whether its warm-up and its count have exactly the same bytes and allocations per cycle.
bool all_cycles_alike(const reports::CountRun& run);
/// Whether their calls before the count have the same totals.
bool begin_alike(const reports::CountRun& one, const reports::CountRun& other);

/// The median run, with the range of all.
std::optional<reports::Counts> counts_of(const reports::Subject& subject);
reports::Counts counts_in(const reports::Call& call);

}  // namespace percycle::harness
