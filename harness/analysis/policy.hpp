// Every number by which the harness plans and judges, each with its reason. Times are in seconds.
#pragma once

#include <cstddef>
#include <cstdint>

#include "model/metrics.hpp"

namespace percycle::harness {

/// How far a total may rise before the gate fails it.
struct Allowance {
  double share = 0;
  std::uint64_t slack = 0;    // for a whole run
  double per_allocation = 0;  // where the two sides began with different heaps
};

struct Policy {
  // The long run.

  /// Google Benchmark's own default, so that we see all that it sees.
  double window = 0.5;
  /// A call that falls short must be made again, so it aims a little past its goal.
  double headroom = 1.1;
  /// Later iterations may cost far more than the early ones, so calls grow by steps.
  double growth = 20;
  /// The call before the last is as short as that allows, but for this margin, since its time is lost.
  double pilot_margin = 1.3;
  /// Where each call has a set-up that is worth saving, a loop as short as a slice may grow faster.
  double growth_after_set_up = 100;
  double set_up_worth_saving = 0.01;
  /// Google Benchmark 1.7 never asks for more, and authors count iterations in an int.
  std::int64_t most_iterations = 1'000'000'000;
  /// A loop that is mostly paused stops after this many windows, as Google Benchmark stops one that sleeps.
  double paused_windows = 5;
  /// And a call whose set-up or tear-down grows with its loop after this many, well within the timeout.
  double untimed_windows = 20;
  /// Where no long run is made, this much shows the pace.
  double pilot = 0.005;

  // Slices.

  /// Shorter than a turn on a busy CPU, and thousands of times the clock's own cost.
  double slice = 0.001;
  /// Threads need time to wake and to meet.
  double concurrent_slice = 0.008;
  /// A slice is long enough for a slow first cycle to add no more than this share.
  double first_cycle_share = 0.02;
  /// A launch's median can then spare one that was interrupted.
  int slices_per_launch = 3;
  /// Slices stand in for the long run if they are this close. With its noise, that keeps them within 5%.
  double agreement = 0.03;
  /// A long run that is this close to the slices, or to another, was not disturbed and need not be repeated.
  double confirmation = 0.08;

  // Launches.

  /// Six independent values give a 95% interval whatever their distribution.
  int launches = 6;
  /// What a row's slices may take, since they keep the whole machine waiting.
  double slice_budget = 0.05;
  /// With the long run that makes three values, the fewest that give a useful interval.
  int fewest_launches = 2;
  /// The third outvotes one that was disturbed.
  std::size_t most_long_runs = 3;
  /// Further Repetitions() share these.
  int most_launches = 30;
  /// A start-up or a lazy load that takes this long is not paid again for each worker.
  double fixed_cost = 0.05;
  /// A program is started again, for another address layout, while that takes this share of the suite's time.
  double start_up_share = 0.25;
  /// A bias that two layouts share is at least not one process's accident.
  int fewest_hosts = 2;

  // Counts.

  /// Long enough to show an allocation that comes once in thousands of cycles.
  double count = 0.1;
  /// One more allocation in a thousand cycles must fail the gate, also where a cycle is slow.
  std::uint64_t gate_cycles = 1000;
  double gate_cycles_budget = 1.2;
  /// Counts whose lengths are within this factor are as good as each other.
  std::uint64_t same_length = 3;
  /// Runs that show the range of counts that vary, and the time for them: for a table, and for a verdict.
  std::size_t varying_runs = 9;
  double varying_budget = 0.3;
  double thorough_budget = 4;
  /// heaptrack takes microseconds for an allocation. This many suffice where a count shows that all cycles
  /// are alike, and this many are the most that are worth waiting for.
  std::uint64_t fewest_recorded = 10'000;
  std::uint64_t most_recorded = 2'000'000;
  /// callgrind is some fifty times slower than the machine, and far more so with pauses or threads.
  double simulated = 0.003;
  std::uint64_t most_simulated_cycles = 10'000;
  double simulation_budget = 2;

