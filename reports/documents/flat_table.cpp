#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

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
  Sheet::Line line;

 private:
  void add(Column column, std::string value) {
    if (!value.empty()) line.emplace_back(columns.size(), std::move(value));
    columns.push_back(std::move(column));
  }
};

LineBuilder flatten(const Row& row, const Ratios& ratios) {
  const std::optional<Counts> counts = row.known_counts();
  LineBuilder b;
  b.text("scenario", row.key.scenario);
  b.text("config", row.key.config);
  b.text("allocator", row.key.allocator);
  b.text("status", std::string(name_of(row.status)));
  b.number("ns_per_cycle", row.time, &Estimate::value);
  b.number("ns_low", row.time.value_or(Estimate{}).low);
  b.number("ns_high", row.time.value_or(Estimate{}).high);
  b.number("ratio_to_baseline", ratios(row));
  b.number("cycles", counts, &Counts::cycles);
  b.number("allocations", counts, &Counts::allocations);
  b.number("bytes", counts, &Counts::bytes);
  b.rate("allocations_per_cycle", counts, &Counts::allocations);
  b.rate("bytes_per_cycle", counts, &Counts::bytes);
  b.number("bytes_low", counts, [](const Counts& c) { return c.byte_range().low; });
  b.number("bytes_high", counts, [](const Counts& c) { return c.byte_range().high; });
  b.number("peak_live_bytes", counts, &Counts::peak_live_bytes);
  b.number("net_live_bytes", counts, &Counts::net_live_bytes);
  b.number("cold_allocations", counts.value_or(Counts{}).cold, &Amount::allocations);
  b.number("cold_bytes", counts.value_or(Counts{}).cold, &Amount::bytes);
  b.rate("instructions_per_cycle", row.instructions, &Instructions::executed);
  b.rate("locked_per_cycle", row.instructions, &Instructions::locked);
  b.rate("syscalls_per_cycle", row.instructions, &Instructions::syscalls);
  b.text("label", row.label);
  b.text("message", row.message);
  b.text("warnings", fmt::to_string(fmt::join(row.warnings, "; ")));
  b.number("cpu_ns_per_cycle", row.cpu_ns);
  for (const auto& [title, percent] :
       {std::pair("ns_p50", 50.0), {"ns_p99", 99}, {"ns_p999", 99.9}, {"ns_max", 100}})
    b.number(title, row.tail ? row.tail->at(percent).ns : std::nullopt);
  b.number("ns_clock", row.tail, &Tail::clock_ns);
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
  b.text("measure", std::string(info(comparison.metric).title));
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

Sheet flat_table(const Verdict& verdict) {
  Sheet sheet{flatten(Finding{}, {Metric::presence, Outcome::failed, Reason::vanished}).columns};
  for (const Finding& finding : verdict.findings) {
    for (const Comparison& comparison : finding.comparisons)
      sheet.lines.push_back(flatten(finding, comparison).line);
  }
  return sheet;
}

Sheet flat_table(const History& history) {
  Sheet sheet = flat_table(Verdict{});
  const std::size_t first = sheet.columns.size();
  sheet.columns.insert(sheet.columns.end(), {{"commit"}, {"subject"}, {"since"}});
  for (const Change& change : history.changes) {
    const Commit& commit = history.commits[change.to];
    for (Sheet::Line& line : flat_table(change.verdict).lines) {
      line.insert(
          line.end(),
          {{first, commit.id}, {first + 1, commit.subject}, {first + 2, history.commits[change.from].id}});
      sheet.lines.push_back(std::move(line));
    }
  }
  return sheet;
}

Sheet flat_table(const Results& results, const std::string& reference) {
  // The commas alone would otherwise grow with the square of the file that we read.
  constexpr std::size_t most_fields = 100'000'000;
  const Ratios ratios(results, reference);
  Sheet sheet{flatten(Row{}, ratios).columns};
  std::map<std::string, std::size_t> places;
  for (const Row& row : results.rows) {
    for (const auto& [name, value] : row.counters) places[name] = sheet.columns.size();
  }
  const bool has_columns = places.size() * results.rows.size() <= most_fields;
  if (!has_columns) sheet.columns.push_back({"counters"});
  for (auto& [name, place] : places) {
    if (!has_columns) break;
    place = sheet.columns.size();
    sheet.columns.push_back({"counter:" + name, Column::Kind::number});
  }
  for (const Row& row : results.rows) {
    Sheet::Line& line = sheet.lines.emplace_back(flatten(row, ratios).line);
    if (!has_columns) line.emplace_back(sheet.columns.size() - 1, "");
    for (const auto& [name, value] : row.counters) {
      if (has_columns) line.emplace_back(places[name], fmt::to_string(value));
      if (!has_columns) line.back().second += fmt::format("{}={};", name, value);
    }
  }
  return sheet;
}

}  // namespace percycle::reports
