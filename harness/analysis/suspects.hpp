#pragma once

#include <optional>

#include "model/results.hpp"

namespace percycle::harness {

/// The candidate's stacks, the likeliest cause of a rise first. Those that the baseline had too are left out.
std::optional<reports::Profile> suspects_of(const reports::Row* before, const reports::Row& after);

}  // namespace percycle::harness
