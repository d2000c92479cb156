#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <set>

#include "documents/document.hpp"
#include "documents/verdict_text.hpp"
#include "ratios.hpp"

namespace percycle::reports {
namespace {

// Collects the columns and one line together, so that each title stands beside its value.
class LineBuilder {
 public:
  void text(std::string title, std::string value) { add({std::move(title)}, std::move(value)); }

  template <class Number>
  void number(std::string title, const std::optional<Number>& value) {
    add({std::move(title), Column::Kind::number}, value ? fmt::to_string(*value) : "");
  }

  template <class Part, class Get>
  void number(std::string title, const std::optional<Part>& part, Get get) {
    number(std::move(title), part ? std::optional(std::invoke(get, *part)) : std::nullopt);
  }

  template <class Part>
  void rate(std::string title, const std::optional<Part>& part, std::uint64_t Part::* total) {
    number(std::move(title), part, [&](const Part& p) { return per_cycle(p.*total, p.cycles); });
  }

  std::vector<Column> columns;
  Table::Line line;

 private:
  void add(Column column, std::string value) {
    columns.push_back(std::move(column));
    line.push_back({std::move(value)});
  }
};

LineBuilder flatten(const Row& row, const Ratios& ratios, const std::set<std::string>& counters) {
  LineBuilder b;
  b.text("scenario", row.key.scenario);
  b.text("config", row.key.config);
  b.text("allocator", row.key.allocator);
  b.text("status", std::string(name_of(row.status)));
  b.number("ns_per_cycle", row.time, &Estimate::value);
  b.number("ns_low", row.time.value_or(Estimate{}).low);
  b.number("ns_high", row.time.value_or(Estimate{}).high);
  b.number("ratio_to_baseline", ratios(row));
  b.number("cycles", row.counts, &Counts::cycles);
  b.number("allocations", row.counts, &Counts::allocations);
  b.number("bytes", row.counts, &Counts::bytes);
  b.rate("allocations_per_cycle", row.counts, &Counts::allocations);
  b.rate("bytes_per_cycle", row.counts, &Counts::bytes);
  b.number("bytes_low", row.counts, [](const Counts& c) { return c.byte_range().low; });
  b.number("bytes_high", row.counts, [](const Counts& c) { return c.byte_range().high; });
  b.number("peak_live_bytes", row.counts, &Counts::peak_live_bytes);
  b.number("net_live_bytes", row.counts, &Counts::net_live_bytes);
  b.number("cold_allocations", row.counts.value_or(Counts{}).cold, &Amount::allocations);
  b.number("cold_bytes", row.counts.value_or(Counts{}).cold, &Amount::bytes);
  b.rate("instructions_per_cycle", row.instructions, &Instructions::executed);
  b.rate("locked_per_cycle", row.instructions, &Instructions::locked);
  b.rate("syscalls_per_cycle", row.instructions, &Instructions::syscalls);
  b.text("label", row.label);
  b.text("message", row.message);
  b.text("warnings", fmt::to_string(fmt::join(row.warnings, "; ")));
  b.number("cpu_ns_per_cycle", row.cpu_ns);
  for (const std::string& name : counters) {
    const auto counter = row.counters.find(name);
    b.number("counter:" + name,
             counter == row.counters.end() ? std::nullopt : std::optional(counter->second));
  }
  return b;
}

LineBuilder flatten(const Finding& finding, const Comparison& comparison) {
  const ComparisonText text = text_of(comparison, finding);
  const std::optional<TimeChange>& time = comparison.time;
  const auto figure = [&](const std::optional<Total>& total, std::uint64_t Range::* end,
                          double TimeChange::* ns) {
    if (time) return std::optional((*time).*ns);
    if (!total) return std::optional<double>();
    return std::optional(per_cycle(total->range.*end, info(comparison.metric).per_cycle ? total->cycles : 1));
  };
  const auto percent = [](double ratio) { return (ratio - 1) * 100; };
  LineBuilder b;
  b.text("scenario", finding.key.scenario);
  b.text("config", finding.key.config);
  b.text("allocator", finding.key.allocator);
  b.text("outcome", std::string(name_of(comparison.outcome)));
  b.text("measure", text.measure);
  b.number("before", figure(comparison.before, &Range::low, &TimeChange::before_ns));
  b.number("after", figure(comparison.after, &Range::low, &TimeChange::after_ns));
  b.text("remark", text.remark);
  b.number("before_high", figure(comparison.before, &Range::high, &TimeChange::before_ns));
  b.number("after_high", figure(comparison.after, &Range::high, &TimeChange::after_ns));
  b.number("change_percent", comparison.ratio(), percent);
  b.number("change_low", time ? time->ratio.low : std::nullopt, percent);
  b.number("change_high", time ? time->ratio.high : std::nullopt, percent);
  b.number("launches", time && time->ratio.launches > 0 ? std::optional(time->ratio.launches) : std::nullopt);
  return b;
}

}  // namespace

Table flat_table(const Verdict& verdict) {
  Table table{flatten(Finding{}, {Metric::presence, Outcome::failed, Reason::vanished}).columns, {{}}};
  for (const Finding& finding : verdict.findings) {
    for (const Comparison& comparison : finding.comparisons)
      table.groups[0].push_back(flatten(finding, comparison).line);
  }
  return table;
}

Table flat_table(const History& history) {
  Table table{flat_table(Verdict{}).columns, {{}}};
  table.columns.insert(table.columns.begin(), {{"commit"}, {"subject"}, {"since"}});
  for (const Change& change : history.changes) {
    const Commit& commit = history.commits[change.to];
    Table lines = flat_table(change.verdict);
    for (Table::Line& line : lines.groups[0]) {
      line.insert(line.begin(), {{commit.id}, {commit.subject}, {history.commits[change.from].id}});
      table.groups[0].push_back(std::move(line));
    }
  }
  return table;
}

Table flat_table(const Results& results) {
  std::set<std::string> counters;
  for (const Row& row : results.rows) {
    for (const auto& [name, value] : row.counters) counters.insert(name);
  }
  const Ratios ratios(results);
  Table table{flatten(Row{}, ratios, counters).columns, {{}}};
  for (const Row& row : results.rows) table.groups[0].push_back(flatten(row, ratios, counters).line);
  return table;
}

}  // namespace percycle::reports
