#include "model/metrics.hpp"

#include <algorithm>
#include <array>

namespace percycle::reports {
namespace {

template <auto RangeOf>
std::optional<Total> counted(const Row& row) {
  if (!row.counts) return std::nullopt;
  const std::optional<Range> range = ((*row.counts).*RangeOf)();
  return range ? std::optional(Total{*range, row.counts->cycles}) : std::nullopt;
}

template <std::uint64_t Instructions::* Field>
std::optional<Total> simulated(const Row& row) {
  if (!row.instructions) return std::nullopt;
  const std::uint64_t total = (*row.instructions).*Field;
  return Total{{total, total}, row.instructions->cycles};
}

// In the order of Metric.
constexpr std::array table{
    MetricInfo{Metric::presence, "scenario"},
    MetricInfo{Metric::bytes, "B/cycle", Instrument::counter, counted<&Counts::byte_range>},
    MetricInfo{Metric::allocations, "allocs/cycle", Instrument::counter, counted<&Counts::allocation_range>},
    MetricInfo{Metric::kept_bytes, "kept B/cycle", Instrument::counter, counted<&Counts::kept_range>},
    MetricInfo{Metric::peak_bytes, "peak B", Instrument::counter, counted<&Counts::peak_range>, false},
    MetricInfo{Metric::cold_bytes, "cold B", Instrument::counter, counted<&Counts::cold_range>, false},
    MetricInfo{Metric::instructions, "instructions", Instrument::instructions,
               simulated<&Instructions::executed>},
    MetricInfo{Metric::locked, "locked", Instrument::instructions, simulated<&Instructions::locked>},
    MetricInfo{Metric::syscalls, "syscalls", Instrument::instructions, simulated<&Instructions::syscalls>},
    MetricInfo{Metric::time, "ns/cycle"},
};

}  // namespace

std::span<const MetricInfo> metrics() { return table; }

const MetricInfo& info(Metric metric) { return table.at(static_cast<std::size_t>(metric)); }

}  // namespace percycle::reports
