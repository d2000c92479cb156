#include "measure/counting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/text.hpp"

namespace percycle::harness {

using reports::Counts;

namespace {

void warn_if_unsteady(reports::Row& row, const OneCount& run) {
  const double rate = reports::per_cycle(run.counts.bytes, run.counts.cycles);
  const double earlier = run.warm_up_bytes_per_cycle.value_or(rate);
  if (rate < 1 || std::abs(rate - earlier) <= std::max(1.0, 0.05 * rate)) return;
  row.warnings.push_back(
      fmt::format("not steady: the shorter warm-up took {} B per cycle, so its figures depend on "
                  "a run's length or on what earlier runs left behind",
                  reports::significant(earlier)));
}

}  // namespace

std::uint64_t suitable_cycles(const Cell& cell, Seconds patience) {
  return std::max(cell.round_cycles(0.005, 100'000), cell.round_cycles(patience.count(), 1000));
}

OneCount count_in(Worker& worker, const Cell& cell, std::uint64_t cycles,
                  const std::function<void()>& before_measuring) {
  const std::int64_t iterations = cell.iterations_for(cycles);
  const std::int64_t fixed = cell.target.scenario.fixed_iterations;
  std::optional<reports::ColdCycle> cold;
  if (fixed <= 1) {
    const allocators::Totals first = worker.run(1).totals;
    cold = {first.allocations, first.bytes};
  }
  // Shorter than the count. At full length it would fill a map that the scenario keeps, and leave nothing to
  // see.
  const std::int64_t warm_up =
      fixed > 1 ? fixed : std::max(iterations / 10, std::min<std::int64_t>(iterations / 2, 1000));
  std::optional<double> warm_up_rate;
  if (warm_up > 0) {
    const probe::Slice slice = worker.run(warm_up);
    if (warm_up >= 100) warm_up_rate = reports::per_cycle(slice.totals.bytes, cell.cycles_in(slice));
  }
  before_measuring();
  const probe::Slice slice = worker.run(iterations);
  const allocators::Totals& totals = slice.totals;
  return {{cell.cycles_in(slice), totals.allocations, totals.bytes, totals.net_live, totals.peak_live, cold},
          warm_up_rate};
}

void count(Cell& cell, std::uint64_t cycles, Scrutiny scrutiny) {
  constexpr std::size_t thorough_runs = 9;
  const auto totals_of = [](const Counts& counts) { return std::pair(counts.bytes, counts.allocations); };
  std::size_t wanted = scrutiny == Scrutiny::thorough ? thorough_runs : cell.row.threaded ? 3 : 2;
  const Seconds patience(scrutiny == Scrutiny::thorough ? 4 : 1);

  std::vector<Counts> runs;
  bool varies = false;
  for (const auto start = Clock::now();
       runs.empty() || (runs.size() < wanted && Clock::now() - start < patience);) {
    const OneCount run = count_in(*cell.launch({.counter = true}), cell, cycles);
    if (runs.empty() && !cell.row.counts) warn_if_unsteady(cell.row, run);
    runs.push_back(run.counts);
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
