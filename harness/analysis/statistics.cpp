#include "analysis/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace percycle::harness {
namespace {

constexpr double confidence = 0.95;

// The 97.5th percentile of Student's distribution. From five degrees of freedom on, a series is close enough.
double student(std::size_t degrees) {
  constexpr std::array few{12.706, 4.303, 3.182, 2.776};
  if (degrees <= few.size()) return few.at(degrees - 1);
  const auto d = static_cast<double>(degrees);
  return 1.96 + 2.372 / d + 2.823 / (d * d) + 2.9 / (d * d * d);
}

double mean_logarithm(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return sum / static_cast<double>(values.size());
}

// As often as a fair coin shows that many heads, so many of n values lie below the true median.
double chance_of(std::size_t heads, std::size_t throws) {
  const auto log_factorial = [](std::size_t k) {
    int sign = 0;
    return lgamma_r(static_cast<double>(k) + 1, &sign);
  };
  return std::exp(log_factorial(throws) - log_factorial(heads) - log_factorial(throws - heads) -
                  static_cast<double>(throws) * std::log(2));
}

}  // namespace

double spread_factor(const std::vector<double>& values) {
  const double mean = mean_logarithm(values);
  double squares = 0;
  for (const double value : values) squares += std::pow(std::log(value) - mean, 2);
  const std::size_t degrees = values.size() - 1;
  return std::exp(student(degrees) * std::sqrt(squares / static_cast<double>(degrees)));
}

reports::Estimate estimate(std::vector<double> values) {
  std::ranges::sort(values);
  const std::size_t n = values.size();
  const double middle = median(values);
  double tail = chance_of(0, n);
  if (2 * tail <= 1 - confidence) {
    std::size_t rank = 0;
    while (2 * (tail + chance_of(rank + 1, n)) <= 1 - confidence) tail += chance_of(++rank, n);
    return {middle, values[rank], values[n - 1 - rank], 1 - 2 * tail, n};
  }
  if (n == 1 || values[0] <= 0) return {.value = middle, .launches = n};
  const double centre = std::exp(mean_logarithm(values));
  const double factor = std::pow(spread_factor(values), 1 / std::sqrt(n));
  return {middle, std::min(middle, centre / factor), std::max(middle, centre * factor), confidence, n};
}

reports::Estimate estimate_over_launches(const std::vector<std::vector<double>>& launches) {
  std::vector<double> medians(launches.size());
  std::ranges::transform(launches, medians.begin(), median);
  return estimate(medians);
}

void estimate_missing_times(reports::Results& results) {
  for (reports::Row& row : results.rows) {
    if (!row.time && !row.samples.empty()) row.time = estimate_over_launches(row.samples);
    if (!row.spread) continue;
    const auto [deviation, n] = *std::exchange(row.spread, std::nullopt);
    const double reach = student(n - 1) * deviation / std::sqrt(n);
    const double ns = row.time->value;
    row.time = {ns, std::max(ns - reach, 0.0), ns + reach, confidence, n};
  }
}

}  // namespace percycle::harness
