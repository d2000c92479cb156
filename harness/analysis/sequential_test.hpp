#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "analysis/policy.hpp"

namespace percycle::harness {

enum class Answer : std::uint8_t { not_yet, slower, no_slower, faster };

/// A sign test on new/old time ratios that may be consulted after every one of them. `threshold` is a
/// fraction, and `comparisons` the number of such tests in the suite. docs/gate.md has the method.
Answer sequential_test(const std::vector<double>& ratios, double threshold, std::size_t comparisons,
                       const Policy& policy);

}  // namespace percycle::harness
