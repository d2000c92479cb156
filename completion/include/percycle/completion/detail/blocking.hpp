// How a thread waits: a short look, then sleep.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "percycle/completion/detail/process.hpp"

namespace percycle::detail {

using clock = std::chrono::steady_clock;

/// Saturates, so that `hours::max()` means never instead of long ago.
template <class Rep, class Period>
clock::time_point deadline_after(std::chrono::duration<Rep, Period> wait) {
  constexpr std::chrono::duration<double> century = std::chrono::years(100);
  if (std::chrono::duration<double>(wait) >= century) return clock::time_point::max();
  if (wait <= wait.zero()) return clock::now();
  return clock::now() + std::chrono::ceil<clock::duration>(wait);
}

/// Looks for a few microseconds at most, which is less than going to sleep and being woken would cost.
template <class Condition>
bool soon(Condition holds) {
  for (int look = 0; look < 128; ++look) {
    if (holds()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
  }
  return false;
}

/// A thread pool, as its own workers see it.
class blocking_observer {
 public:
  virtual void worker_blocks() noexcept = 0;
  virtual void worker_resumes() noexcept = 0;

 protected:
  ~blocking_observer() = default;
};

namespace process {
PERCYCLE_EXPORT inline constinit thread_local blocking_observer* employer = nullptr;
}

/// Puts one thread to sleep, once. The sleeper may destroy it as soon as it has been woken.
class sleeper {
 public:
  void wake() noexcept {
    const std::lock_guard lock(mutex_);
    woken_ = true;
    condition_.notify_one();
  }

  void sleep_until(clock::time_point deadline) noexcept {
    blocking_observer* const employer = process::employer;
    if (employer != nullptr) employer->worker_blocks();
    {
      std::unique_lock lock(mutex_);
      const auto woken = [this] { return woken_; };
      if (deadline == clock::time_point::max()) {
        condition_.wait(lock, woken);
      } else {
        condition_.wait_until(lock, deadline, woken);
      }
    }
    if (employer != nullptr) employer->worker_resumes();
  }

 private:
  std::mutex mutex_;
  std::condition_variable condition_;
  bool woken_ = false;
};

}  // namespace percycle::detail
