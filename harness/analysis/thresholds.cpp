#include "analysis/thresholds.hpp"

#include <charconv>
#include <cmath>

#include "model/patterns.hpp"

namespace percycle::harness {

Thresholds::Thresholds(const std::vector<std::string>& settings, const Policy& policy)
    : overall_percent_(policy.threshold * 100) {
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.rfind('=');
    std::string_view number = std::string_view(setting).substr(equals == std::string::npos ? 0 : equals + 1);
    if (number.ends_with('%')) number.remove_suffix(1);
    double percent = 0;
    const auto [end, error] = std::from_chars(number.begin(), number.end(), percent);
    if (error != std::errc() || end != number.end() || !std::isfinite(percent) || percent <= 0) {
      throw reports::InputError("--threshold=" + setting +
                                ": expected a percentage above 0, as in 5 or SCENARIO=5");
    }
    if (equals == std::string::npos) {
      overall_percent_ = percent;
    } else {
      by_pattern_.emplace_back(setting.substr(0, equals), percent);
    }
  }
}

double Thresholds::of(const std::string& scenario, std::optional<double> declared_percent) const {
  double percent = declared_percent.value_or(overall_percent_);
  for (const auto& [pattern, its_percent] : by_pattern_) {
    if (reports::matches_any({pattern}, scenario)) percent = its_percent;
  }
  return percent / 100;
}

std::vector<std::string> Thresholds::patterns() const {
  std::vector<std::string> all;
  all.reserve(by_pattern_.size());
  for (const auto& [pattern, percent] : by_pattern_) all.push_back(pattern);
  return all;
}

}  // namespace percycle::harness
