#include "row_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "documents/text.hpp"
#include "row_details.hpp"

namespace percycle::reports {
namespace {

using enum Column::Kind;

// More would leave a table that is mostly empty.
constexpr std::size_t most_counter_columns = 4;

std::vector<Rows> groups_of(const Rows& rows) {
  return split(rows, [](const Row& row) { return group_of(row.key.scenario); });
}

std::set<std::string> counters_with_columns(const Rows& rows) {
  std::set<std::string> names;
  for (const Row* row : rows) {
    for (const auto& [name, value] : row->counters) names.insert(name);
  }
  return names.size() <= most_counter_columns ? names : std::set<std::string>{};
}

Plot bar_of(const Row& row, double longest) {
  if (!row.time || longest <= 0) return {};
  const Estimate& time = *row.time;
  const auto share = [&](std::optional<double> ns) {
    return std::min(ns.value_or(time.value) / longest, 1.0);
  };
  return {.bar = Estimate{share(time.value), share(time.low), share(time.high)}};
}

/// A region's totals include its first entry, so the table shows that apart.
template <class Get>
Cell region_cell(const Row& row, Get get) {
  if (!row.known_counts() || !row.counts->of_region()) return {};
  const auto bytes = static_cast<double>(std::invoke(get, *row.counts));
  return {.text = amount(bytes), .value = bytes};
}

Table::Line line_of(const Row& row, const Ratios& ratios, double longest, bool name_build,
                    const std::set<std::string>& counters) {
  Table::Line line{{.text = row.key.scenario, .details = details_of(row)},
                   {name_build ? row.key.config : ""},
                   {name_build ? row.key.allocator : ""},
                   time_cell(row),
                   interval_cell(row),
                   {.plot = bar_of(row, longest)},
                   cpu_cell(row),
                   ratio_cell(row, ratios),
                   count_cell(row, &Counts::bytes),
                   count_cell(row, &Counts::allocations),
                   cycles_cell(row),
                   region_cell(row, [](const Counts& c) { return c.cold->bytes; }),
                   region_cell(row, &Counts::peak_live_bytes),
                   region_cell(row, &Counts::net_live_bytes),
                   instruction_cell(row, &Instructions::executed),
                   instruction_cell(row, &Instructions::locked),
                   instruction_cell(row, &Instructions::syscalls)};
  for (const std::string& name : counters) line.push_back(counter_cell(row, name));
  line.push_back({counters.empty() ? annotations(row) : row.label, Tone::faint});
  return line;
}

// The name and the time stay, whatever they are.
void move_constant_columns_to_notes(Section& section) {
  Table& table = section.table;
  std::vector<Table::Line*> lines;
  for (auto& group : table.groups) {
    for (Table::Line& line : group) lines.push_back(&line);
  }
  std::vector<std::string> constants;
  for (std::size_t i = 1; i < table.columns.size() && lines.size() > 1; ++i) {
    const std::string text = (*lines[0])[i].text;
    const std::string& title = table.columns[i].title;
    if (text.empty() || title == "time/cycle" ||
        std::ranges::any_of(lines, [&](const Table::Line* line) { return (*line)[i].text != text; }))
      continue;
    constants.push_back(fmt::format("{} {}", title == "±" ? "interval" : title, text));
    for (Table::Line* line : lines) (*line)[i] = {};
  }
  if (!constants.empty())
    section.notes.push_back({fmt::format("In every row: {}.", fmt::join(constants, "; "))});
}

Cell matrix_cell(const Row& row, double fastest, const Ratios* ratios, std::size_t digits) {
  Cell cell = time_cell(row);
  if (ratios != nullptr) cell.text += fmt::format(" {:>12}", ratio_cell(row, *ratios).text);
  if (row.counts) cell.text += fmt::format("  {:>{}} B", count_cell(row, &Counts::bytes).text, digits);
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

}  // namespace

Section row_section(const Rows& rows, const Ratios& ratios, bool name_build) {
  const std::set<std::string> counters = counters_with_columns(rows);
  Section section{.table = {{{"scenario"},
                             {"config"},
                             {"allocator"},
                             {"time/cycle", number},
                             {"±", number},
                             {"time in its group", plot},
                             {"CPU", number},
                             {"ratio", number},
                             {"B/cycle", number},
                             {"allocs", number},
                             {"cycles", number},
                             {"first B", number},
                             {"peak B", number},
                             {"kept B", number},
                             {"instructions", number},
                             {"locked", number},
                             {"syscalls", number}}}};
  Table& table = section.table;
  for (const std::string& name : counters) table.columns.push_back({name, number});
  const bool has_counters = std::ranges::any_of(rows, [](const Row* row) { return !row->counters.empty(); });
  table.columns.push_back({counters.empty() && has_counters ? "label and counters" : "label"});
  for (const Rows& group : groups_of(rows)) {
    double longest = 0;
    for (const Row* row : group) longest = std::max(longest, row->time.value_or(Estimate{}).value);
    auto& lines = table.groups.emplace_back();
    for (const Row* row : group) lines.push_back(line_of(*row, ratios, longest, name_build, counters));
  }
  move_constant_columns_to_notes(section);
  table.drop_empty_columns();
  return section;
}

Section matrix_section(const Rows& rows, const Ratios& ratios, bool with_ratios) {
  const bool by_config = split(rows, config_of).size() > 1;
  const auto across = by_config ? config_of : allocator_of;
  const auto down = by_config ? allocator_of : config_of;
  const bool name_down = split(rows, down).size() > 1;

  std::size_t digits = 0;
  for (const Row* row : rows) digits = std::max(digits, count_cell(*row, &Counts::bytes).text.size());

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
        for (const Row* row : cells)
          line[columns[across(*row)]] = matrix_cell(*row, fastest, with_ratios ? &ratios : nullptr, digits);
        if (const std::string text = annotations(*cells.back()); !text.empty())
          line.back() = {fmt::format("{}: {}", across(*cells.back()), text), Tone::faint};
      }
    }
  }
  table.drop_empty_columns();
  Section section{.table = std::move(table)};
  if (std::ranges::any_of(rows, [](const Row* row) { return row->instructions.has_value(); }))
    section.notes.push_back(
        {"After the bytes: instructions/locked instructions/system calls per cycle.", Tone::faint});
  return section;
}

}  // namespace percycle::reports
