// What Google Benchmark lacks: budgets, baselines, operations per iteration, and a skip that is no error.
// Call these before the loop. They travel as counters, so there is nothing to link, and the same source
// still runs under Google Benchmark alone.
#pragma once

#include <benchmark/benchmark.h>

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

}  // namespace percycle
