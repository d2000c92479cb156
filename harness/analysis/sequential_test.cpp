#include "analysis/sequential_test.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/statistics.hpp"

namespace percycle::harness {
namespace {

// The wealth of a gambler who spreads 1 over several bets that a coin is loaded. If it is fair, the chance
// that the wealth ever reaches x is at most 1/x (Ville's inequality), however often anyone looks.
double evidence(std::size_t heads, std::size_t throws) {
  constexpr std::array biases{0.6, 0.7, 0.8, 0.9, 0.97};
  double wealth = 0;
  for (const double bias : biases) {
    wealth += std::exp(static_cast<double>(heads) * std::log(2 * bias) +
                       static_cast<double>(throws - heads) * std::log(2 * (1 - bias)));
  }
  return wealth / biases.size();
}

}  // namespace

Answer sequential_test(const std::vector<double>& ratios, double threshold, std::size_t comparisons,
                       const Policy& policy) {
  const std::size_t n = ratios.size();
  const auto below = [&](double limit) -> std::size_t {
    return std::ranges::count_if(ratios, [&](double ratio) { return ratio <= limit; });
  };
  const double convincing = 1 / policy.misses;
  const double limit = 1 + threshold;
  if (evidence(n - below(limit), n) >= static_cast<double>(comparisons) / policy.false_alarms)
    return Answer::slower;
  if (evidence(below(1 / limit), n) >= convincing) return Answer::faster;
  if (evidence(below(limit), n) >= convincing) return Answer::no_slower;
  if (n >= policy.patient_launches && median(ratios) <= limit &&
      evidence(below(1 + policy.surely_under * threshold), n) >= convincing) {
    return Answer::no_slower;
  }
  return Answer::not_yet;
}

}  // namespace percycle::harness
