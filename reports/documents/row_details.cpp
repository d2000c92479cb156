#include "row_details.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "cells.hpp"
#include "documents/tail_section.hpp"
#include "documents/text.hpp"
#include "profile_sections.hpp"

namespace percycle::reports {
namespace {

using enum Column::Kind;

constexpr std::size_t most_launches = 30;
constexpr std::size_t most_calls = 12;

std::string origin_of(const Row& row) {
  std::string text = time_text(row, row.time->value);
  if (row.time->low)
    text += fmt::format(", with an interval from {} to {}", time_text(row, *row.time->low),
                        time_text(row, *row.time->high));
  if (row.cpu_ns) text += fmt::format(". CPU time: {}", time_text(row, *row.cpu_ns));
  if (row.method) {
    text +=
        std::array{". It comes from short slices that agreed with a long run", ". It comes from long runs",
                   ". It comes from first calls of the author's length", ". It comes from short slices alone",
                   ". It comes from all entries in runs of the whole program"}
            .at(static_cast<std::size_t>(*row.method));
  }
  if (row.long_run_ns) text += " of " + time_text(row, *row.long_run_ns);
  return "Time per cycle: " + text + ".";
}

Section samples_of(const Row& row) {
  Section section{
      .heading = "Samples",
      .table = {{{"launch", number}, {"half to twice the figure", plot}, {"its calls, per cycle"}}}};
  section.notes.push_back({origin_of(row), Tone::faint});
  if (row.samples.empty() || row.time->value <= 0) return section;
  auto& lines = section.table.groups.emplace_back();
  for (const std::vector<double>& launch : row.samples | std::views::take(most_launches)) {
    Plot spread;
    std::vector<std::string> calls;
    for (const double ns : launch | std::views::take(most_calls)) {
      spread.ticks.push_back(std::clamp(0.5 + std::log2(ns / row.time->value) / 2, 0.0, 1.0));
      calls.push_back(time_text(row, ns));
    }
    lines.push_back({{grouped(lines.size() + 1)},
                     {.plot = spread},
                     {fmt::format("{}{}", fmt::join(calls, ", "), launch.size() > most_calls ? ", …" : "")}});
  }
  if (row.samples.size() > most_launches)
    section.notes.push_back(
        {fmt::format("results.json has all {}.", counted(row.samples.size(), "launch")), Tone::faint});
  return section;
}

Section first_cycle_of(const Row& row) {
  const bool is_region = row.counts && row.counts->of_region();
  Section section{
      .heading = is_region ? "The first entry and all of them" : "The first cycle and the steady ones",
      .table = {{{""}, {"first", number}, {is_region ? "all" : "steady", number}}, {{}}}};
  auto& lines = section.table.groups[0];
  if (row.first_ns && row.time) {
    lines.push_back({{"time"}, {duration(*row.first_ns)}, {duration(row.time->value)}});
    section.notes.push_back(
        {"The first cycle is timed once, so its time includes reading the clock.", Tone::faint});
  }
  if (!row.counts) return section;
  const Counts& counts = *row.counts;
  const bool has_cold = counts.cold && !counts.incomplete;
  lines.push_back(
      {{"bytes"}, {has_cold ? grouped(counts.cold->bytes) : "unknown"}, count_cell(row, &Counts::bytes)});
  lines.push_back({{"allocations"},
                   {has_cold ? grouped(counts.cold->allocations) : "unknown"},
                   count_cell(row, &Counts::allocations)});
  if (!row.known_counts()) return section;
  section.notes.push_back(
      {fmt::format(
           "Counted: {}. At its peak {} held {} B more than at its start, and {} {} B.", range_of(counts),
           is_region ? "an entry" : "the loop", amount(static_cast<double>(counts.peak_live_bytes)),
           is_region ? "all entries kept" : "at its end", amount(static_cast<double>(counts.net_live_bytes))),
       Tone::faint});
  return section;
}

}  // namespace

std::string range_of(const Counts& counts) {
  const auto text_of = [](Range range) {
    return range.width() == 0 ? grouped(range.low)
                              : fmt::format("{} to {}", grouped(range.low), grouped(range.high));
  };
  return fmt::format("{} B in {} allocations over {}", text_of(counts.byte_range()),
                     text_of(counts.allocation_range()), counted(counts.cycles, "cycle"));
}

Details details_of(const Row& row) {
  // A terminal never asks for them.
  return [&row] {
    std::vector<Section> sections;
    Section remarks;
    if (row.status != Status::ok)
      remarks.notes.push_back({fmt::format("{}: {}", name_of(row.status), row.message), Tone::bad});
    for (const std::string& warning : row.warnings) remarks.notes.push_back({warning, Tone::warning});
    if (!remarks.notes.empty()) sections.push_back(std::move(remarks));
    if (row.time) sections.push_back(samples_of(row));
    if (row.tail)
      sections.push_back({.heading = "Its cycles, one by one", .charts = tail_charts({&row}, false)});
    if (row.counts || (row.first_ns && row.time)) sections.push_back(first_cycle_of(row));
    if (row.profile) sections.push_back(profile_section(row.key, *row.profile));
    if (row.time_profile) sections.push_back(time_section(row.key, *row.time_profile));
    return sections;
  };
}

}  // namespace percycle::reports
