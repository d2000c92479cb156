#include <fmt/format.h>

#include <functional>
#include <set>

#include "documents/document.hpp"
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
  b.number("cold_allocations", row.counts.value_or(Counts{}).cold, &ColdCycle::allocations);
  b.number("cold_bytes", row.counts.value_or(Counts{}).cold, &ColdCycle::bytes);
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

}  // namespace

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
