#include "ratios.hpp"

#include <algorithm>

#include "model/names.hpp"

namespace percycle::reports {

Ratios::Ratios(const Results& results, const std::string& reference) {
  if (!reference.empty()) {
    const auto is_it = [&](const Row& row) { return row.key.scenario == reference; };
    key_ = std::ranges::any_of(results.rows, is_it) ? Key::nothing : Key::arguments;
  }
  for (const Row& row : results.rows) {
    const std::string_view name = row.key.scenario;
    if (!row.time || row.time->value <= 0) continue;
    if (key_ == Key::group && row.baseline) baselines_[group_of(name)].push_back(&row);
    if (key_ == Key::nothing && name == reference) baselines_[""].push_back(&row);
    if (key_ == Key::arguments && name.starts_with(reference + '/'))
      baselines_[name.substr(reference.size())].push_back(&row);
  }
}

const Row* Ratios::in_build_of(const Row& row, std::string_view key) const {
  const auto found = baselines_.find(key);
  if (found == baselines_.end()) return nullptr;
  for (const Row* baseline : found->second) {
    const bool same_build =
        baseline->key.config == row.key.config && baseline->key.allocator == row.key.allocator;
    if (same_build || (row.key.config == imported_config && found->second.size() == 1)) return baseline;
  }
  return nullptr;
}

const Row* Ratios::baseline_of(const Row& row) const {
  const std::string_view name = row.key.scenario;
  if (key_ != Key::arguments) return in_build_of(row, key_ == Key::group ? group_of(name) : "");
  // Its own family's name may have slashes too, but no argument is part of that.
  const std::vector<Argument> arguments = arguments_in(name);
  const std::size_t end = arguments.empty() ? name.size() : arguments[0].start;
  for (std::size_t slash = name.find('/'); slash < end; slash = name.find('/', slash + 1)) {
    if (const Row* baseline = in_build_of(row, name.substr(slash))) return baseline;
  }
  return nullptr;
}

std::optional<double> Ratios::operator()(const Row& row) const {
  const Row* baseline = row.time ? baseline_of(row) : nullptr;
  return baseline != nullptr ? std::optional(row.time->value / baseline->time->value) : std::nullopt;
}

}  // namespace percycle::reports
