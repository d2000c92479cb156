#include "model/metrics.hpp"

#include <algorithm>
#include <array>
#include <cmath>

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

// A counter of an imported row, as a total over the iterations that its MemoryManager saw.
std::optional<Total> reported(const Row& row, const char* name, bool is_rate = false) {
  const auto length = row.counters.find("memory_iterations");
  const auto counter = row.counters.find(name);
  if (length == row.counters.end() || counter == row.counters.end()) return std::nullopt;
  const double value = std::max(counter->second * (is_rate ? length->second : 1), 0.0);
  const bool is_countable = value < 1e18 && length->second >= 1 && length->second < 1e18;
  if (!is_countable) return std::nullopt;
  const auto total = static_cast<std::uint64_t>(std::llround(value));
  return Total{{total, total}, static_cast<std::uint64_t>(length->second)};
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
    MetricInfo{Metric::reported_allocations, "allocs_per_iter", Instrument::clock,
               [](const Row& row) { return reported(row, "allocs_per_iter", true); }},
    MetricInfo{Metric::reported_bytes, "total_allocated_bytes", Instrument::clock,
               [](const Row& row) { return reported(row, "total_allocated_bytes"); }},
    MetricInfo{Metric::reported_growth, "net_heap_growth", Instrument::clock,
               [](const Row& row) { return reported(row, "net_heap_growth"); }},
    MetricInfo{Metric::reported_peak, "max_bytes_used", Instrument::clock,
               [](const Row& row) { return reported(row, "max_bytes_used"); }, false},
    MetricInfo{Metric::time, "ns/cycle"},
};

}  // namespace

std::span<const MetricInfo> metrics() { return table; }

const MetricInfo& info(Metric metric) { return table.at(static_cast<std::size_t>(metric)); }

}  // namespace percycle::reports
