#include "analysis/complexity.hpp"

#include <array>
#include <cmath>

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
