// The count pass.
#pragma once

#include <functional>

#include "measure/cell.hpp"

namespace percycle::harness {

enum class Scrutiny : std::uint8_t { usual, thorough };

/// Counts in several fresh processes, which shows whether the totals are exact or vary.
void count(Cell& cell, std::uint64_t cycles, Scrutiny scrutiny = Scrutiny::usual);

/// A thousand cycles show what happens only now and then, and are worth up to `patience`.
std::uint64_t suitable_cycles(const Cell& cell, Seconds patience);

struct OneCount {
  reports::Counts counts;
  std::optional<double> warm_up_bytes_per_cycle;  // if the warm-up was long enough to tell
};

/// The steps of one count, in a new worker with the counter. `before_measuring` runs after the warm-up.
OneCount count_in(
    Worker& worker, const Cell& cell, std::uint64_t cycles,
    const std::function<void()>& before_measuring = [] {});

/// Fails the row if it is over its budget. It keeps its figures.
void enforce_budget(reports::Row& row);

}  // namespace percycle::harness
