// What the scenarios share: the measuring loop, and a second thread to hand work to.
#pragma once

#include <benchmark/benchmark.h>

#include <atomic>
#include <functional>
#include <thread>
#include <utility>

#include "percycle/scenario.hpp"

namespace scenarios {

/// Makes the optimiser assume that the objects, and all they point to, are read and changed here.
template <class... T>
[[gnu::always_inline]] inline void escape(T&... objects) {
  (benchmark::DoNotOptimize(&objects), ...);
}

/// For the scenarios that also get percentiles.
using with_tail = percycle::each_cycle;

/// Measures `cycle(n)`, which gets a new number each time and says whether it read the right result.
template <class Loop = benchmark::State&, class Cycle>
[[gnu::always_inline]] inline void measure(benchmark::State& state, Cycle cycle) {
  int n = 0;
  for ([[maybe_unused]] auto iteration : static_cast<Loop>(state)) {
    n = (n + 1) & 0xffff;
    if (!cycle(n)) [[unlikely]] {
      state.SkipWithError("a cycle read the wrong result");
      break;
    }
  }
}

template <class Loop = benchmark::State&, class Cycle>
[[gnu::always_inline]] inline void measure_baseline(benchmark::State& state, Cycle cycle) {
  percycle::baseline(state);
  measure<Loop>(state, std::move(cycle));
}

template <class Loop = benchmark::State&, class Cycle>
[[gnu::always_inline]] inline void measure_zero_bytes(benchmark::State& state, Cycle cycle) {
  percycle::budget_bytes(state, 0);
  measure<Loop>(state, std::move(cycle));
}

/// Polls, and yields between bursts so that it also works on one CPU.
template <class Condition>
void await(Condition holds) {
  for (int look = 1; !holds(); ++look) {
    if (look % 256 == 0) std::this_thread::yield();
  }
}

/// A thread that calls `work(message)` for each message, one at a time.
template <class Message>
class partner {
 public:
  explicit partner(
      std::function<void(Message&)> work, void (*prepare)() = [] {})
      : thread_([this, work = std::move(work), prepare](const std::stop_token& stop) {
          prepare();
          full_.store(false, std::memory_order_release);
          for (;;) {
            await([&] { return full_.load(std::memory_order_acquire) || stop.stop_requested(); });
            if (!full_.load(std::memory_order_acquire)) return;
            work(message_);
            full_.store(false, std::memory_order_release);
          }
        }) {
    finish();
  }

  void send(Message message) {
    finish();
    message_ = std::move(message);
    full_.store(true, std::memory_order_release);
  }

  void finish() {
    await([this] { return !full_.load(std::memory_order_acquire); });
  }

 private:
  alignas(64) std::atomic<bool> full_ = true;  // until the thread has started
  Message message_{};
  alignas(64) std::jthread thread_;
};

}  // namespace scenarios
