// The figures that the gate compares. A new one is a row of this table, an allowance in the Policy, and its
// instrument.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "model/observations.hpp"

namespace percycle::reports {

enum class Metric : std::uint8_t {
  presence,  // whether the scenario exists and runs
  bytes,
  allocations,
  kept_bytes,
  peak_bytes,
  cold_bytes,
  instructions,
  locked,
  syscalls,
  // From the MemoryManager of a program that wrote a Google Benchmark file.
  reported_allocations,
  reported_bytes,
  reported_growth,
  reported_peak,
  time
};

/// The least and the most that identical runs of `cycles` gave.
struct Total {
  Range range;
  std::uint64_t cycles = 1;
};

struct MetricInfo {
  Metric metric;
  std::string_view title;
  Instrument instrument = Instrument::clock;
  /// Null for a metric that is not counted.
  std::optional<Total> (*total_of)(const Row&) = nullptr;
  bool per_cycle = true;
};

std::span<const MetricInfo> metrics();
const MetricInfo& info(Metric metric);

}  // namespace percycle::reports
