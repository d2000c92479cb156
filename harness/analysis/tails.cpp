#include "analysis/tails.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <set>
#include <string_view>

#include "percycle/declarations.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

// Those of the table, and enough between them for a curve.
constexpr std::array usual_percents{10.0, 25.0, 50.0, 75.0,  90.0,  95.0,  98.0,   99.0,
                                    99.5, 99.8, 99.9, 99.95, 99.98, 99.99, 99.999, 100.0};

std::optional<double> percentile_of(const Durations& durations, double percent, const Policy& policy) {
  const auto cycles = static_cast<double>(total_cycles(durations));
  if (cycles < cycles_needed_for(percent, policy)) return std::nullopt;
  return static_cast<double>(duration_at(durations, percent));
}

Tail tail_in(const Call& call, const Policy& policy) {
  const std::map<double, double> budgets = percentile_budgets(call);
  std::set<double> percents(usual_percents.begin(), usual_percents.end());
  for (const auto& [percent, ns] : budgets) percents.insert(percent);

  Tail tail{.cycles = total_cycles(call.cycle_durations), .clock_ns = call.clock_ns};
  const std::optional<double> steady = percentile_of(call.steady_durations, 50, policy);
  for (const double percent : percents) {
    Percentile point{.percent = percent, .ns = percentile_of(call.cycle_durations, percent, policy)};
    if (const auto budget = budgets.find(percent); budget != budgets.end()) point.budget_ns = budget->second;
    const std::optional<double> disturbed = percentile_of(call.steady_durations, percent, policy);
    if (point.ns && steady && disturbed && percent > 50) point.jitter_ns = *disturbed - *steady;
    if (point.ns || point.budget_ns) tail.percentiles.push_back(point);
  }
  return tail;
}

double worst_excess(const Tail& tail) {
  double worst = -HUGE_VAL;
  for (const Percentile& point : tail.percentiles) {
    if (point.budget_ns) worst = std::max(worst, point.ns.value_or(HUGE_VAL) - *point.budget_ns);
  }
  return worst;
}

}  // namespace

std::map<double, double> percentile_budgets(const Call& call) {
  constexpr std::string_view prefix = declarations::budget_percentile;
  std::map<double, double> budgets;
  for (const auto& [name, ns] : call.counters) {
    if (!name.starts_with(prefix)) continue;
    const double percent =
        std::strtod(name.c_str() + prefix.size(), nullptr) / declarations::percentile_parts;
    const bool is_possible = percent > 0 && percent <= 100 && std::isfinite(ns) && ns >= 0;
    if (!is_possible) throw ScenarioEnded({Cause::impossible_percentile});
    budgets[percent] = ns;
  }
  return budgets;
}

double cycles_needed_for(double percent, const Policy& policy) {
  return percent == 100 ? 1 : std::round(policy.cycles_beyond * 100 / std::min(percent, 100 - percent));
}

std::optional<Tail> tail_of(const Observations& seen, const Policy& policy) {
  std::optional<Tail> best;
  for (const Call& call : seen.tails) {
    Tail tail = tail_in(call, policy);
    if (tail.cycles > 0 && (!best || worst_excess(tail) < worst_excess(*best))) best = std::move(tail);
  }
  return best;
}

}  // namespace percycle::harness
