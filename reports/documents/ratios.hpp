#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "model/results.hpp"

namespace percycle::reports {

/// Each row's time over that of its group's baseline in the same configuration and allocator. An imported row
/// has neither, and is compared only if its group has just one baseline.
class Ratios {
 public:
  explicit Ratios(const Results& results) {
    for (const Row& row : results.rows) {
      if (row.baseline && row.time && row.time->value > 0)
        baselines_[group_of(row.key.scenario)].push_back(&row);
    }
  }

  std::optional<double> operator()(const Row& row) const {
    const auto group = baselines_.find(group_of(row.key.scenario));
    if (!row.time || group == baselines_.end()) return std::nullopt;
    for (const Row* baseline : group->second) {
      const bool same_build =
          baseline->key.config == row.key.config && baseline->key.allocator == row.key.allocator;
      if (same_build || (row.key.config == imported_config && group->second.size() == 1)) {
        return row.time->value / baseline->time->value;
      }
    }
    return std::nullopt;
  }

 private:
  std::map<std::string_view, std::vector<const Row*>> baselines_;
};

}  // namespace percycle::reports
