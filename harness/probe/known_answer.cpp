// What 'harness doctor' measures: one allocation of 48 bytes a cycle.
#include <benchmark/benchmark.h>

#include <cstdlib>

static void known_answer(benchmark::State& state) {
  while (state.KeepRunning()) {
    void* block = std::malloc(48);
    benchmark::DoNotOptimize(block);
    std::free(block);
  }
}
BENCHMARK(known_answer);
