// When a row gets the pass that times each cycle, and how long that is.
#include <algorithm>
#include <cmath>

#include "analysis/calls.hpp"
#include "analysis/conclusions.hpp"
#include "analysis/tails.hpp"
#include "plan/stages.hpp"

namespace percycle::harness {

std::optional<Step> next_tail(reports::Subject& subject, const Plan& plan) try {
  const Policy& policy = plan.rules.policy;
  const reports::Observations& seen = subject.seen;
  const reports::Call* const known = latest_call(seen);
  if (known == nullptr || !can_time_each_cycle(subject.scenario, *known) || !plan.goals.tails)
    return std::nullopt;

  // A verdict has no use for a tail without a budget.
  const std::map<double, double> budgets = percentile_budgets(*known);
  const bool is_shown = plan.goals.purpose == Goals::Purpose::table && plan.goals.time != Goals::Time::none;
  if (budgets.empty() && !is_shown) return std::nullopt;
  const std::optional<reports::Tail> tail = tail_of(seen, policy);
  if (!seen.tails.empty() && (!tail || !tail->over_budget() || seen.tails.size() >= policy.most_tails))
    return std::nullopt;

  const double threads = subject.scenario.threads;
  const double each =
      known->loop_seconds * threads / static_cast<double>(known->iterations) + policy.timed_cycle;
  const double window = window_of(subject.scenario, policy);
  double length = (plan.goals.time == Goals::Time::quick ? policy.slice_budget : window) / each;
  for (const auto& [percent, ns] : budgets) {
    const double needed = cycles_needed_for(percent, policy) / threads;
    if (needed * each <= policy.untimed_windows * window) length = std::max(length, needed);
  }
  const std::int64_t fixed = subject.scenario.fixed_iterations;
  return Step{.kind = Step::Kind::tail,
              .parts = {{&subject, fixed > 0 ? fixed : std::llround(std::ceil(length))}},
              .host = static_cast<int>(seen.tails.size()) % policy.fewest_hosts,
              .alone = true,
              .stage = Stage::timing};
} catch (const reports::ScenarioEnded&) {
  return std::nullopt;  // an impossible budget, for which the row fails
}

}  // namespace percycle::harness
