#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "documents/shared_notes.hpp"
#include "documents/tail_section.hpp"
#include "documents/text.hpp"
#include "documents/wording.hpp"
#include "family_charts.hpp"
#include "profile_sections.hpp"
#include "row_details.hpp"
#include "row_tables.hpp"

namespace percycle::reports {
namespace {

std::vector<Cell> notes_on(const Results& results, bool name_build) {
  const auto name = [&](const RowKey& key) { return name_build ? key.text() : key.scenario; };
  std::vector<Cell> notes;
  SharedNotes failures;
  SharedNotes skips;
  SharedNotes warnings;
  SharedNotes asides;
  if (results.interrupted)
    notes.push_back({"The run was interrupted. Rows are missing or have few samples.", Tone::bad});
  const auto any_row = [&](auto holds) { return std::ranges::any_of(results.rows, holds); };
  if (any_row([](const Row& row) { return row.method == Method::quick; }))
    notes.push_back({quick_note, Tone::warning});
  if (any_row([](const Row& row) { return row.time && row.key.allocator == "mimalloc"; })) {
    notes.push_back(
        {"mimalloc runs with its alignment and its failing new mended; --allocator=mimalloc-unmended "
         "runs it as installed.",
         Tone::faint});
  }
  for (const Row& row : results.rows) {
    if (row.status != Status::ok)
      (row.status == Status::failed ? failures : skips)
          .add(name(row.key), fmt::format("{}: {}", name_of(row.status), row.message));
    for (const std::string& warning : row.warnings) warnings.add(name(row.key), warning);
    if (row.counts && row.counts->totals_vary())
      asides.add(name(row.key), "counts vary between runs: " + range_of(*row.counts));
  }
  failures.append_to(notes, Tone::bad, " ");
  skips.append_to(notes, Tone::faint, " ");
  warnings.append_to(notes, Tone::warning);
  asides.append_to(notes, Tone::faint);
  for (const ComplexityFit& fit : results.fits) {
    notes.push_back(
        {fmt::format("{}: complexity {} ns × {}{}", name(fit.key), significant(fit.coefficient_ns), fit.form,
                     fit.relative_rms ? fmt::format(", RMS {:.0f}%", *fit.relative_rms * 100) : "")});
  }
  return notes;
}

Section machine_section(const Results& results, const Rows& rows) {
  Section section{.heading = "Machine and flags", .table = {{{"of"}, {"fact"}, {"value"}}}, .detail = true};
  const auto add = [&](const std::string& subject, const Facts& facts) {
    if (facts.empty()) return;
    auto& lines = section.table.groups.emplace_back();
    for (const auto& [fact, value] : facts)
      lines.push_back({{lines.empty() ? subject : ""}, {fact}, {value}});
  };
  for (const Facts& machine : results.machines) add("machine", machine);
  for (const Rows& same :
       split(rows, [](const Row& row) { return std::pair(config_of(row), row.toolchain); })) {
    add(same[0]->key.config, same[0]->toolchain);
  }
  return section;
}

Cell summary_of(const Results& results, const Rows& rows) {
  const auto names = [&](auto key) {
    std::vector<std::string_view> all;
    for (const Rows& same : split(rows, key)) {
      if (!key(*same[0]).empty()) all.push_back(key(*same[0]));
    }
    return all.empty() ? "" : fmt::format(" · {}", fmt::join(all, ", "));
  };
  const auto failed = std::ranges::count(results.rows, Status::failed, &Row::status);
  std::string text =
      counted(split(rows, scenario_of).size(), "scenario") + names(config_of) + names(allocator_of);
  if (results.revision) text += " · " + results.revision->text();
  if (results.shard) text += fmt::format(" · shard {}/{}", results.shard->index, results.shard->count);
  if (failed > 0) text += fmt::format(" · {} failed", failed);
  return {text, failed > 0 ? Tone::bad : Tone::faint};
}

std::vector<std::pair<std::string, Cell>> highlights_of(const Rows& rows) {
  std::vector<std::pair<std::string, Cell>> highlights;
  const auto add_share = [&](const char* title, Tone tone, auto holds) {
    const auto count = static_cast<std::uint64_t>(std::ranges::count_if(rows, holds));
    if (count > 0)
      highlights.push_back(
          {title, {fmt::format("{} of {}", grouped(count), counted(rows.size(), "row")), tone}});
  };
  const auto add_largest = [&](const char* title, const char* unit, auto size_of, auto cell_of) {
    const auto largest = std::ranges::max_element(rows, {}, size_of);
    if (rows.size() > 1 && size_of(*largest) > 0)
      highlights.push_back(
          {fmt::format("{}: {}", title, (*largest)->key.scenario), {cell_of(**largest).text + unit}});
  };
  const auto bytes_cell = [](const Row& row) { return count_cell(row, &Counts::bytes); };
  add_share("Failed", Tone::bad, [](const Row* row) { return row->status == Status::failed; });
  add_share("With a warning", Tone::warning, [](const Row* row) { return !row->warnings.empty(); });
  add_share("Allocate nothing", Tone::good,
            [](const Row* row) { return row->known_counts() && row->counts->allocation_range().high == 0; });
  add_largest("Slowest", "", [](const Row* row) { return row->time ? row->time->value : 0; }, time_cell);
  add_largest(
      "Most bytes", " B",
      [](const Row* row) { return row->counts ? per_cycle(row->counts->bytes, row->counts->cycles) : 0; },
      bytes_cell);
  return highlights;
}

}  // namespace

void Table::drop_empty_columns() {
  for (auto i = static_cast<std::ptrdiff_t>(columns.size()) - 1; i >= 0; --i) {
    const auto used = [&](const Line& line) {
      return !line[i].text.empty() || line[i].plot.bar || !line[i].plot.ticks.empty();
    };
    if (std::ranges::any_of(groups, [&](const auto& lines) { return std::ranges::any_of(lines, used); }))
      continue;
    columns.erase(columns.begin() + i);
    for (auto& lines : groups) {
      for (Line& line : lines) line.erase(line.begin() + i);
    }
  }
}

Document describe(const Results& results, const std::string& reference) {
  Rows rows;
  for (const Row& row : results.rows) rows.push_back(&row);
  const Ratios ratios(results, reference);
  const bool is_matrix = split(rows, scenario_of).size() < rows.size();
  const auto measured_build = [](const Row& row) {
    return row.key.config == imported_config ? "" : row.key.config + '/' + row.key.allocator;
  };
  const bool name_build =
      is_matrix || std::ranges::count_if(split(rows, measured_build), [&](const Rows& same) {
                     return !measured_build(*same[0]).empty();
                   }) > 1;

  Document document{
      .title = "Percycle", .summary = summary_of(results, rows), .highlights = highlights_of(rows)};
  Section& first = document.sections.emplace_back(is_matrix ? matrix_section(rows, ratios, !reference.empty())
                                                            : row_section(rows, ratios, name_build));
  std::ranges::move(notes_on(results, name_build), std::back_inserter(first.notes));
  if (Section tails = tail_section(rows, name_build); !tails.table.groups.empty()) {
    tails.charts = tail_charts(rows, name_build);
    tails.detail = is_matrix;
    document.sections.push_back(std::move(tails));
  }
  if (std::vector<Chart> charts = family_charts(rows); !charts.empty())
    document.sections.push_back({.heading = "By argument", .charts = std::move(charts), .detail = true});
  if (is_matrix) {
    Section& cells = document.sections.emplace_back(row_section(rows, ratios, true));
    cells.heading = "Every cell";
    cells.detail = true;
  }
  for (const Row& row : results.rows) {
    if (row.profile)
      document.sections.emplace_back(profile_section(row.key, *row.profile)).is_in_a_row = true;
    if (row.time_profile)
      document.sections.emplace_back(time_section(row.key, *row.time_profile)).is_in_a_row = true;
  }
  if (Section machine = machine_section(results, rows); !machine.table.groups.empty()) {
    document.sections.push_back(std::move(machine));
  }
  return document;
}

}  // namespace percycle::reports
