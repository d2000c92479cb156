#include "family_charts.hpp"

#include <algorithm>
#include <set>

#include "documents/text.hpp"
#include "model/names.hpp"

namespace percycle::reports {
namespace {

// As many as have a colour and a dash of their own.
constexpr std::size_t most_lines = 12;

// The name with "N" for the argument on the axis, and "*" for the others if they are to be left open.
std::string pattern_of(const Row& row, std::optional<std::size_t> axis, bool others_open) {
  std::string name = row.key.scenario;
  const std::vector<Argument> arguments = arguments_in(row.key.scenario);
  for (std::size_t i = arguments.size(); i-- > 0;) {
    if (i == axis || others_open)
      name.replace(arguments[i].start, arguments[i].length, i == axis ? "N" : "*");
  }
  return name;
}

std::size_t values_of(const Rows& rows, std::size_t argument) {
  return split(rows, [&](const Row& row) { return arguments_in(row.key.scenario)[argument].value; }).size();
}

std::optional<double> figure_of(const Row& row, Quantity quantity) {
  if (quantity == Quantity::time) return row.time ? std::optional(row.time->value) : std::nullopt;
  return row.known_counts() ? std::optional(per_cycle(row.counts->bytes, row.counts->cycles)) : std::nullopt;
}

std::string tick_of(double value) {
  const auto whole = static_cast<std::int64_t>(value);
  std::string text = whole % 1024 == 0   ? scaled(value, 1024)
                     : whole % 1000 == 0 ? scaled(value, 1000)
                                         : amount(value);
  std::erase(text, ' ');
  return text;
}

std::vector<Rows> lines_of(const Rows& rows, std::size_t axis) {
  return split(rows, [&](const Row& row) {
    return RowKey{pattern_of(row, axis, false), row.key.config, row.key.allocator};
  });
}

void add_charts(std::vector<Chart>& charts, const Rows& rows, std::size_t axis) {
  const bool name_others =
      split(rows, [&](const Row& row) { return pattern_of(row, axis, false); }).size() > 1;
  const bool name_config = split(rows, config_of).size() > 1;
  const bool name_allocator = split(rows, allocator_of).size() > 1;
  const std::string_view argument = arguments_in(rows[0]->key.scenario)[axis].name;
  for (const Quantity quantity : {Quantity::time, Quantity::bytes}) {
    Chart chart{pattern_of(*rows[0], axis, name_others), quantity,
                argument.empty() ? "N" : std::string(argument)};
    bool has_some = false;
    for (const Rows& line : lines_of(rows, axis)) {
      const RowKey& key = line[0]->key;
      Series& series = chart.series.emplace_back();
      series.name =
          (name_others ? pattern_of(*line[0], axis, false).substr(group_of(key.scenario).size()) + " " : "") +
          (name_config ? key.config + " " : "") + (name_allocator ? key.allocator : "");
      for (const Row* row : line) {
        const double x = arguments_in(row->key.scenario)[axis].value;
        chart.ticks[x] = tick_of(x);
        const std::optional<double> y = figure_of(*row, quantity);
        if (y) series.points[x] = *y;
        has_some = has_some || y > 0;
      }
    }
    if (has_some) charts.push_back(std::move(chart));
  }
}

}  // namespace

std::vector<Chart> family_charts(const Rows& rows) {
  std::vector<Chart> charts;
  const auto family_of = [](const Row& row) {
    return std::pair(pattern_of(row, {}, true), arguments_in(row.key.scenario).size());
  };
  for (const Rows& family : split(rows, family_of)) {
    std::vector<std::size_t> values;
    for (std::size_t axis = 0; axis < family_of(*family[0]).second; ++axis)
      values.push_back(values_of(family, axis));
    for (std::size_t axis = 0; axis < values.size(); ++axis) {
      if (values[axis] < 2) continue;
      if (lines_of(family, axis).size() <= most_lines) {
        add_charts(charts, family, axis);
      } else if (values[axis] == std::ranges::max(values)) {
        for (const Rows& part : split(family, [&](const Row& row) { return pattern_of(row, axis, false); })) {
          if (values_of(part, axis) > 1) add_charts(charts, part, axis);
        }
      }
    }
  }
  return charts;
}

}  // namespace percycle::reports
