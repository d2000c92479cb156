#include "model/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "model/verdict.hpp"

namespace percycle::reports {

std::string_view name_of(Status status) {
  return std::array{"ok", "skipped", "failed"}.at(static_cast<std::size_t>(status));
}

std::string_view name_of(Method method) {
  return std::array{"slices", "long_runs", "fixed_iterations", "quick", "entries"}.at(
      static_cast<std::size_t>(method));
}

std::string_view name_of(TimeUnit unit) {
  return std::array{"ns", "us", "ms", "s"}.at(static_cast<std::size_t>(unit));
}

double nanoseconds_in(TimeUnit unit) {
  return std::array{1.0, 1e3, 1e6, 1e9}.at(static_cast<std::size_t>(unit));
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

Row pooled(const RowKey& key, const std::vector<Row>& runs) {
  Row row{.key = key, .label = runs.back().label, .unit = runs.back().unit};
  std::map<std::string, std::vector<double>> counters;
  std::vector<double> cpu_times;
  for (const Row& run : runs) {
    row.samples.insert(row.samples.end(), run.samples.begin(), run.samples.end());
    if (run.samples.empty() && run.time) row.samples.push_back({run.time->value});
    if (run.cpu_ns) cpu_times.push_back(*run.cpu_ns);
    for (const auto& [name, value] : run.counters) {
      row.counters[name] = value;
      if (!std::isnan(value)) counters[name].push_back(value);
    }
  }
  for (const auto& [name, values] : counters) row.counters[name] = median(values);
  if (!cpu_times.empty()) row.cpu_ns = median(cpu_times);
  return row;
}

std::string RowKey::text() const {
  return fmt::format("{} ({}{}{})", scenario, config, allocator.empty() ? "" : ", ", allocator);
}

std::string Revision::text() const { return short_id(commit) + (edited ? " with uncommitted edits" : ""); }

std::string_view group_of(std::string_view scenario) { return scenario.substr(0, scenario.find('/')); }

std::string UniqueNames::operator()(const std::string& name) {
  const int occurrence = ++seen_[name];
  return occurrence == 1 ? name : (*this)(fmt::format("{} #{}", name, occurrence));
}

std::optional<double> Comparison::ratio() const {
  if (time) return time->ratio.value;
  if (!before || !after || before->range.high == 0) return std::nullopt;
  const auto middle = [&](const Total& total) {
    return per_cycle(std::midpoint(total.range.low, total.range.high),
                     info(metric).per_cycle ? total.cycles : 1);
  };
  return middle(*before) > 0 ? std::optional(middle(*after) / middle(*before)) : std::nullopt;
}

Outcome Finding::outcome() const {
  Outcome worst = Outcome::not_compared;
  for (const Comparison& comparison : comparisons) worst = std::max(worst, comparison.outcome);
  return worst;
}

std::size_t Verdict::count(Outcome outcome) const {
  return std::ranges::count(findings, outcome, &Finding::outcome);
}

}  // namespace percycle::reports
