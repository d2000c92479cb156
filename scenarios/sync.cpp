// What does synchronisation itself cost? sync/atomic_increment is the yardstick for the other scenarios.
#include <atomic>
#include <cstdint>
#include <mutex>

#include "cycles.hpp"

namespace {

alignas(64) std::atomic<std::uint64_t> counter;
alignas(64) std::mutex mutex;
std::uint64_t guarded;

/// `increment` returns the count from before, which must grow whatever other threads do.
template <class Increment>
void count_up(benchmark::State& state, Increment increment) {
  std::uint64_t last = increment();
  scenarios::measure_zero_bytes(state, [&](int) {
    const std::uint64_t now = increment();
    return std::exchange(last, now) < now;
  });
}

void atomic_increment(benchmark::State& state) {
  if (state.threads() == 1) percycle::baseline(state);
  count_up(state, [] { return counter.fetch_add(1); });
}

void atomic_increment_x2(benchmark::State& state) {
  count_up(state, [] {
    counter.fetch_add(1);
    return counter.fetch_add(1);
  });
}

void cas(benchmark::State& state) {
  count_up(state, [] {
    std::uint64_t seen = counter.load(std::memory_order_relaxed);
    while (!counter.compare_exchange_weak(seen, seen + 1)) {
    }
    return seen;
  });
}

void locked_increment(benchmark::State& state) {
  count_up(state, [] {
    const std::lock_guard lock(mutex);
    return guarded++;
  });
}

BENCHMARK(atomic_increment)->Name("sync/atomic_increment");
BENCHMARK(atomic_increment_x2)->Name("sync/atomic_increment_x2");
BENCHMARK(cas)->Name("sync/cas");
BENCHMARK(locked_increment)->Name("sync/mutex");
BENCHMARK(atomic_increment)->Name("sync/atomic_increment")->Threads(2);
BENCHMARK(atomic_increment_x2)->Name("sync/atomic_increment_x2")->Threads(2);
BENCHMARK(cas)->Name("sync/cas")->Threads(2);
BENCHMARK(locked_increment)->Name("sync/mutex")->Threads(2);

}  // namespace
