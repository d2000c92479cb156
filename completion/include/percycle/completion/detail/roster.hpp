// Counts what a pool's threads are doing, and puts them to sleep and wakes them.
//
// No job is left lying while a worker could run it, by one rule with two sides. Whoever queues a job then
// asks `needs_call`. Whoever may have made that true then looks for queued jobs. One of the two sees the
// other, and calls a worker.
#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>

#include "percycle/completion/detail/atomic.hpp"
#include "percycle/completion/detail/inline.hpp"
#include "percycle/completion/detail/threads.hpp"

namespace percycle::detail {

class roster {
 public:
  roster(std::size_t parallelism, std::size_t max_threads) noexcept
      : parallelism_(parallelism), max_threads_(max_threads) {}

  /// Whether there is room for one more worker, and none is searching.
  PERCYCLE_INLINE bool needs_call() const noexcept { return needs_call_.load(std::memory_order_seq_cst); }

  // Hints, so relaxed.
  bool is_crowded() const noexcept { return crowded_.load(std::memory_order_relaxed); }
  bool has_threads() const noexcept { return has_threads_.load(std::memory_order_relaxed); }

  /// Wakes a worker, who starts out searching. True if the caller must start a thread for it instead.
  [[nodiscard]] bool call() noexcept {
    {
      const change locked(*this);
      if (!has_room()) return false;
      ++running_;
      ++searching_;
      if (sleeping_ == 0) return ++threads_, true;
      --sleeping_;
      ++calls_;
    }
    wakeup_.notify_one();  // outside the lock, which the sleeper needs first
    return false;
  }

  void thread_did_not_start() noexcept {
    const change locked(*this);
    --running_;
    --searching_;
    thread_ends();
  }

  void start_searching() noexcept { change(*this), ++searching_; }
  void stop_searching() noexcept { change(*this), --searching_; }
  void block() noexcept { change(*this), --running_; }
  void unblock() noexcept { change(*this), ++running_; }

  /// A searcher gives up. It looks for jobs once more, and then sleeps.
  void lie_down() noexcept {
    const change locked(*this);
    --searching_;
    --running_;
    ++sleeping_;
  }

  /// True if the worker has been called, and false if its thread is to end.
  [[nodiscard]] bool sleep() noexcept {
    change locked(*this);
    wakeup_.wait_for(locked.lock, std::chrono::seconds(10), [this] { return calls_ > 0 || closing_; });
    if (calls_ > 0) return --calls_, true;
    --sleeping_;
    thread_ends();
    return false;
  }

  /// Whether the cap keeps a blocked worker from being replaced.
  bool is_short_of_threads() noexcept {
    const std::lock_guard lock(mutex_);
    return running_ < parallelism_ && !can_add_worker();
  }

  /// From now on, a worker that finds no job ends. Waits until only so many are left.
  void close(std::size_t threads_to_stay) noexcept {
    std::unique_lock lock(mutex_);
    closing_ = true;
    wakeup_.notify_all();
    thread_ended_.wait(lock, [&] { return threads_ == threads_to_stay; });
  }

 private:
  /// Holds the lock, and then publishes what may be read without it.
  struct change {
    explicit change(roster& of) noexcept : self(of), lock(of.mutex_) {}
    ~change() { self.publish(); }
    roster& self;
    std::unique_lock<mutex> lock;
  };

  bool can_add_worker() const noexcept { return sleeping_ > 0 || threads_ < max_threads_; }
  bool has_room() const noexcept { return searching_ == 0 && running_ < parallelism_ && can_add_worker(); }

  void thread_ends() noexcept {
    --threads_;
    thread_ended_.notify_all();
  }

  /// Only what has changed, because every sender reads this cache line.
  void publish() noexcept {
    const bool room = has_room();
    if (room != needs_call_.load(std::memory_order_relaxed))
      needs_call_.store(room, std::memory_order_seq_cst);
    if (is_crowded() != (running_ > parallelism_)) crowded_.store(!is_crowded(), std::memory_order_relaxed);
    if (has_threads() != (threads_ > 0)) has_threads_.store(!has_threads(), std::memory_order_relaxed);
  }

  alignas(64) atomic<bool> needs_call_{true};
  atomic<bool> crowded_{false};  // workers who were blocked have come back, and some must make way
  atomic<bool> has_threads_{false};

  alignas(64) mutex mutex_;
  const std::size_t parallelism_;
  const std::size_t max_threads_;
  std::size_t threads_ = 0;
  std::size_t running_ = 0;    // neither sleeping nor blocked
  std::size_t searching_ = 0;  // running, without a job
  std::size_t sleeping_ = 0;   // idle, and not yet called
  std::size_t calls_ = 0;      // sleepers that have been called, and have not woken yet
  bool closing_ = false;
  condition wakeup_;
  condition thread_ended_;
};

}  // namespace percycle::detail
