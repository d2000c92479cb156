// An executor with timers, which the application ticks. The shared timer thread runs one too.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "percycle/completion/detail/blocking.hpp"
#include "percycle/completion/detail/stop_token.hpp"
#include "percycle/completion/executor.hpp"
#include "percycle/completion/memory.hpp"

namespace percycle {

/// One thread at a time calls `tick` or `run`; any thread may call the rest.
class run_loop {
 public:
  using clock = detail::clock;
  class timer;

 private:
  using timer_map = std::multimap<clock::time_point, timer*, std::less<>,
                                  pool_allocator<std::pair<const clock::time_point, timer*>>>;

 public:
  /// A job with a deadline. Timers with equal deadlines run in the order in which they were scheduled.
  class timer : public job {
   public:
    clock::time_point deadline;

    /// False if the timer is not waiting, in which case it has run or is about to. The loop may be gone, or
    /// going on another thread.
    bool cancel() noexcept {
      run_loop* const loop = claim();
      if (loop != nullptr) loop->withdraw(*this);
      return loop != nullptr;
    }

   private:
    friend run_loop;

    // The loop and a canceler race for this. Relaxed: the loop's lock orders what follows.
    run_loop* claim() noexcept { return loop_.exchange(nullptr, std::memory_order_relaxed); }

    std::atomic<run_loop*> loop_ = nullptr;
    std::optional<timer_map::iterator> place_;
  };

  run_loop() = default;
  run_loop(const run_loop&) = delete;

  /// Refuses the jobs and timers that are left.
  ~run_loop() {
    while (drain(take_jobs(), &job::refuse) + drain(take_timers(clock::time_point::max()), &job::refuse) >
           0) {
    }
    std::unique_lock lock(mutex_);
    wakeup_.wait(lock, [this] { return late_cancelers_ == 0; });
  }

  /// Queues the job for the next tick.
  void execute(job& work) noexcept {
    if (try_push(work)) return;
    // Under the lock, so that the loop cannot run the job and be destroyed before this thread is done with
    // it.
    const std::lock_guard lock(mutex_);
    mark_awake();
    try_push(work);
    wakeup_.notify_one();
  }

  void schedule(timer& added) noexcept {
    const std::lock_guard lock(mutex_);
    added.loop_.store(this, std::memory_order_relaxed);
    insert(added);
  }

  /// Makes a timer due now, whether it has been scheduled yet or not.
  void expedite(timer& hurried) noexcept {
    const std::lock_guard lock(mutex_);
    hurried.deadline = clock::time_point::min();
    if (remove(hurried)) insert(hurried);
  }

  std::size_t pending_timers() const noexcept { return timer_count_.load(std::memory_order_relaxed); }

  /// Runs the queued jobs in order, then the timers that are due, and returns how many. Whatever they add
  /// waits for the next tick.
  std::size_t tick(clock::time_point now) noexcept {
    job* const due = take_timers(now);
    const std::size_t jobs = drain(take_jobs(), &job::run);
    return jobs + drain(due, &job::run);
  }
  std::size_t tick() noexcept {
    return pending_timers() == 0 ? drain(take_jobs(), &job::run) : tick(clock::now());
  }

  /// Ticks until stop is requested, and sleeps while there is nothing to do.
  void run(const std::stop_token& stop = {}) noexcept {
    const std::stop_callback on_stop(stop, [this] {
      const std::lock_guard lock(mutex_);
      wakeup_.notify_one();
    });
    while (!stop.stop_requested()) {
      tick();
      if (!detail::soon([this] { return inbox_.load(std::memory_order_relaxed) != 0; })) sleep(stop);
    }
  }

 private:
  // The inbox is the newest queued job, or 0, or `asleep`, which is set and cleared under the lock.
  static constexpr std::uintptr_t asleep = 1;

