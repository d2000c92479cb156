// From timed calls to a row's time.
#pragma once

#include <optional>
#include <vector>

#include "analysis/policy.hpp"
#include "model/observations.hpp"

namespace percycle::harness {

/// Whether the slices agree with the newest long run, if there is one.
bool slices_stand_in(const reports::Observations& seen, const Policy& policy);
/// Whether the slices, or an earlier long run, show that the newest one was not disturbed.
bool long_run_is_confirmed(const reports::Observations& seen, const Policy& policy);

struct Timing {
  reports::Method method;
  reports::Estimate real;
  double cpu_ns = 0;
  std::optional<double> long_run_ns = {};
  std::vector<std::vector<double>> samples = {};
  reports::Call typical = {};  // the one nearest to the figure
};

std::optional<Timing> timing_of(const reports::Subject& subject, const Policy& policy);

/// Whether the clocks of a region, and of those inside it, take a notable share of its time.
bool is_too_short_to_time(const reports::Subject& subject, const Policy& policy);

/// Whether the compiler removed even the loop, so that a call measures only the clock.
bool loop_was_removed(const reports::Subject& subject, const Policy& policy);

}  // namespace percycle::harness
