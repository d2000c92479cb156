// A row's figures, each as a cell of a table.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "documents/document.hpp"
#include "ratios.hpp"

namespace percycle::reports {

using Rows = std::vector<const Row*>;

/// Splits rows by a key, in order of first appearance.
template <class Key>
std::vector<Rows> split(const Rows& rows, Key key) {
  std::map<decltype(key(*rows.front())), std::size_t> places;
  std::vector<Rows> parts;
  for (const Row* row : rows) {
    const auto [place, is_new] = places.try_emplace(key(*row), parts.size());
    if (is_new) parts.emplace_back();
    parts[place->second].push_back(row);
  }
  return parts;
}

inline std::string_view config_of(const Row& row) { return row.key.config; }
inline std::string_view allocator_of(const Row& row) { return row.key.allocator; }
inline std::string_view scenario_of(const Row& row) { return row.key.scenario; }

/// In the author's unit, if there is one.
std::string time_text(const Row& row, double ns);
/// Or the status of a row that has none.
Cell time_cell(const Row& row);
Cell interval_cell(const Row& row);
/// Empty where it is about the real time.
Cell cpu_cell(const Row& row);
Cell ratio_cell(const Row& row, const Ratios& ratios);
Cell count_cell(const Row& row, std::uint64_t Counts::* total);
Cell cycles_cell(const Row& row);
Cell instruction_cell(const Row& row, std::uint64_t Instructions::* total);
Cell counter_cell(const Row& row, const std::string& name);
/// The label, and then "name=value" for each counter.
std::string annotations(const Row& row);

}  // namespace percycle::reports