  bool try_push(job& work) noexcept {
    std::uintptr_t newest = inbox_.load(std::memory_order_relaxed);
    do {
      if (newest == asleep) return false;
      work.next = reinterpret_cast<job*>(newest);
    } while (!inbox_.compare_exchange_weak(newest, reinterpret_cast<std::uintptr_t>(&work),
                                           std::memory_order_release));  // publishes the job
    return true;
  }

  job* take_jobs() noexcept {
    if (inbox_.load(std::memory_order_relaxed) == 0) return nullptr;
    return reversed(
        reinterpret_cast<job*>(inbox_.exchange(0, std::memory_order_acquire)));  // pairs with a push
  }

  job* take_timers(clock::time_point now) noexcept {
    const std::lock_guard lock(mutex_);
    job* due = nullptr;
    while (!timers_.empty() && timers_.begin()->first <= now) {
      timer& first = *timers_.begin()->second;
      remove(first);
      if (first.claim() != nullptr) {
        due = first.before(due);
      } else {
        ++late_cancelers_;
      }
    }
    return reversed(due);
  }

  void withdraw(timer& claimed) noexcept {
    const std::lock_guard lock(mutex_);
    if (!remove(claimed) && --late_cancelers_ == 0) wakeup_.notify_one();
  }

  static job* reversed(job* list) noexcept {
    job* result = nullptr;
    while (list != nullptr) result = std::exchange(list, list->next)->before(result);
    return result;
  }

  static std::size_t drain(job* list, void (job::*action)() noexcept) noexcept {
    std::size_t count = 0;
    for (; list != nullptr; ++count) (std::exchange(list, list->next)->*action)();
    return count;
  }

  void insert(timer& added) noexcept {
    added.place_ = timers_.emplace_hint(timers_.end(), added.deadline, &added);
    timer_count_.store(timers_.size(), std::memory_order_relaxed);
    if (added.deadline >= wake_at_) return;
    wake_at_ = added.deadline;
    wakeup_.notify_one();
  }

  bool remove(timer& unwanted) noexcept {
    if (!unwanted.place_) return false;
    timers_.erase(*std::exchange(unwanted.place_, std::nullopt));
    timer_count_.store(timers_.size(), std::memory_order_relaxed);
    return true;
  }

  void sleep(const std::stop_token& stop) noexcept {
    std::unique_lock lock(mutex_);
    const clock::time_point now = clock::now();
    if (wake_at_ <= now) wake_at_ = timers_.empty() ? clock::time_point::max() : timers_.begin()->first;
    std::uintptr_t empty = 0;
    if (wake_at_ <= now || stop.stop_requested() ||
        !inbox_.compare_exchange_strong(empty, asleep, std::memory_order_relaxed)) {
      return;
    }
    wakeup_.wait_until(lock, clock::time_point(wake_at_));
    mark_awake();
  }

  void mark_awake() noexcept {
    if (inbox_.load(std::memory_order_relaxed) == asleep) inbox_.store(0, std::memory_order_relaxed);
  }

  std::atomic<std::uintptr_t> inbox_ = 0;
  std::atomic<std::size_t> timer_count_ = 0;  // lets a tick skip the clock and the lock
  std::mutex mutex_;
  std::condition_variable wakeup_;
  timer_map timers_;
  std::size_t late_cancelers_ = 0;  // have claimed a timer that then fell due, and have yet to take the lock
  // Not after the first deadline. It stays when that timer is canceled, so a stream of timeouts that are
  // never needed wakes the loop once, and not once each.
  clock::time_point wake_at_ = clock::time_point::max();
};

namespace detail {
namespace process {
PERCYCLE_EXPORT inline run_loop& timer_loop() {
  static run_loop* const loop = [] {
    auto made = std::make_unique<run_loop>();
    std::thread([started = made.get()] { started->run(); }).detach();
    return made.release();
  }();
  return *loop;
}
}  // namespace process
using process::timer_loop;
}  // namespace detail

/// How many delays and timeouts are waiting on the shared timer thread.
inline std::size_t pending_timers() { return detail::timer_loop().pending_timers(); }

}  // namespace percycle
