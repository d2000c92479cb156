// What one call shows, and what a series of ever longer ones does.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "analysis/policy.hpp"
#include "model/observations.hpp"

namespace percycle::harness {

/// What the scenario said through scenario.hpp, if it did.
std::optional<double> declared(const reports::Call& call, const char* name);

/// Cycles in one iteration of the loop.
std::uint64_t operations_in(const reports::Call& call);
std::uint64_t cycles_in(const reports::Call& call);

double real_ns(const reports::Call& call);
/// Without the wait for a CPU, which is the neighbours' cost and not the scenario's.
double own_ns(const reports::Call& call);

/// The latest call that shows the scenario's declarations and its pace. Null before any.
const reports::Call* latest_call(const reports::Observations& seen);
/// Whether it loops over each_cycle, and the time between two iterations is that of one cycle.
bool can_time_each_cycle(const reports::Scenario& scenario, const reports::Call& call);

bool others_worked(double their_seconds, const reports::Call& call, const Policy& policy);
bool is_concurrent(const reports::Call& call, const reports::Scenario& scenario, const Policy& policy);

/// The share of a call's samples that fell on instructions which callgrind never ran.
double unseen_share(const reports::Recording& simulated, const reports::Recording& sampled);

/// How much of a window the call has used up. That is its timed seconds, unless far more of it is not timed.
double covered_seconds(const reports::Call& call, const reports::Scenario& scenario, double usual_set_up,
                       const Policy& policy);

/// A call's length as a line: its first iteration, and the same amount for each further one. Iterations are
/// those of one thread.
struct Pace {
  double set_up_seconds = 0;
  double first_seconds = 0;
  double first_iterations = 1;  // more with KeepRunningBatch
  double iterations = 1;        // of the last call
  double gain_seconds = 0;      // the last call, beyond its first iteration
  double wall_factor = 1;       // wall time for each covered second

  /// False while the further iterations are lost in the first one's noise.
  bool is_known() const { return iterations > first_iterations && gain_seconds > first_seconds / 10; }
  double seconds_per_iteration() const;
  /// By how much the first iteration is slower than the others.
  double first_cycle_excess() const;
  double wall_seconds(double length) const;
};

/// From two calls or more, the first two being the shortest.
Pace pace_of(std::span<const reports::Call> calls, const reports::Scenario& scenario, const Policy& policy);

}  // namespace percycle::harness
