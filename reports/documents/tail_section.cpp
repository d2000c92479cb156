#include "documents/tail_section.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "documents/text.hpp"

namespace percycle::reports {
namespace {

constexpr std::array shown_percents{50.0, 99.0, 99.9, 100.0};

Rows with_tails(Rows rows) {
  std::erase_if(rows, [](const Row* row) { return !row->tail; });
  return rows;
}

Cell percentile_cell(const Row& row, double percent) {
  const Percentile point = row.tail->at(percent);
  if (!point.ns) return {};
  return {
      .text = duration(*point.ns), .tone = point.over_budget() ? Tone::bad : Tone::plain, .value = point.ns};
}

Cell jitter_cell(const Row& row, double percent) {
  const std::optional<double> ns = row.tail->at(percent).jitter_ns;
  if (!ns) return {};
  return {.text = *ns > 0 ? duration(*ns) : "none", .tone = Tone::faint, .value = ns};
}

}  // namespace

std::string percentile_name(double percent) {
  return percent == 100 ? "max" : fmt::format("p{:.8g}", percent);
}

Section tail_section(const Rows& rows, bool name_build) {
  using enum Column::Kind;
  Section section{.heading = "The tail", .table = {{{"scenario"}}}};
  Table& table = section.table;
  for (const double percent : shown_percents) table.columns.push_back({percentile_name(percent), number});
  table.columns.insert(
      table.columns.end(),
      {{"cycles", number}, {"clock", number}, {"jitter p99.9", number}, {"jitter max", number}});
  for (const Row* row : with_tails(rows)) {
    if (table.groups.empty()) table.groups.emplace_back();
    Table::Line& line = table.groups[0].emplace_back();
    line.push_back({name_build ? row->key.text() : row->key.scenario});
    for (const double percent : shown_percents) line.push_back(percentile_cell(*row, percent));
    line.insert(line.end(), {{.text = grouped(row->tail->cycles), .value = row->tail->cycles},
                             {duration(row->tail->clock_ns), Tone::faint},
                             jitter_cell(*row, 99.9),
                             jitter_cell(*row, 100)});
  }
  section.notes.push_back(
      {"Each figure includes one reading of the clock. Jitter is what the machine alone adds to a steady "
       "cycle of the same length. A percentile with too few cycles is blank.",
       Tone::faint});
  return section;
}

std::vector<Chart> tail_charts(const Rows& rows, bool name_build) {
  std::vector<Chart> charts;
  for (const Rows& group :
       split(with_tails(rows), [](const Row& row) { return group_of(row.key.scenario); })) {
    Chart& chart = charts.emplace_back(
        Chart{.title = std::string(group_of(group[0]->key.scenario)), .across = "percentile"});
    // Each further nine takes as much room as the last. The maximum lies beyond the last that any row has.
    const auto place_of = [](double percent) { return 100 / (100 - percent); };
    double last = 30;
    for (const Row* row : group) {
      for (const Percentile& point : row->tail->percentiles)
        last = point.percent < 100 && point.ns ? std::max(last, place_of(point.percent)) : last;
    }
    for (const Row* row : group) {
      Series& series = chart.series.emplace_back(Series{name_build ? row->key.text() : row->key.scenario});
      for (const Percentile& point : row->tail->percentiles) {
        const double place = point.percent < 100 ? place_of(point.percent) : 10 * last;
        if (!point.ns) continue;
        series.points[place] = *point.ns;
        chart.ticks[place] = percentile_name(point.percent);
      }
    }
  }
  return charts;
}

}  // namespace percycle::reports
