// The sizes and the right answers of the large workloads, which the peers share.
#pragma once

#include <chrono>

namespace scenarios {

inline constexpr int threads = 2;

inline constexpr long skynet_leaves = 1'000'000;
inline constexpr long skynet_sum = skynet_leaves * (skynet_leaves - 1) / 2;

inline constexpr long fib30 = 832'040;

inline constexpr int job_batches = 1'000;
inline constexpr int jobs_in_a_batch = 1'000;
inline constexpr long jobs_sum = long{job_batches} * jobs_in_a_batch * (jobs_in_a_batch - 1) / 2;

inline constexpr int timers = 100'000;
/// Scattered over a millisecond, so that the cost is the timers' and not the waiting.
constexpr std::chrono::microseconds timer_wait(int index) {
  return std::chrono::microseconds(index * 7919L % 1000);
}

}  // namespace scenarios
