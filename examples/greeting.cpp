// An ordinary Google Benchmark suite. The percycle:: lines are optional.
#include <benchmark/benchmark.h>

#include <percycle/scenario.hpp>
#include <string>

static void fresh_string(benchmark::State& state) {
  percycle::baseline(state);
  for (auto _ : state) {
    std::string greeting(40, '.');
    benchmark::DoNotOptimize(greeting.data());
  }
}
BENCHMARK(fresh_string)->Name("greeting/fresh");

static void reused_string(benchmark::State& state) {
  percycle::budget_bytes(state, 0);
  std::string greeting(40, ' ');
  for (auto _ : state) {
    greeting.assign(40, '.');
    benchmark::DoNotOptimize(greeting.data());
  }
}
BENCHMARK(reused_string)->Name("greeting/reused");

BENCHMARK_MAIN();
