// Suites whose fixed costs differ, for harness_speed.py. Its one argument picks the cost, if any:
//   main    main takes 0.3 s
//   load    the rows share data that takes 1.5 s to load on first use
//   set_up  each call of a row's function begins with 0.1 s of work
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <string>
#include <vector>

namespace {

using namespace std::chrono_literals;

std::string cost;

void work_for(std::chrono::milliseconds time, const char* if_chosen) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (cost == if_chosen && std::chrono::steady_clock::now() < end) {
  }
}

const std::vector<unsigned>& numbers() {
  static const std::vector<unsigned> loaded = [] {
    work_for(1500ms, "load");
    std::vector<unsigned> sorted(1U << 16U);
    std::iota(sorted.begin(), sorted.end(), 0);
    return sorted;
  }();
  return loaded;
}

void search(benchmark::State& state) {
  const auto first = numbers().begin();
  work_for(100ms, "set_up");
  unsigned key = 0;
  for ([[maybe_unused]] auto iteration : state) {
    key = key * 1664525 + 1013904223;
    benchmark::DoNotOptimize(std::lower_bound(first, first + state.range(0), (key >> 8U) % state.range(0)));
  }
}

void join(benchmark::State& state) {
  const auto first = numbers().begin();
  work_for(100ms, "set_up");
  for ([[maybe_unused]] auto iteration : state) {
    std::string text;
    std::for_each(first, first + state.range(0), [&](unsigned number) { text += std::to_string(number); });
    benchmark::DoNotOptimize(text.data());
  }
}

BENCHMARK(search)->RangeMultiplier(4)->Range(256, 65536);
BENCHMARK(join)->RangeMultiplier(4)->Range(16, 4096);

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  cost = argc > 1 ? argv[1] : "";
  work_for(300ms, "main");
  benchmark::RunSpecifiedBenchmarks();
}
