#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "documents/shared_notes.hpp"
#include "documents/text.hpp"
#include "documents/wording.hpp"
#include "profile_sections.hpp"
#include "ratios.hpp"

namespace percycle::reports {
namespace {

using Rows = std::vector<const Row*>;
using enum Column::Kind;

/// Splits rows by a key, in order of first appearance.
template <class Key>
std::vector<Rows> split(const Rows& rows, Key key) {
  std::map<decltype(key(*rows.front())), std::size_t> places;
  std::vector<Rows> parts;
  for (const Row* row : rows) {
    const auto [place, is_new] = places.try_emplace(key(*row), parts.size());
    if (is_new) parts.emplace_back();
    parts[place->second].push_back(row);
  }
  return parts;
}

std::string_view config_of(const Row& row) { return row.key.config; }
std::string_view allocator_of(const Row& row) { return row.key.allocator; }
std::string_view scenario_of(const Row& row) { return row.key.scenario; }

std::vector<Rows> groups_of(const Rows& rows) {
  return split(rows, [](const Row& row) { return group_of(row.key.scenario); });
}

Cell time_cell(const Row& row) {
  if (row.time) return {nanoseconds(row.time->value), row.warnings.empty() ? Tone::plain : Tone::warning};
  if (row.status == Status::ok) return {};
  return {std::string(name_of(row.status)), row.status == Status::failed ? Tone::bad : Tone::faint};
}

Cell count_cell(const Row& row, std::uint64_t Counts::* total) {
  if (!row.counts) return {};
  const Counts& counts = *row.counts;
  return {(counts.totals_vary() ? "~" : "") + amount(per_cycle(counts.*total, counts.cycles)),
          row.status == Status::failed          ? Tone::bad
          : counts.allocation_range().high == 0 ? Tone::good
                                                : Tone::plain};
}

// The hooks add a few instructions to a whole run, which must not show as a fraction on every row.
Cell instruction_cell(const Row& row, std::uint64_t Instructions::* total) {
  if (!row.instructions) return {};
  const double rate = per_cycle((*row.instructions).*total, row.instructions->cycles);
  const double step = rate >= 100 ? 1 : rate >= 10 ? 10 : 100;
  return {amount(rate < 0.01 ? rate : std::round(rate * step) / step)};
}

Cell ratio_cell(const Row& row, std::optional<double> ratio) {
  if (!ratio || ratio == 0) return {};
  if (row.baseline && ratio == 1) return {"baseline", Tone::faint};
  return {ratio < 1 ? significant(1 / *ratio) + "x faster" : significant(*ratio) + "x slower"};
}

std::string counter_text(double value) {
  if (std::isfinite(value) && std::abs(value) >= 1e7 && std::abs(value) < 1e15) {
    const int power = static_cast<int>(std::log10(std::abs(value))) / 3;
    return significant(value / std::pow(1000, power)) + "  MGT"[power];
  }
  return value == std::round(value) ? amount(value) : significant(value);
}

std::string annotations(const Row& row) {
  std::vector<std::string> parts;
  if (!row.label.empty()) parts.push_back(row.label);
  for (const auto& [name, value] : row.counters) {
    parts.push_back(fmt::format("{}={}", name, counter_text(value)));
  }
  return fmt::to_string(fmt::join(parts, "  "));
}

Plot bar_of(const Row& row, double longest) {
  if (!row.time || longest <= 0) return {};
  const Estimate& time = *row.time;
  return {.bar = Estimate{time.value / longest, time.low.value_or(time.value) / longest,
                          time.high.value_or(time.value) / longest}};
}

// From half the estimate to twice it, on a logarithmic scale.
Plot spread_of(const Row& row) {
  std::set<double> ticks;
  for (const auto& launch : row.samples) {
    for (const double ns : launch) {
      if (!row.time || row.time->value <= 0 || ns <= 0) continue;
      ticks.insert(std::round(std::clamp(0.5 + std::log2(ns / row.time->value) / 2, 0.0, 1.0) * 200) / 200);
    }
  }
  return {.ticks = {ticks.begin(), ticks.end()}};
}

Table::Line line_of(const Row& row, const Ratios& ratios, double longest, bool name_build) {
  const bool has_interval = row.time && row.time->low && row.time->value >= 0.01;
  return {
      {row.key.scenario},
      {name_build ? row.key.config : ""},
      {name_build ? row.key.allocator : ""},
      time_cell(row),
      {has_interval ? fmt::format("{} – {}", nanoseconds(*row.time->low), nanoseconds(*row.time->high)) : "",
       Tone::faint},
      {.plot = bar_of(row, longest)},
      ratio_cell(row, ratios(row)),
      count_cell(row, &Counts::bytes),
      count_cell(row, &Counts::allocations),
      {row.counts ? grouped(row.counts->cycles) : "", Tone::faint},
      instruction_cell(row, &Instructions::executed),
      instruction_cell(row, &Instructions::locked),
      instruction_cell(row, &Instructions::syscalls),
      {.plot = spread_of(row)},
      {annotations(row), Tone::faint}};
}

Table row_table(const Rows& rows, const Ratios& ratios, bool name_build) {
  Table table{{{"scenario"},
               {"config"},
               {"allocator"},
               {"ns/cycle", number},
               {"interval", number},
               {"time in its group", plot},
               {"ratio", number},
               {"B/cycle", number},
               {"allocs/cycle", number},
               {"counted over", number},
               {"instructions", number},
               {"locked", number},
               {"syscalls", number},
               {"samples, 0.5x to 2x", plot},
               {"label and counters"}}};
  for (const Rows& group : groups_of(rows)) {
    double longest = 0;
    for (const Row* row : group) {
      if (row->time) longest = std::max(longest, row->time->high.value_or(row->time->value));
    }
    auto& lines = table.groups.emplace_back();
    for (const Row* row : group) lines.push_back(line_of(*row, ratios, longest, name_build));
  }
  table.drop_empty_columns();
  return table;
}

Cell matrix_cell(const Row& row, double fastest) {
  Cell cell = time_cell(row);
  if (row.time) cell.text += " ns";
  if (row.counts) cell.text += fmt::format(" {:>6} B", count_cell(row, &Counts::bytes).text);
  if (row.instructions) {
    cell.text += fmt::format(" {:>7}/{}/{}", instruction_cell(row, &Instructions::executed).text,
                             instruction_cell(row, &Instructions::locked).text,
                             instruction_cell(row, &Instructions::syscalls).text);
  }
  if (row.status == Status::failed) cell.tone = Tone::bad;
  // Sixteen times the scenario's best is the hottest.
  if (row.time && fastest > 0) cell.heat = std::min(1.0, std::log2(row.time->value / fastest) / 4);
  return cell;
}

// A column for each configuration; if there is just one, for each allocator.
Section matrix_section(const Rows& rows) {
  const bool by_config = split(rows, config_of).size() > 1;
  const auto across = by_config ? config_of : allocator_of;
  const auto down = by_config ? allocator_of : config_of;
  const bool name_down = split(rows, down).size() > 1;

  Table table{{{"scenario"}, {"allocator"}}};
  std::map<std::string_view, std::size_t> columns;
  for (const Rows& column : split(rows, across)) {
    columns[across(*column[0])] = table.columns.size();
    table.columns.push_back({std::string(across(*column[0])), number});
  }
  table.columns.push_back({"label and counters"});

  for (const Rows& group : groups_of(rows)) {
    auto& lines = table.groups.emplace_back();
    for (const Rows& scenario : split(group, scenario_of)) {
      double fastest = HUGE_VAL;
      for (const Row* row : scenario) fastest = std::min(fastest, row->time ? row->time->value : HUGE_VAL);
      for (const Rows& cells : split(scenario, down)) {
        Table::Line& line = lines.emplace_back(table.columns.size());
        line[0] = {cells[0]->key.scenario};
        line[1] = {std::string(name_down ? down(*cells[0]) : "")};
        for (const Row* row : cells) line[columns[across(*row)]] = matrix_cell(*row, fastest);
        if (const std::string text = annotations(*cells.back()); !text.empty()) {
          line.back() = {fmt::format("{}: {}", across(*cells.back()), text), Tone::faint};
        }
      }
    }
  }
  table.drop_empty_columns();
  Section section{.table = std::move(table)};
  if (std::ranges::any_of(rows, [](const Row* row) { return row->instructions.has_value(); })) {
    section.notes.push_back(
        {"After the bytes: instructions/locked instructions/system calls per cycle.", Tone::faint});
  }
  return section;
}

std::vector<Cell> notes_on(const Results& results, bool name_build) {
  const auto name = [&](const RowKey& key) { return name_build ? key.text() : key.scenario; };
  std::vector<Cell> notes;
  SharedNotes warnings;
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
    if (row.status != Status::ok) {
      notes.push_back({fmt::format("{} {}: {}", name(row.key), name_of(row.status), row.message),
                       row.status == Status::failed ? Tone::bad : Tone::faint});
    }
    for (const std::string& warning : row.warnings) warnings.add(name(row.key), warning);
    if (row.counts && row.counts->totals_vary()) {
      const Range allocations = row.counts->allocation_range();
      const Range bytes = row.counts->byte_range();
      notes.push_back(
          {fmt::format("{}: counts vary between runs: {} to {} B in {} to {} allocations over {}",
                       name(row.key), grouped(bytes.low), grouped(bytes.high), grouped(allocations.low),
                       grouped(allocations.high), counted(row.counts->cycles, "cycle")),
           Tone::faint});
    }
  }
  warnings.append_to(notes, Tone::warning);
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

Document describe(const Results& results) {
  Rows rows;
  for (const Row& row : results.rows) rows.push_back(&row);
  const Ratios ratios(results);
  const bool is_matrix = split(rows, scenario_of).size() < rows.size();
  const auto measured_build = [](const Row& row) {
    return row.key.config == imported_config ? "" : row.key.config + '/' + row.key.allocator;
  };
  const bool name_build =
      is_matrix || std::ranges::count_if(split(rows, measured_build), [&](const Rows& same) {
                     return !measured_build(*same[0]).empty();
                   }) > 1;

  Document document{"Percycle", summary_of(results, rows)};
  Section& first = document.sections.emplace_back(
      is_matrix ? matrix_section(rows) : Section{.table = row_table(rows, ratios, name_build)});
  std::ranges::move(notes_on(results, name_build), std::back_inserter(first.notes));
  if (is_matrix) {
    document.sections.push_back(
        {.heading = "Every cell", .table = row_table(rows, ratios, true), .detail = true});
  }
  for (const Row& row : results.rows) {
    if (row.profile) document.sections.push_back(profile_section(row.key, *row.profile));
    if (row.time_profile) document.sections.push_back(time_section(row.key, *row.time_profile));
  }
  if (Section machine = machine_section(results, rows); !machine.table.groups.empty()) {
    document.sections.push_back(std::move(machine));
  }
  return document;
}

}  // namespace percycle::reports
