// What does it cost to go through a thread pool?
#include <sched.h>

#include "cycles.hpp"
#include "percycle/completion/future.hpp"
#include "pools.hpp"

namespace {

using percycle::future;

template <class Cycle>
void measure_on_one_worker(benchmark::State& state, Cycle cycle) {
  percycle::thread_pool pool(1);
  scenarios::warm_up(pool, 1, 32);
  cycle(pool, 0);  // may start a spare thread
  scenarios::measure_zero_bytes(state, [&](int n) { return cycle(pool, n); });
}

void hop(benchmark::State& state) {
  measure_on_one_worker(
      state, [](auto& pool, int n) { return percycle::supply_async([n] { return n; }, pool).get() == n; });
}

// The worker inherits this thread's one CPU.
void hop_on_one_cpu(benchmark::State& state) {
  cpu_set_t before{};
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  if (sched_getaffinity(0, sizeof(before), &before) != 0 || sched_setaffinity(0, sizeof(one), &one) != 0) {
    return state.SkipWithError("the thread cannot be kept on one CPU");
  }
  hop(state);
  sched_setaffinity(0, sizeof(before), &before);
}

void async_chain(benchmark::State& state) {
  measure_on_one_worker(state, [](auto& pool, int n) {
    future<int> head;
    future<int> tail = head;
    for (int step = 0; step < 10; ++step) tail = tail.then([](int value) { return value + 1; }, pool);
    head.complete(n);
    return tail.get() == n + 10;
  });
}

// The only worker blocks on what a later job completes, so a spare must take its place.
void blocked_worker(benchmark::State& state) {
  measure_on_one_worker(state, [](auto& pool, int n) {
    const future<int> later;
    const auto blocked = percycle::supply_async([later] { return later.get(); }, pool);
    percycle::supply_async([later, n] { later.complete(n); }, pool);
    return blocked.get() == n;
  });
}

BENCHMARK(hop)->Name("pool_hop/future");
BENCHMARK(hop_on_one_cpu)->Name("pool_hop_one_cpu/future");
BENCHMARK(async_chain)->Name("async_chain10/future");
BENCHMARK(blocked_worker)->Name("blocked_worker/future");

}  // namespace
