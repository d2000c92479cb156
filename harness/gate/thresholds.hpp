#pragma once

#include <string>
#include <vector>

#include "reports/results.hpp"

namespace percycle::harness {

/// How much slower a scenario may become.
class Thresholds {
 public:
  /// Each is "PERCENT" or "SCENARIO=PERCENT".
  explicit Thresholds(const std::vector<std::string>& settings);

  /// As a fraction. The last matching setting wins, then the scenario's own declaration, then the overall
  /// one.
  double of(const reports::Row& row) const;

  std::vector<std::string> patterns() const;

 private:
  // Halfway between no change and the 5% that must be caught.
  double overall_percent_ = 2.5;
  std::vector<std::pair<std::string, double>> by_pattern_;
};

}  // namespace percycle::harness
