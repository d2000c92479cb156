// What do a million tasks cost on two threads, or a hundred thousand timers on one loop?
#include "workloads.hpp"

#include <array>
#include <numeric>
#include <vector>

#include "cycles.hpp"
#include "percycle/completion.hpp"
#include "pools.hpp"

namespace {

using percycle::task;
using percycle::thread_pool;

template <class Cycle>
void measure_on_pool(benchmark::State& state, Cycle cycle) {
  thread_pool pool(scenarios::threads);
  scenarios::warm_up(pool, scenarios::threads, 4 * std::size_t{scenarios::jobs_in_a_batch});
  scenarios::measure_zero_bytes(state, [&](int) { return cycle(pool); });
}

task<long> sum_of(thread_pool& pool, long first, long count) {
  co_await percycle::switch_to(pool);
  if (count == 1) co_return first;
  std::array<task<long>, 10> children;
  for (long i = 0; i < 10; ++i) children[i] = sum_of(pool, first + i * (count / 10), count / 10);
  const auto sums = co_await percycle::when_all(children);
  co_return std::accumulate(sums.begin(), sums.end(), 0L);
}

void skynet(benchmark::State& state) {
  measure_on_pool(state, [](thread_pool& pool) {
    return sum_of(pool, 0, scenarios::skynet_leaves).get() == scenarios::skynet_sum;
  });
}

task<long> fib(thread_pool& pool, int n, bool fork) {
  if (fork) co_await percycle::switch_to(pool);
  if (n < 2) co_return n;
  auto forked = fib(pool, n - 1, true);
  auto called = fib(pool, n - 2, false);
  const auto [a, b] = co_await percycle::when_all(std::move(forked), std::move(called));
  co_return a + b;
}

void fib30(benchmark::State& state) {
  measure_on_pool(state, [](thread_pool& pool) { return fib(pool, 30, true).get() == scenarios::fib30; });
}

// A thread outside the pool sends each batch, and waits for it.
void jobs(benchmark::State& state) {
  std::vector<percycle::future<int>> batch;
  batch.reserve(scenarios::jobs_in_a_batch);
  measure_on_pool(state, [&](thread_pool& pool) {
    long sum = 0;
    for (int round = 0; round < scenarios::job_batches; ++round) {
      for (int i = 0; i < scenarios::jobs_in_a_batch; ++i) {
        batch.push_back(percycle::supply_async([i] { return i; }, pool));
      }
      for (const auto& each : batch) sum += each.get();
      batch.clear();
    }
    return sum == scenarios::jobs_sum;
  });
}

void timers(benchmark::State& state) {
  percycle::run_loop loop;
  const auto cycle = [&](int) {
    int fired = 0;
    for (int i = 0; i < scenarios::timers; ++i) {
      percycle::delay(loop, scenarios::timer_wait(i)).on_complete([&](auto how) {
        fired += how.has_value();
      });
    }
    while (loop.pending_timers() > 0) loop.tick();
    return fired == scenarios::timers;
  };
  cycle(0);  // grows the pool
  scenarios::measure_zero_bytes(state, cycle);
}

BENCHMARK(skynet)->Name("skynet/pooled");
BENCHMARK(fib30)->Name("fib30/pooled");
BENCHMARK(jobs)->Name("jobs/future");
BENCHMARK(timers)->Name("timers/pooled");

}  // namespace
