#pragma once

#include <string>
#include <vector>

#include "analysis/policy.hpp"
#include "model/results.hpp"

namespace percycle::harness {

/// How much slower a scenario may become.
class Thresholds {
 public:
  /// Each is "PERCENT" or "SCENARIO=PERCENT".
  Thresholds(const std::vector<std::string>& settings, const Policy& policy);

  /// As a fraction. The last matching setting wins, then the scenario's own declaration, then the overall
  /// one.
  double of(const std::string& scenario, std::optional<double> declared_percent) const;

  std::vector<std::string> patterns() const;

 private:
  double overall_percent_;
  std::vector<std::pair<std::string, double>> by_pattern_;
};

}  // namespace percycle::harness
