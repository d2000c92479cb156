// The reserved names through which scenario.hpp speaks to the harness.
#pragma once

namespace percycle {  // NOLINT(modernize-concat-nested-namespaces): suites may be C++11
namespace declarations {

constexpr const char* budget_bytes = "percycle.budget_bytes";
constexpr const char* budget_allocations = "percycle.budget_allocations";
constexpr const char* budget_peak_bytes = "percycle.budget_peak_bytes";
/// Followed by the percentile as a whole number of parts, which no locale writes differently.
constexpr const char* budget_percentile = "percycle.budget_percentile.";
constexpr double percentile_parts = 1e6;
constexpr const char* baseline = "percycle.baseline";
constexpr const char* operations = "percycle.operations";
constexpr const char* threshold = "percycle.threshold";
constexpr const char* skip_prefix = "skipped: ";

/// The agent exports a `cycle_timer ()` of this name. Its `next_cycle` is null unless this call is to be
/// timed.
constexpr const char* cycle_timer_symbol = "percycle_each_cycle_1";
struct cycle_timer {
  void (*next_cycle)(void* loop);
  void* loop;
};

}  // namespace declarations
}  // namespace percycle
