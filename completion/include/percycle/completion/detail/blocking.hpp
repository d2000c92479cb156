// How a thread waits: a short look, then sleep.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "percycle/completion/detail/threads.hpp"
#include "percycle/completion/detail/time.hpp"
#include "percycle/completion/errors.hpp"
#include "percycle/completion/job.hpp"

namespace percycle::detail {

/// Looks before its thread sleeps, first by spinning and then by yielding, and does each only while it pays.
/// Each miss in a row doubles the number of waits that skip it, so a thread that is mostly idle, or shares
/// its CPU with the one that it waits for, wastes almost nothing.
class poller {
 public:
  /// A worker looks for as long as it takes to wake a thread. With less, a caller who once slept for a result
  /// would find the worker asleep, and the two would go on waking each other for every job.
  static constexpr std::chrono::microseconds wake_time{60};
  /// Enough for another thread on this CPU to run a small job.
  static constexpr std::chrono::microseconds switch_time{8};

  template <class Condition>
  bool poll(Condition holds, std::chrono::microseconds limit) {
    return spinning_.tries([&] { return spin_until(holds); }) ||
           yielding_.tries([&] { return yield_until(holds, limit); });
  }

 private:
  struct habit {
    template <class Look>
    bool tries(Look look) {
      if (skips > 0) return --skips, false;
      constexpr unsigned most_skips = 63;
      const bool paid = look();
      skips = paid ? 0 : next_skips;
      next_skips = paid ? 0 : std::min(2 * next_skips + 1, most_skips);
      return paid;
    }
    unsigned skips = 0;
    unsigned next_skips = 0;
  };

  habit spinning_;
  habit yielding_;
};

/// Puts one thread to sleep until it is woken, once. The sleeper may destroy it as soon as it has been woken.
class sleeper {
 public:
  void wake() noexcept {
    const std::lock_guard lock(mutex_);
    woken_ = true;
    condition_.notify_one();
  }

  /// Whether it has been woken.
  bool sleep_until(clock::time_point deadline) noexcept {
    std::unique_lock lock(mutex_);
    const auto woken = [this] { return woken_; };
    if (deadline != never) return condition_.wait_until(lock, deadline, woken);
    condition_.wait(lock, woken);
    return true;
  }

 private:
  std::mutex mutex_;
  std::condition_variable condition_;
  bool woken_ = false;
};

/// A thread of a pool, as the job that blocks on it sees it.
class pool_worker {
 public:
  /// Runs the job now, if the current one has just queued it and nobody has taken it.
  virtual void run_if_queued(const job& wanted) noexcept = 0;
  /// Sleeps, and sees to it that the pool goes on meanwhile.
  virtual void sleep_until(sleeper& bed, clock::time_point deadline) noexcept = 0;

 protected:
  ~pool_worker() = default;
};

namespace process {
PERCYCLE_EXPORT inline constinit thread_local poller blocking_poller;
}

/// Does what may spare the thread its sleep, and says whether it did. `producer` is the job that would
/// complete the wait, if that is known and the wait has no limit.
template <class Condition>
bool ends_without_sleep(Condition is_done, const job* producer = nullptr) {
  run_put_off();
  if (producer != nullptr && current_worker() != nullptr) current_worker()->run_if_queued(*producer);
  if (is_done()) return true;
  if (process::this_thread.is_timer_thread) misuse(errc::blocked_timer_thread);
  return process::blocking_poller.poll(is_done, poller::switch_time);
}

inline void block(sleeper& bed, clock::time_point deadline) noexcept {
  if (current_worker() != nullptr) return current_worker()->sleep_until(bed, deadline);
  bed.sleep_until(deadline);
}

}  // namespace percycle::detail
