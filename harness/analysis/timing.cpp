#include "analysis/timing.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/calls.hpp"
#include "analysis/statistics.hpp"

namespace percycle::harness {
namespace {

using namespace reports;
using Samples = std::vector<std::vector<double>>;

double cpu_ns(const Call& call) { return call.cpu_seconds * 1e9 / static_cast<double>(cycles_in(call)); }

// Workers of one host are not independent, so they count as one launch.
Samples samples_of(const std::vector<Launch>& launches, double (*ns)(const Call&)) {
  std::map<int, std::size_t> places;
  Samples samples;
  for (const Launch& launch : launches) {
    const auto [place, is_new] = places.try_emplace(launch.host, samples.size());
    if (is_new) samples.emplace_back();
    for (const Call& call : launch.calls) samples[place->second].push_back(ns(call));
  }
  return samples;
}

double figure_of(const std::vector<Launch>& launches, double (*ns)(const Call&)) {
  return estimate_over_launches(samples_of(launches, ns)).value;
}

double own_time(const Launch& launch) { return figure_of({launch}, own_ns); }

bool within(double share, double one, double other) {
  return std::max(one, other) <= std::min(one, other) * (1 + share);
}

bool slices_are_within(double share, const Observations& seen) {
  return !seen.slices.empty() &&
         within(share, figure_of(seen.slices, own_ns), own_time(seen.long_runs.back()));
}

// Slices can miss a small rare cost that the long run holds. So the interval is that of the long run, whose
// own error is taken to be as large as any one launch's.
Estimate around_long_run(double figure, double long_run_ns, const Observations& seen) {
  std::vector<double> values{own_time(seen.long_runs.back())};
  for (const std::vector<double>& launch : samples_of(seen.slices, own_ns)) values.push_back(median(launch));
  const double factor = spread_factor(values);
  return {figure, std::min(figure, long_run_ns / factor), std::max(figure, long_run_ns * factor), 0.95,
          values.size()};
}

const Call& nearest(const std::vector<Launch>& launches, double ns) {
  const Call* best = &launches[0].calls[0];
  for (const Launch& launch : launches) {
    for (const Call& call : launch.calls) {
      if (std::abs(real_ns(call) - ns) < std::abs(real_ns(*best) - ns)) best = &call;
    }
  }
  return *best;
}

Timing timing_from(Method method, const std::vector<Launch>& launches) {
  const Samples samples = samples_of(launches, real_ns);
  const Estimate real = estimate_over_launches(samples);
  return {method, real, figure_of(launches, cpu_ns), {}, samples, nearest(launches, real.value)};
}

}  // namespace

bool slices_stand_in(const Observations& seen, const Policy& policy) {
  if (seen.long_runs.empty()) return !seen.slices.empty();
  // A long run that had to wait for a CPU is itself that far off.
  const Call& long_run = seen.long_runs.back().calls[0];
  const double waited = long_run.waiting_seconds / long_run.real_seconds;
  return slices_are_within(std::clamp(waited, policy.agreement, policy.confirmation), seen);
}

bool long_run_is_confirmed(const Observations& seen, const Policy& policy) {
  if (slices_are_within(policy.confirmation, seen)) return true;
  const double newest = own_time(seen.long_runs.back());
  return std::any_of(seen.long_runs.begin(), seen.long_runs.end() - 1, [&](const Launch& earlier) {
    return within(policy.confirmation, own_time(earlier), newest);
  });
}

std::optional<Timing> timing_of(const Subject& subject, const Policy& policy) {
  const Observations& seen = subject.seen;
  if (is_too_short_to_time(subject, policy)) return std::nullopt;
  if (seen.long_runs.empty())
    return seen.slices.empty() ? std::nullopt : std::optional(timing_from(Method::quick, seen.slices));
  if (subject.scenario.fixed_iterations > 0)
    return timing_from(subject.scenario.region ? Method::entries : Method::fixed_iterations, seen.long_runs);

  if (slices_stand_in(seen, policy)) {
    Timing timing = timing_from(Method::slices, seen.slices);
    timing.long_run_ns = own_time(seen.long_runs.back());
    // The long run as it would have been with the slices' own wait for a CPU.
    const double figure = timing.real.value;
    timing.real =
        around_long_run(figure, *timing.long_run_ns * figure / figure_of(seen.slices, own_ns), seen);
    return timing;
  }
  // Too few to outvote an earlier one that was disturbed.
  if (seen.long_runs.size() < policy.most_long_runs && slices_are_within(policy.confirmation, seen)) {
    Timing timing = timing_from(Method::long_runs, {seen.long_runs.back()});
    timing.real = around_long_run(timing.real.value, timing.real.value, seen);
    return timing;
  }
  return timing_from(Method::long_runs, seen.long_runs);
}

bool is_too_short_to_time(const Subject& subject, const Policy& policy) {
  if (!subject.scenario.region || subject.seen.long_runs.size() != 1) return false;
  const Call& call = subject.seen.long_runs[0].calls[0];
  return call.pausing_seconds > policy.notable_share * call.loop_seconds;
}

bool loop_was_removed(const Subject& subject, const Policy& policy) {
  const std::vector<Call>& calls = subject.seen.calibration;
  return !calls.empty() && calls.back().iterations >= policy.most_iterations &&
         calls.back().loop_seconds < policy.slice && !subject.scenario.manual_time;
}

}  // namespace percycle::harness
