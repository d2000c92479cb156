#include "measure/calibration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "process/cpu_pin.hpp"
#include "statistics/statistics.hpp"

namespace percycle::harness {
namespace {

using probe::Slice;

constexpr double most_iterations = 1e9;
// Threads need time to wake from the start barrier.
constexpr double threaded_factor = 4;
constexpr double warm_up_seconds = 0.002;
constexpr double long_slice = 0.008;
constexpr double longest_slice = 0.13;
// A slice is as long as its set-up, up to this.
constexpr double longest_set_up = 0.05;
// A run this long dwarfs a cold start, and is not worth repeating for its own sake.
constexpr double slow = 0.5;

std::int64_t scaled(std::int64_t iterations, double factor) {
  return std::llround(std::min(std::ceil(static_cast<double>(iterations) * factor), most_iterations));
}

class Calibration {
 public:
  Calibration(const Cell& cell, Worker& worker) : cell_(cell), worker_(worker) {}

  std::int64_t iterations = 1;
  Slice slice;

  void run(std::int64_t count) {
    iterations = count;
    slice = worker_.run(count);
  }

  // Keeps the faster of two, so that a cold start or an interruption does not pass for the scenario's cost.
  void confirm() {
    if (slice.loop_seconds > slow) return;
    if (Slice again = worker_.run(iterations); again.wall_seconds < slice.wall_seconds)
      slice = std::move(again);
  }

  void grow_to(double seconds) {
    for (bool confirmed = true; static_cast<double>(iterations) < most_iterations;) {
      const double set_up = std::min(slice.wall_seconds - slice.loop_seconds, longest_set_up);
      const double wanted = std::max({seconds, set_up, slice.threaded ? threaded_factor * seconds : 0});
      if (slice.loop_seconds < 0.8 * wanted) {
        const double factor = std::min(wanted / std::max(slice.loop_seconds, 1e-9), 100.0);
        run(scaled(iterations, factor));
        confirmed = false;
      } else if (!confirmed) {
        confirm();
        confirmed = true;
      } else {
        return;
      }
    }
  }

  // Short slices miss what is rare, and magnify what comes first, such as caches filling after the set-up.
  void lengthen_until_steady(const SliceRules& rules) {
    if (rules.horizon == 0 || slice.threaded || slice.wall_seconds > slow) return;
    // A slice must hold many stalls, or its time depends on whether it caught one more.
    if (slice.loop_seconds < rules.horizon / 2 &&
        (is_lumpy() || differs_over(rules.horizon, 0.3, HUGE_VAL))) {
      return run(iterations_for(longest_slice));
    }
    for (double tolerance = 0.05; slice.loop_seconds < longest_slice / 4; tolerance = 0.1) {
      const double seconds = std::max(long_slice, 4 * slice.loop_seconds);
      if (!differs_over(seconds, tolerance, std::max(tolerance, rules.cold_cost))) return;
      run(iterations_for(seconds));
    }
  }

 private:
  std::int64_t iterations_for(double seconds) const {
    return scaled(iterations, seconds / std::max(slice.loop_seconds, 1e-9));
  }

  double cost(std::int64_t count) { return cell_.ns_per_cycle(worker_.run(count)); }

  // A stall about as long apart as a slice is in every other one. Noise changes more slowly.
  bool is_lumpy() {
    for (int window = 0; window < 4; ++window) {
      int jumps = 0;
      for (double previous = cost(iterations); [[maybe_unused]] const int step : {1, 2, 3, 4}) {
        const double next = cost(iterations);
        jumps += static_cast<int>(std::max(previous, next) > 1.6 * std::min(previous, next));
        previous = next;
      }
      if (jumps < 2) return false;
    }
    return true;
  }

  // Noise comes and goes. A real effect puts a long run on the same side of the short ones around it, every
  // time.
  bool differs_over(double seconds, double above, double below) {
    const std::int64_t longer = iterations_for(seconds);
    if (static_cast<double>(longer) >= most_iterations) return false;
    const auto brief = [&] { return median({cost(iterations), cost(iterations), cost(iterations)}); };
    bool always_above = true;
    bool always_below = true;
    double before = brief();
    for (int attempt = 0; attempt < 4; ++attempt) {
      const double long_run = cost(longer);
      const auto compare_with = [&](double short_run) {
        always_above = always_above && long_run > short_run * (1 + above);
        always_below = always_below && long_run < short_run / (1 + below);
        return always_above || always_below;
      };
      if (!compare_with(before)) return false;
      before = brief();
      if (!compare_with(before)) return false;
    }
    return true;
  }

  const Cell& cell_;
  Worker& worker_;
};

void find_pace(Cell& cell, SliceRules rules) {
  const Clock::time_point start = Clock::now();
  const std::unique_ptr<Worker> worker = cell.launch();
  const Seconds launch = Clock::now() - start;

  Calibration calibration(cell, *worker);
  const std::int64_t fixed = cell.target.scenario.fixed_iterations;
  calibration.run(std::max<std::int64_t>(fixed, 1));
  // As when it is timed: a worker that wakes on another CPU finds its caches cold.
  std::optional<CpuPin> pin;
  if (!calibration.slice.threaded) pin.emplace().add(worker->id());
  calibration.confirm();
  const std::int64_t batch = fixed > 0 ? 1 : calibration.slice.iterations / cell.target.scenario.threads;
  if (fixed == 0) {
    calibration.grow_to(rules.seconds);
    calibration.lengthen_until_steady(rules);
    // Its caches are warm by now, and the slice may have become too short.
    calibration.confirm();
    calibration.grow_to(rules.seconds);
  }
  const Slice& slice = calibration.slice;
  cell.adopt(slice);
  cell.pace = {calibration.iterations, slice.loop_seconds,       slice.wall_seconds,
               launch.count(),         worker->resident_bytes(), batch};
  cell.row.samples = {{cell.ns_per_cycle(slice)}};
}

}  // namespace

void calibrate(Cell& cell, SliceRules rules) try {
  find_pace(cell, rules);
} catch (const ScenarioEnded& ending) {
  Allocator& allocator = cell.target.allocator;
  const bool hung = std::string_view(ending.what()).starts_with(timed_out);
  if (allocator.backend->repairs.empty() || ending.status != reports::Status::failed || hung) throw;
  allocator.repaired = true;
  find_pace(cell, rules);
  cell.row.warnings.push_back(
      fmt::format("fails on this {} as it is, which misaligns some blocks and aborts where new should throw; "
                  "measured with both "
                  "mended, which adds a call to each new",
                  allocator.backend->name));
}

void warm_up(const Cell& cell, Worker& worker) {
  const probe::Scenario& scenario = cell.target.scenario;
  const Pace& pace = cell.pace;
  if (pace.loop_seconds < slow) {
    const double share = std::max(warm_up_seconds / std::max(pace.loop_seconds, 1e-9), 0.25);
    worker.run(scenario.fixed_iterations > 0 ? pace.iterations : scaled(pace.iterations, share));
  }
  for (double spent = 0; spent < scenario.warm_up_seconds;) spent += worker.run(pace.iterations).wall_seconds;
}

}  // namespace percycle::harness
