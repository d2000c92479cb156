// What Google Benchmark lacks: budgets, baselines, operations per iteration, percentiles, and a skip that is
// no error. Declare them before the loop. They travel as counters, so there is nothing to link, and the same
// source still runs under Google Benchmark alone.
#pragma once

#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <chrono>
#include <cmath>
#include <string>

#include "percycle/declarations.hpp"

namespace percycle {

namespace detail {
inline void declare(benchmark::State& state, const char* key, double value) {
  // Google Benchmark adds up the threads' counters.
  if (state.thread_index() == 0) state.counters[key] = value;
}
}  // namespace detail

/// The run fails if a cycle requests more than this many bytes on average.
inline void budget_bytes(benchmark::State& state, double per_cycle) {
  detail::declare(state, declarations::budget_bytes, per_cycle);
}

/// The run fails if a cycle makes more than this many allocations on average.
inline void budget_allocations(benchmark::State& state, double per_cycle) {
  detail::declare(state, declarations::budget_allocations, per_cycle);
}

/// The run fails if the loop ever holds more than this many bytes beyond those that it began with.
inline void budget_peak_bytes(benchmark::State& state, double bytes) {
  detail::declare(state, declarations::budget_peak_bytes, bytes);
}

/// The run fails if this percentile of the cycles takes longer. 100 is the maximum. It needs `each_cycle`.
inline void budget_percentile(benchmark::State& state, double percent,
                              std::chrono::duration<double, std::nano> limit) {
  const std::string parts = std::to_string(std::llround(percent * declarations::percentile_parts));
  detail::declare(state, (declarations::budget_percentile + parts).c_str(), limit.count());
}

/// The other scenarios of the group (the name up to its first '/') are shown as ratios to this one.
inline void baseline(benchmark::State& state) { detail::declare(state, declarations::baseline, 1); }

/// One iteration of the loop performs this many cycles.
inline void operations(benchmark::State& state, int per_iteration) {
  detail::declare(state, declarations::operations, per_iteration);
}

/// The gate lets this scenario slow down by this many percent.
inline void threshold(benchmark::State& state, double percent) {
  detail::declare(state, declarations::threshold, percent);
}

/// Reports the scenario as skipped, where SkipWithError would report it as failed. Return afterwards.
inline void skip(benchmark::State& state, const std::string& reason) {
  // NOLINTNEXTLINE(readability-redundant-string-cstr): 1.7 takes only a C string
  state.SkipWithError((declarations::skip_prefix + reason).c_str());
}

/// `for (auto _ : percycle::each_cycle(state))` also gets percentiles, from a pass of their own. In every
/// other pass its iterations are one batch, and the loop is the same count-down as that over `state`.
class each_cycle {
 public:
  struct BENCHMARK_UNUSED cycle{};

  class iterator {
   public:
    BENCHMARK_ALWAYS_INLINE explicit iterator(each_cycle* loop) : loop_(loop) {}
    BENCHMARK_ALWAYS_INLINE cycle operator*() const { return {}; }
    BENCHMARK_ALWAYS_INLINE iterator& operator++() {
      --left_;
      return *this;
    }
    BENCHMARK_ALWAYS_INLINE bool operator!=(const iterator& /*end*/) {
      return BENCHMARK_BUILTIN_EXPECT(left_ != 0, true) || (left_ = loop_->next_batch()) != 0;
    }

   private:
    each_cycle* loop_;
    benchmark::IterationCount left_ = 0;
  };

  explicit each_cycle(benchmark::State& state) : state_(state) {
    static void* const from_harness = dlsym(RTLD_DEFAULT, declarations::cycle_timer_symbol);
    if (from_harness != nullptr) timer_ = reinterpret_cast<declarations::cycle_timer (*)()>(from_harness)();
  }

  BENCHMARK_ALWAYS_INLINE iterator begin() { return iterator(this); }
  BENCHMARK_ALWAYS_INLINE iterator end() { return iterator(this); }

 private:
  /// 0 at the end.
  __attribute__((noinline)) benchmark::IterationCount next_batch() {
    if (timer_.next_cycle == nullptr)
      return state_.KeepRunningBatch(state_.max_iterations) ? state_.max_iterations : 0;
    // The first call starts the library's clocks and the last stops them, and neither is part of a cycle.
    if (done_ == 0 && !state_.KeepRunningBatch(state_.max_iterations)) return 0;
    timer_.next_cycle(timer_.loop);
    return done_++ < state_.max_iterations || state_.KeepRunning() ? 1 : 0;
  }

  benchmark::State& state_;
  declarations::cycle_timer timer_ = {nullptr, nullptr};
  benchmark::IterationCount done_ = 0;
};

}  // namespace percycle
