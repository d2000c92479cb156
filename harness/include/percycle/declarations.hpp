// The reserved counter names through which scenario.hpp speaks to the harness.
#pragma once

namespace percycle {  // NOLINT(modernize-concat-nested-namespaces): suites may be C++11
namespace declarations {

constexpr const char* budget_bytes = "percycle.budget_bytes";
constexpr const char* budget_allocations = "percycle.budget_allocations";
constexpr const char* budget_peak_bytes = "percycle.budget_peak_bytes";
constexpr const char* baseline = "percycle.baseline";
constexpr const char* operations = "percycle.operations";
constexpr const char* threshold = "percycle.threshold";
constexpr const char* skip_prefix = "skipped: ";

}  // namespace declarations
}  // namespace percycle
