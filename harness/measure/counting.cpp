#include "measure/counting.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/text.hpp"

namespace percycle::harness {

using reports::Counts;

std::uint64_t suitable_cycles(const Cell& cell) {
  // A thousand cycles are worth a longer wait, to see what happens only now and then.
  return std::max(cell.round_cycles(0.005, 100'000), cell.round_cycles(0.05, 1000));
}

Counts count_in(Worker& worker, const Cell& cell, std::uint64_t cycles,
                const std::function<void()>& before_measuring) {
  const std::int64_t iterations = cell.iterations_for(cycles);
  std::optional<reports::ColdCycle> cold;
  if (cell.target.scenario.fixed_iterations <= 1) {
    const allocators::Totals first = worker.run(1).totals;
    cold = {first.allocations, first.bytes};
  }
  if (iterations > 1) worker.run(iterations);
  before_measuring();
  const probe::Slice slice = worker.run(iterations);
  const allocators::Totals& totals = slice.totals;
  return {cell.cycles_in(slice), totals.allocations, totals.bytes, totals.net_live, totals.peak_live, cold};
}

void count(Cell& cell, std::uint64_t cycles, Scrutiny scrutiny) {
  constexpr std::size_t thorough_runs = 9;
  const auto totals_of = [](const Counts& counts) { return std::pair(counts.bytes, counts.allocations); };
  std::size_t wanted = scrutiny == Scrutiny::thorough ? thorough_runs : cell.row.threaded ? 3 : 2;
  const Seconds patience(scrutiny == Scrutiny::thorough ? 10 : 1);

  std::vector<Counts> runs;
  bool varies = false;
  for (const auto start = Clock::now();
       runs.empty() || (runs.size() < wanted && Clock::now() - start < patience);) {
    runs.push_back(count_in(*cell.launch({.counter = true}), cell, cycles));
    varies = varies || totals_of(runs.back()) != totals_of(runs.front());
    if (varies) wanted = thorough_runs;
  }

  std::ranges::sort(runs, {}, totals_of);
  cell.row.counts = runs[runs.size() / 2];
  if (!varies) return;
  const auto [fewest, most] = std::ranges::minmax(runs, {}, &Counts::allocations);
  cell.row.counts->variation = {{fewest.allocations, most.allocations},
                                {runs.front().bytes, runs.back().bytes}};
}

void enforce_budget(reports::Row& row) {
  if (!row.counts) return;
  const auto check = [&](std::optional<double> budget, std::uint64_t total, const char* unit) {
    const double spent = reports::per_cycle(total, row.counts->cycles);
    if (!budget || spent <= *budget) return;
    row.status = reports::Status::failed;
    row.message =
        fmt::format("over budget: {} {} per cycle, where {} is allowed ('harness profile' shows where)",
                    reports::amount(spent), unit, reports::amount(*budget));
  };
  check(row.budget_allocations, row.counts->allocations, "allocations");
  check(row.budget_bytes, row.counts->bytes, "B");
}

}  // namespace percycle::harness