  /// A few thousand samples tell a function's share to about 1%.
  double sampled = 0.4;
  /// A few dozen show whether callgrind ran the same code as the processor. Of the samples, it may miss this
  /// share.
  double spot_check = 0.01;
  double unseen_share = 0.25;

  // The tail.

  /// A percentile needs this many cycles beyond it, or it says little more than the maximum does.
  double cycles_beyond = 10;
  /// About what timing a cycle adds to it.
  double timed_cycle = 5e-8;
  /// A spell of noise can put any one pass over a budget.
  std::size_t most_tails = 3;

  // Concurrency.

  /// Others did work if they ran for this share of the loop. A thread that has just been started, and is on
  /// its way to sleep, takes less than the least time.
  double concurrent_share = 0.01;
  double least_concurrent = 0.0003;

  // Warnings.

  /// What takes this share of a figure, and is not the scenario's steady work, gets a note.
  double notable_share = 0.1;
  /// An interval whose ends are this factor apart says little by itself.
  double vague_interval = 4;
  /// A loop's own bookkeeping can take a little more than the empty one that we time.
  double empty_loop_factor = 1.4;
  /// Below this, a loop is as short as a few dozen readings of the clock.
  double shortest_loop = 1e-5;

  // The gate.

  /// Halfway between no change and the 5% that must be caught.
  double threshold = 0.025;
  /// The chance that any unchanged row of a suite is called slower.
  double false_alarms = 0.01;
  /// The chance that a row exactly at its threshold passes. At twice the threshold it is far smaller.
  double misses = 0.05;
  /// Slices give a ratio, which needs them only to be about the same work as the long run.
  double near_long_run = 0.15;
  /// But a rise that only the long runs show must stay below this: half of the 10% that is always caught.
  double unexplained = 0.05;
  /// Otherwise the long runs' ratio must be this close to the slices'. That allows for a stall that watches
  /// the clock, and so costs only half as much in long runs that share a CPU.
  double same_ratio = 0.025;
  /// The second is for a first whose address layout was unlucky.
  std::size_t most_interleaved = 2;
  /// Each side runs this often in a launch, so that both meet the same noise.
  int turns = 3;
  /// Close to the threshold no number of launches would do. After this many it is enough to be under it, and
  /// surely under this multiple of it.
  std::size_t patient_launches = 48;
  double surely_under = 1.6;
  double max_time = 15;
  /// Of --total-time, this much is kept for saying why rows failed.
  double explaining_share = 0.15;
  /// More causes than this are not read.
  std::size_t most_profiled = 10;

  // History.

  /// Halfway between no change and a step of 2%.
  double step_threshold = 0.01;
  /// Half a range is followed by its estimate after this long, since no verdict hangs on it.
  double halving_time = 4;

  // Totals that are not exact.

  /// A total that varies may rise by this share at least, and by the candidate's own range up to this one.
  double varying_share = 0.01;
  double most_varying_share = 0.1;
  /// With threads or random sizes, live bytes may also rise by a share of themselves, by a page, and by a
  /// share of all that was allocated, which may be on its way between threads.
  double live_share = 0.5;
  std::uint64_t live_slack = 4096;
  double in_flight_share = 0.01;
  /// Other threads keep step with the loop if they allocate in this share of its cycles. If they do not, they
  /// are taken to follow a timer, and may allocate as on a machine this many times slower, and this many
  /// times more.
  double in_step_share = 0.1;
  std::uint64_t timer_factor = 3;
  std::uint64_t unseen_ticks = 16;

  Allowance allowance(reports::Metric metric) const {
    using enum reports::Metric;
    // Alignment makes the C library take slightly different paths, and free blocks make malloc take others.
    if (metric == instructions) return {0.005, 200, 100};
    if (metric == locked) return {0, 2, 1};
    if (metric == syscalls) return {0, 2};
    // These hold one-off costs, such as a buffer that a library sizes by the machine.
    if (metric == peak_bytes || metric == cold_bytes || metric == reported_peak) return {0.1, 4096};
    return {};
  }
};

}  // namespace percycle::harness
