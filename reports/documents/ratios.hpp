#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/results.hpp"

namespace percycle::reports {

/// Each row's time over that of its baseline in the same configuration and allocator. An imported row has
/// neither, and is compared only if there is just one such baseline.
class Ratios {
 public:
  /// `reference` is a row, for all others to be compared with; or a family, whose row with the same arguments
  /// is each one's baseline. Without one, each group has the baseline that its author declared.
  Ratios(const Results& results, const std::string& reference);

  const Row* baseline_of(const Row& row) const;
  std::optional<double> operator()(const Row& row) const;

 private:
  const Row* in_build_of(const Row& row, std::string_view key) const;

  enum class Key : std::uint8_t { group, nothing, arguments } key_ = Key::group;
  std::map<std::string_view, std::vector<const Row*>> baselines_;
};

}  // namespace percycle::reports
