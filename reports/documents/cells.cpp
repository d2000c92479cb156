#include "cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "documents/text.hpp"

namespace percycle::reports {
namespace {

// Closer than this, the two clocks tell the same.
constexpr double notable_cpu_difference = 0.03;

Cell figure(std::string text, double value, Tone tone = Tone::plain) {
  return {.text = std::move(text), .tone = tone, .value = value};
}

// Google Benchmark's files, and our older ones, have no units. Those of its own two counters are known.
CounterUnit unit_of(const Row& row, const std::string& name) {
  if (const auto stored = row.units.find(name); stored != row.units.end()) return stored->second;
  if (name != "bytes_per_second" && name != "items_per_second") return {};
  const auto has = [&](const char* part) { return row.key.scenario.find(part) != std::string::npos; };
  return {.rate = true,
          .binary = name == "bytes_per_second",
          .of_cpu = !has("/real_time") && !has("/manual_time")};
}

}  // namespace

std::string time_text(const Row& row, double ns) {
  if (!row.unit) return duration(ns);
  const double value = ns / nanoseconds_in(*row.unit);
  return fmt::format("{} {}", row.unit == TimeUnit::ns ? nanoseconds(ns) : significant(value),
                     row.unit == TimeUnit::us ? "µs" : name_of(*row.unit));
}

Cell time_cell(const Row& row) {
  if (row.time)
    return figure(time_text(row, row.time->value), row.time->value,
                  row.warnings.empty() ? Tone::plain : Tone::warning);
  if (row.status == Status::ok) return {};
  return {std::string(name_of(row.status)), row.status == Status::failed ? Tone::bad : Tone::faint};
}

Cell interval_cell(const Row& row) {
  if (!row.time || !row.time->low || row.time->value < 0.01) return {};
  const Estimate& time = *row.time;
  const double percent =
      std::max(std::ceil(100 * std::max(*time.high - time.value, time.value - *time.low) / time.value), 1.0);
  return figure(percent < 1000 ? fmt::format("±{}%", percent) : "wide", percent, Tone::faint);
}

Cell cpu_cell(const Row& row) {
  if (!row.cpu_ns || !row.time || row.time->value < 0.01 ||
      std::abs(*row.cpu_ns / row.time->value - 1) <= notable_cpu_difference)
    return {};
  return figure(time_text(row, *row.cpu_ns), *row.cpu_ns);
}

Cell ratio_cell(const Row& row, const Ratios& ratios) {
  const std::optional<double> ratio = ratios(row);
  if (!ratio || ratio == 0) return {};
  if (ratios.baseline_of(row) == &row) return figure("baseline", 1, Tone::faint);
  const std::string factor = significant(std::max(*ratio, 1 / *ratio));
  return figure(factor == "1.00" ? "same" : factor + (ratio < 1 ? "x faster" : "x slower"), *ratio);
}

Cell count_cell(const Row& row, std::uint64_t Counts::* total) {
  if (!row.counts) return {};
  if (!row.known_counts()) return {"unknown", Tone::warning};
  const Counts& counts = *row.counts;
  const double rate = per_cycle(counts.*total, counts.cycles);
  // Decimals that differ in the next run would only be noise.
  const std::string text = counts.totals_vary()
                               ? "~" + (rate == std::round(rate) ? amount(rate) : significant(rate))
                               : amount(rate);
  return figure((counts.incomplete ? "≥" : "") + text, rate,
                row.status == Status::failed          ? Tone::bad
                : counts.allocation_range().high == 0 ? Tone::good
                                                      : Tone::plain);
}

Cell cycles_cell(const Row& row) {
  if (!row.counts) return {};
  const auto cycles = static_cast<double>(row.counts->cycles);
  std::string text = scaled(cycles, 1000);
  if (text.find('.') != std::string::npos) {
    const std::size_t space = text.find(' ');
    std::size_t end = text.find_last_not_of('0', space - 1);
    end += text[end] == '.' ? 0 : 1;
    text.erase(end, space - end);
  }
  std::erase(text, ' ');
  return figure(text, cycles, Tone::faint);
}

// The hooks add a few instructions to a whole run, which must not show as a fraction on every row.
Cell instruction_cell(const Row& row, std::uint64_t Instructions::* total) {
  if (!row.instructions) return {};
  const double rate = per_cycle((*row.instructions).*total, row.instructions->cycles);
  const double step = rate >= 100 ? 1 : rate >= 10 ? 10 : 100;
  return figure(amount(rate < 0.01 ? rate : std::round(rate * step) / step), rate);
}

Cell counter_cell(const Row& row, const std::string& name) {
  const auto counter = row.counters.find(name);
  if (counter == row.counters.end()) return {};
  const double value = counter->second;
  const CounterUnit unit = unit_of(row, name);
  const bool is_small_count =
      !unit.rate && !unit.binary && value == std::round(value) && std::abs(value) < 1e6;
  const bool is_fraction = !unit.rate && std::abs(value) < 1 && std::abs(value) >= 0.001;
  std::string text = is_small_count ? amount(value)
                     : is_fraction
                         ? significant(value)
                         : scaled(value, unit.binary ? 1024 : 1000) + (name == "bytes_per_second" ? "B" : "");
  if (unit.rate && unit.inverted) {
    text += unit.of_cpu ? "s CPU" : "s";
  } else if (unit.rate) {
    text += unit.of_cpu ? "/CPU-s" : "/s";
  }
  if (text.ends_with(' ')) text.pop_back();
  return figure(text, value);
}

std::string annotations(const Row& row) {
  std::string text = row.label;
  for (const auto& [name, value] : row.counters)
    text += fmt::format("{}{}={}", text.empty() ? "" : "  ", name, counter_cell(row, name).text);
  return text;
}

}  // namespace percycle::reports
