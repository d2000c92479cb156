// What the gate is tried on. gate_trials.py builds it by hand, with no alignment flags, in these variants:
//   STEPS=21     5% more work than the usual 20
//   PADDING=n    n bytes of unrelated code in front
//   RING_KIB=n   the same instructions over more memory
//   BLOCK=65     one byte more
#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

#ifndef STEPS
#define STEPS 20
#endif
#ifndef PADDING
#define PADDING 0
#endif
#ifndef RING_KIB
#define RING_KIB 512
#endif
#ifndef BLOCK
#define BLOCK 64
#endif

void unrelated() { asm(".fill %c0, 1, 0" : : "i"(PADDING)); }

namespace {

void few_ns(benchmark::State& state) {
  unsigned value = 1;
  for (auto _ : state) {
#pragma GCC unroll 32
    for (int step = 0; step < STEPS; ++step) {
      value = std::rotl(value, 5);
      asm volatile("" : "+r"(value));
    }
  }
}

// Bound by instruction fetch, so its speed depends on where it lies.
void tight_loop(benchmark::State& state) {
  std::array<int, STEPS> numbers{};
  for (auto _ : state) {
    benchmark::DoNotOptimize(numbers);
    int sum = 0;
    for (const int number : numbers) {
      sum += number;
      asm volatile("" : "+r"(sum));
    }
  }
}

void allocating(benchmark::State& state) {
  std::array<void*, 4> blocks{};
  for (auto _ : state) {
    for (int step = 0; step < STEPS; ++step) {
      blocks = {std::malloc(BLOCK), std::malloc(24), std::malloc(300), std::malloc(2000)};
      benchmark::DoNotOptimize(blocks);
      for (void* block : blocks) std::free(block);
    }
  }
}

void cache_bound(benchmark::State& state) {
  static const std::vector<unsigned> ring = [] {
    std::vector<unsigned> order(std::size_t{RING_KIB} * 1024 / sizeof(unsigned));
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::minstd_rand(1));
    std::vector<unsigned> next(order.size());
    for (std::size_t i = 0; i < order.size(); ++i) next[order[i]] = order[(i + 1) % order.size()];
    return next;
  }();
  static unsigned position = 0;
  for (auto _ : state) {
    for (int step = 0; step < STEPS; ++step) position = ring[position];
    benchmark::DoNotOptimize(position);
  }
}

void two_threads(benchmark::State& state) {
  static std::atomic<int> shared;
  for (auto _ : state) {
    for (int step = 0; step < STEPS; ++step) ++shared;
  }
}

BENCHMARK(few_ns);
BENCHMARK(tight_loop);
BENCHMARK(allocating);
BENCHMARK(cache_bound);
BENCHMARK(two_threads)->Threads(2);

}  // namespace
