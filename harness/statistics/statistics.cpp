#include "statistics/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace percycle::harness {
namespace {

struct Form {
  std::string_view name;
  double (*term)(const GrowthPoint&);
};

constexpr std::array<Form, 7> forms{{
    {"(1)", [](const GrowthPoint&) { return 1.0; }},
    {"lgN", [](const GrowthPoint& p) { return std::log2(p.n); }},
    {"N", [](const GrowthPoint& p) { return p.n; }},
    {"NlgN", [](const GrowthPoint& p) { return p.n * std::log2(p.n); }},
    {"N^2", [](const GrowthPoint& p) { return p.n * p.n; }},
    {"N^3", [](const GrowthPoint& p) { return p.n * p.n * p.n; }},
    {"f(N)", [](const GrowthPoint& p) { return p.own_term; }},
}};

reports::ComplexityFit fit(const std::vector<GrowthPoint>& points, const Form& form) {
  double cross = 0;
  double squares = 0;
  double total = 0;
  for (const GrowthPoint& point : points) {
    cross += form.term(point) * point.ns;
    squares += std::pow(form.term(point), 2);
    total += point.ns;
  }
  const double coefficient = cross / squares;
  double residuals = 0;
  for (const GrowthPoint& point : points) residuals += std::pow(point.ns - coefficient * form.term(point), 2);
  const auto count = static_cast<double>(points.size());
  return {{}, std::string(form.name), coefficient, std::sqrt(residuals / count) / (total / count)};
}

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

reports::Estimate estimate(std::vector<double> values) {
  if (values.size() == 1) return {values[0]};
  std::ranges::sort(values);
  // The true median lies below the value of rank k as often as a fair coin shows at most k heads in n throws.
  const auto n = static_cast<double>(values.size());
  const auto chance_of = [&](double heads) {
    return std::exp(std::lgamma(n + 1) - std::lgamma(heads + 1) - std::lgamma(n - heads + 1) -
                    n * std::log(2));
  };
  std::size_t rank = 0;
  for (double tail = chance_of(0); (tail += chance_of(static_cast<double>(rank + 1))) <= 0.025;) ++rank;
  return {median(values), values[rank], values[values.size() - 1 - rank]};
}

reports::Estimate estimate_over_launches(const std::vector<std::vector<double>>& launches) {
  std::vector<double> medians(launches.size());
  std::ranges::transform(launches, medians.begin(), median);
  return estimate(medians);
}

void estimate_missing_times(reports::Results& results) {
  for (reports::Row& row : results.rows) {
    if (!row.time && !row.samples.empty()) row.time = estimate_over_launches(row.samples);
  }
}

std::optional<reports::ComplexityFit> fit_complexity(const std::vector<GrowthPoint>& points,
                                                     const std::string& form) {
  std::optional<reports::ComplexityFit> best;
  for (const Form& candidate : forms) {
    if (points.size() < 2 || (form != "auto" && form != candidate.name)) continue;
    const reports::ComplexityFit next = fit(points, candidate);
    if (std::isfinite(*next.relative_rms) && (!best || next.relative_rms < best->relative_rms)) best = next;
  }
  return best;
}

}  // namespace percycle::harness
