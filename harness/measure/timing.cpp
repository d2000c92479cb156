#include "measure/timing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "measure/calibration.hpp"
#include "measure/progress.hpp"
#include "process/cpu_pin.hpp"
#include "statistics/statistics.hpp"

namespace percycle::harness {
namespace {

// Nine launches give a 95% interval that can spare the worst one on each side.
constexpr double usual_launches = 9;
constexpr double fewest_launches = 3;
constexpr double seconds_for_a_cell = 1;
constexpr double seconds_for_a_launch = 0.005;
constexpr std::size_t bytes_for_a_batch = 72U << 20U;

struct Plan {
  Cell* cell;
  std::size_t launches;
  std::size_t slices;
};

Plan plan_for(Cell& cell) {
  const Pace& pace = cell.pace;
  const probe::Scenario& scenario = cell.target.scenario;
  const double slices = std::clamp(std::round(seconds_for_a_launch / pace.wall_seconds), 1.0, 5.0);
  const double cost = pace.launch_seconds + scenario.warm_up_seconds + (slices + 1) * pace.wall_seconds;
  const double launches =
      std::max<double>(scenario.repetitions,
                       std::clamp(std::floor(seconds_for_a_cell / cost), fewest_launches, usual_launches));
  const double for_min_time = std::ceil(scenario.min_seconds / launches / pace.wall_seconds);
  return {&cell, static_cast<std::size_t>(launches),
          static_cast<std::size_t>(std::max(slices, for_min_time))};
}

// Neighbours share a batch, as far as memory allows, and a batch ends between two scenarios if it can. A
// threaded scenario runs alone: its idle threads might spin through the others' turns.
std::vector<std::vector<Plan>> batches_of(std::vector<Cell>& cells) {
  std::map<std::string_view, std::size_t> bytes_of_scenario;
  for (const Cell& cell : cells) bytes_of_scenario[cell.target.key.scenario] += cell.pace.resident_bytes;

  std::vector<std::vector<Plan>> batches;
  std::size_t bytes = 0;
  for (Cell& cell : cells) {
    if (!cell.ok()) continue;
    const Cell* previous = batches.empty() ? nullptr : batches.back().back().cell;
    const bool same_scenario =
        previous != nullptr && previous->target.key.scenario == cell.target.key.scenario;
    const std::size_t needed =
        same_scenario ? cell.pace.resident_bytes : bytes_of_scenario[cell.target.key.scenario];
    if (previous == nullptr || previous->row.threaded || cell.row.threaded ||
        bytes + needed > bytes_for_a_batch) {
      batches.emplace_back();
      bytes = 0;
    }
    batches.back().push_back(plan_for(cell));
    bytes += cell.pace.resident_bytes;
  }
  return batches;
}

double empty_loop_ns() {
  constexpr int iterations = 100'000;
  Seconds best = Seconds::max();
  for (int attempt = 0; attempt < 9; ++attempt) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < iterations; ++i) asm volatile("" : "+r"(i));
    best = std::min<Seconds>(best, Clock::now() - start);
  }
  return best.count() * 1e9 / iterations;
}

}  // namespace

Launch take_turns(const std::vector<Contender>& contenders) {
  static std::mt19937 random{std::random_device()()};
  std::vector<std::size_t> order(contenders.size());
  std::iota(order.begin(), order.end(), 0);
  const auto each_in_random_order = [&](auto step) {
    std::ranges::shuffle(order, random);
    for (const std::size_t i : order) contenders[i].cell->attempt([&] { step(i, *contenders[i].cell); });
  };

  std::vector<std::unique_ptr<Worker>> workers(contenders.size());
  each_in_random_order([&](std::size_t i, Cell& cell) { workers[i] = cell.launch(); });
  std::optional<CpuPin> pin;
  if (std::ranges::none_of(contenders, [](const Contender& c) { return c.cell->row.threaded; }))
    pin.emplace();
  each_in_random_order([&](std::size_t i, Cell& cell) {
    if (pin) pin->add(workers[i]->id());
    warm_up(cell, *workers[i]);
  });

  Launch launch(contenders.size());
  const std::size_t rounds = std::ranges::max(contenders, {}, &Contender::slices).slices;
  for (std::size_t round = 0; round < rounds; ++round) {
    each_in_random_order([&](std::size_t i, Cell& cell) {
      if (round < contenders[i].slices) launch[i].push_back(workers[i]->run(cell.pace.iterations));
    });
  }
  return launch;
}

void record(Cell& cell, const std::vector<probe::Slice>& slices) {
  std::vector<double> samples(slices.size());
  std::ranges::transform(slices, samples.begin(),
                         [&](const auto& slice) { return cell.ns_per_cycle(slice); });
  cell.row.samples.push_back(samples);
  const double typical = estimate_over_launches(cell.row.samples).value;
  const auto distance = [&](double ns) { return std::abs(ns - typical); };
  const auto nearest = std::ranges::min_element(samples, {}, distance);
  if (cell.row.samples.size() == 1 || distance(*nearest) <= distance(cell.adopted_ns)) {
    cell.adopt(slices[nearest - samples.begin()]);
    cell.adopted_ns = *nearest;
  }
}

void time_cells(std::vector<Cell>& cells) {
  const std::vector<std::vector<Plan>> batches = batches_of(cells);
  std::size_t most_launches = 0;
  std::size_t steps = 0;
  for (const std::vector<Plan>& batch : batches) {
    const std::size_t launches = std::ranges::max(batch, {}, &Plan::launches).launches;
    most_launches = std::max(most_launches, launches);
    steps += launches;
  }

  // Each cell's launches are spread over the whole run, so that a slow minute is shared by all.
  Progress progress("timing", steps);
  for (std::size_t number = 0; number < most_launches; ++number) {
    for (const std::vector<Plan>& batch : batches) {
      std::vector<Contender> contenders;
      for (const Plan& plan : batch) {
        if (number < plan.launches) contenders.push_back({plan.cell, plan.slices});
      }
      if (contenders.empty()) continue;
      progress.step(contenders.front().cell->row.key.scenario);
      const Launch launch = take_turns(contenders);
      for (std::size_t i = 0; i < contenders.size(); ++i) {
        Cell& cell = *contenders[i].cell;
        if (number == 0) cell.row.samples.clear();  // calibration's
        cell.attempt([&] { record(cell, launch[i]); });
      }
    }
  }
}

bool loop_was_removed(const Cell& cell) { return cell.pace.seconds_per_iteration() < 1e-11; }

void conclude_time(Cell& cell) {
  reports::Row& row = cell.row;
  if (row.samples.empty()) return;
  row.time = estimate_over_launches(row.samples);
  const probe::Scenario& scenario = cell.target.scenario;
  if (scenario.manual_time) return;

  static const double empty_loop = empty_loop_ns();
  const double iteration_ns =
      std::min(cell.pace.seconds_per_iteration() * 1e9,
               row.time->value * static_cast<double>(cell.operations * scenario.threads));
  if (scenario.fixed_iterations > 0 && cell.pace.loop_seconds < 1e-5) {
    row.warnings.emplace_back("its Iterations() take under 10 µs, so much of this time is the clock's own");
  } else if (iteration_ns * static_cast<double>(cell.pace.batch) < 1.4 * empty_loop) {
    row.warnings.emplace_back(
        "no slower than an empty loop: the optimiser has probably removed the work (see "
        "benchmark::DoNotOptimize)");
  }
}

}  // namespace percycle::harness
