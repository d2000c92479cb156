// What the library asks of the system's threads. The model tests put a checked twin of this header on the
// include path.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "percycle/completion/detail/process.hpp"

namespace percycle::detail {

using mutex = std::mutex;
using condition = std::condition_variable;

template <class Body>
void start_thread(Body body) {
  std::thread(std::move(body)).detach();
}

class pool_worker;

namespace process {
PERCYCLE_EXPORT inline constinit thread_local pool_worker* worker = nullptr;
}
inline pool_worker*& current_worker() noexcept { return process::worker; }

inline void pause() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Waits for the holder of a lock, who may have lost its CPU, even to this thread.
inline void back_off(int attempt) noexcept {
  if (attempt < 64) return pause();
  if (attempt < 128) return std::this_thread::yield();
  std::this_thread::sleep_for(std::chrono::microseconds(50));
}

/// Looks for a few microseconds at most, which is less than going to sleep and being woken would cost.
template <class Condition>
bool spin_until(Condition holds) {
  for (int look = 0; look < 128; ++look) {
    if (holds()) return true;
    pause();
  }
  return false;
}

/// Looks, and lets others have the CPU meanwhile. To succeed after the limit is to fail: the CPU went to a
/// stranger, from whom a sleeper would have got it back sooner.
template <class Condition>
bool yield_until(Condition holds, std::chrono::microseconds limit) {
  const auto end = std::chrono::steady_clock::now() + limit;
  for (;;) {
    std::this_thread::yield();
    if (std::chrono::steady_clock::now() >= end) return false;
    if (holds()) return true;
  }
}

}  // namespace percycle::detail
