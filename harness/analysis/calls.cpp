#include "analysis/calls.hpp"

#include <algorithm>
#include <cmath>

#include "percycle/declarations.hpp"

namespace percycle::harness {

using reports::Call;
using reports::Scenario;

std::optional<double> declared(const Call& call, const char* name) {
  const auto counter = call.counters.find(name);
  return counter != call.counters.end() ? std::optional(counter->second) : std::nullopt;
}

std::uint64_t operations_in(const Call& call) {
  const double operations = declared(call, declarations::operations).value_or(1);
  return std::isfinite(operations) && operations >= 1 ? std::llround(operations) : 1;
}

std::uint64_t cycles_in(const Call& call) { return call.iterations * operations_in(call); }

double real_ns(const Call& call) { return call.real_seconds * 1e9 / static_cast<double>(cycles_in(call)); }

double own_ns(const Call& call) {
  return (call.real_seconds - call.waiting_seconds) * 1e9 / static_cast<double>(cycles_in(call));
}

const Call* latest_call(const reports::Observations& seen) {
  if (!seen.long_runs.empty()) return &seen.long_runs.back().calls[0];
  if (!seen.calibration.empty()) return &seen.calibration.back();
  return seen.counts.empty() ? nullptr : &*seen.counts[0].counted;
}

bool can_time_each_cycle(const Scenario& scenario, const Call& call) {
  return call.has_each_cycle && !scenario.manual_time && operations_in(call) == 1;
}

bool others_worked(double their_seconds, const Call& call, const Policy& policy) {
  return their_seconds > std::max(policy.least_concurrent, policy.concurrent_share * call.loop_seconds);
}

bool is_concurrent(const Call& call, const Scenario& scenario, const Policy& policy) {
  return scenario.threads > 1 || call.on_several_threads ||
         others_worked(call.other_threads_seconds + call.other_processes_seconds, call, policy);
}

double unseen_share(const reports::Recording& simulated, const reports::Recording& sampled) {
  std::uint64_t all = 0;
  std::uint64_t unseen = 0;
  for (const reports::Stack& stack : sampled.stacks) all += stack.samples;
  for (const reports::Hit& hit : sampled.hits)
    unseen += simulated.executed.contains(hit.address) ? 0 : hit.weight;
  // One sample may have fallen just outside the loop.
  return unseen > 1 ? reports::per_cycle(unseen, all) : 0;
}

double covered_seconds(const Call& call, const Scenario& scenario, double usual_set_up,
                       const Policy& policy) {
  // From 1.9 on, the library adds up its threads' real time.
  const double timed = scenario.manual_time
                           ? call.real_seconds
                           : std::min(call.real_seconds - call.waiting_seconds, call.loop_seconds);
  // Twice the usual, because a long set-up's own noise is no growth.
  const double grown = call.set_up_seconds - 2 * usual_set_up;
  return std::max({call.loop_seconds / policy.paused_windows, grown / policy.untimed_windows, timed});
}

double Pace::seconds_per_iteration() const {
  const double seconds = is_known() ? gain_seconds / (iterations - first_iterations)
                                    : (first_seconds + gain_seconds) / iterations;
  return std::max(seconds, 1e-18);
}

double Pace::first_cycle_excess() const {
  return std::max(first_seconds - first_iterations * seconds_per_iteration(), 0.0);
}

double Pace::wall_seconds(double length) const {
  return set_up_seconds + wall_factor * (first_cycle_excess() + length * seconds_per_iteration());
}

Pace pace_of(std::span<const Call> calls, const Scenario& scenario, const Policy& policy) {
  const double set_up = std::min(calls[0].set_up_seconds, calls[1].set_up_seconds);
  const auto covered = [&](const Call& call) { return covered_seconds(call, scenario, set_up, policy); };
  // The very first call also pays for whatever a process does once.
  const Call& first = covered(calls[0]) <= covered(calls[1]) ? calls[0] : calls[1];
  const Call& last = calls.back();
  return {.set_up_seconds = set_up,
          .first_seconds = covered(first),
          .first_iterations = static_cast<double>(first.iterations) / scenario.threads,
          .iterations = static_cast<double>(last.iterations) / scenario.threads,
          .gain_seconds = covered(last) - covered(first),
          .wall_factor = (last.wall_seconds() - set_up) / std::max(covered(last), 1e-18)};
}

}  // namespace percycle::harness
