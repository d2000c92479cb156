// The same workloads for oneTBB. The calling thread is one of its two.
#include <tbb/global_control.h>
#include <tbb/parallel_invoke.h>
#include <tbb/task_group.h>

#include <array>
#include <numeric>

#include "../cycles.hpp"
#include "../workloads.hpp"

namespace {

template <class Cycle>
void measure_on_pool(benchmark::State& state, Cycle cycle) {
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, scenarios::threads);
  scenarios::measure(state, [&](int) { return cycle(); });
}

long sum_of(long first, long count) {
  if (count == 1) return first;
  std::array<long, 10> sums{};
  tbb::task_group children;
  for (long i = 0; i < 10; ++i) {
    children.run([&sums, i, first, count] { sums[i] = sum_of(first + i * (count / 10), count / 10); });
  }
  children.wait();
  return std::accumulate(sums.begin(), sums.end(), 0L);
}

void skynet(benchmark::State& state) {
  measure_on_pool(state, [] { return sum_of(0, scenarios::skynet_leaves) == scenarios::skynet_sum; });
}

long fib(int n) {
  if (n < 2) return n;
  long a = 0;
  long b = 0;
  tbb::parallel_invoke([&] { a = fib(n - 1); }, [&] { b = fib(n - 2); });
  return a + b;
}

void fib30(benchmark::State& state) {
  measure_on_pool(state, [] { return fib(30) == scenarios::fib30; });
}

void jobs(benchmark::State& state) {
  measure_on_pool(state, [] {
    long sum = 0;
    std::array<int, scenarios::jobs_in_a_batch> results{};
    tbb::task_group batch;
    for (int round = 0; round < scenarios::job_batches; ++round) {
      for (int i = 0; i < scenarios::jobs_in_a_batch; ++i) batch.run([&results, i] { results[i] = i; });
      batch.wait();
      sum = std::accumulate(results.begin(), results.end(), sum);
    }
    return sum == scenarios::jobs_sum;
  });
}

BENCHMARK(skynet)->Name("skynet/onetbb");
BENCHMARK(fib30)->Name("fib30/onetbb");
BENCHMARK(jobs)->Name("jobs/onetbb");

}  // namespace
