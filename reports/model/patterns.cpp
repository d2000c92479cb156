#include "model/patterns.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "model/results.hpp"

namespace percycle::reports {
namespace {

bool matches(const std::string& pattern, const std::string& scenario) {
  return pattern == "all" || pattern == scenario || scenario.starts_with(pattern + '/') ||
         fnmatch(pattern.c_str(), scenario.c_str(), 0) == 0;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replacing = diagonal + static_cast<std::size_t>(letter != to[j - 1]);
      diagonal = std::exchange(costs[j], std::min({replacing, costs[j] + 1, costs[j - 1] + 1}));
    }
  }
  return costs.back();
}

}  // namespace

bool matches_any(const std::vector<std::string>& patterns, const std::string& scenario) {
  return patterns.empty() ||
         std::ranges::any_of(patterns, [&](const auto& pattern) { return matches(pattern, scenario); });
}

void require_matches(const std::vector<std::string>& patterns, const std::vector<std::string>& scenarios) {
  for (const std::string& pattern : patterns) {
    if (std::ranges::any_of(scenarios, [&](const auto& scenario) { return matches(pattern, scenario); }))
      continue;
    std::set<std::string_view> names{"all"};
    for (const std::string& scenario : scenarios) names.insert({scenario, group_of(scenario)});
    const std::string_view nearest =
        std::ranges::min(names, {}, [&](auto name) { return edit_distance(pattern, name); });
    throw InputError(fmt::format("unknown scenario '{}'; did you mean '{}'? 'harness list' shows them all",
                                 pattern, nearest));
  }
}

}  // namespace percycle::reports
