// A pool of threads that does not starve when its workers wait for each other.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
#include <utility>

#include "percycle/completion/detail/blocking.hpp"
#include "percycle/completion/executor.hpp"

namespace percycle {

/// Starts jobs in order, on up to `parallelism` threads at once. A worker that blocks on a task or a future
/// does not count, so another takes its place. Threads start on demand and end after ten idle seconds.
class thread_pool final : detail::blocking_observer {
 public:
  explicit thread_pool(std::size_t parallelism = std::thread::hardware_concurrency())
      : parallelism_(std::max<std::size_t>(parallelism, 1)) {}
  thread_pool(const thread_pool&) = delete;

  /// Waits for every job, queued ones too. A worker must not destroy its own pool.
  ~thread_pool() {
    std::unique_lock lock(mutex_);
    closing_ = true;
    wakeup_.notify_all();
    all_gone_.wait(lock, [this] { return threads_ == 0; });
  }

  /// Throws if it needs a thread and the system has none to give.
  void execute(job& work) {
    const std::lock_guard lock(acquired(), std::adopt_lock);
    call_worker();
    (first_ == nullptr ? first_ : last_->next) = work.before(nullptr);
    last_ = &work;
    has_jobs_.store(true, std::memory_order_relaxed);
  }

 private:
  /// The lock is held for nanoseconds, and to sleep for it would cost microseconds.
  std::mutex& acquired() noexcept {
    if (!detail::soon([this] { return mutex_.try_lock(); })) mutex_.lock();
    return mutex_;
  }

  /// Makes sure that a worker is on its way to the queue, if there is room for one.
  void call_worker() {
    if (seeking_ > 0 || running_ >= parallelism_) return;
    if (sleeping_ > 0) {
      --sleeping_;
      ++calls_;
      wakeup_.notify_one();
    } else {
      std::thread([this] { work(); }).detach();
      ++threads_;
    }
    ++running_;
    ++seeking_;
  }

  void call_worker_for_backlog() noexcept {
    try {
      if (first_ != nullptr) call_worker();
    } catch (...) {  // NOLINT(bugprone-empty-catch)
      // With no thread to be had, the jobs wait for one to be free.
    }
  }

  void work() noexcept {
    detail::process::employer = this;
    std::unique_lock lock(mutex_);
    do {
      while (job* next = seek(lock)) {
        lock.unlock();
        next->run();
        lock = {acquired(), std::adopt_lock};
        ++seeking_;
      }
    } while (sleep(lock));
    detail::process::employer = nullptr;
    if (--threads_ == 0) all_gone_.notify_one();
  }

  /// Null if the queue is empty, or if resumed workers have made this one surplus.
  job* seek(std::unique_lock<std::mutex>& lock) noexcept {
    if (first_ == nullptr) {
      lock.unlock();
      linger();
      lock = {acquired(), std::adopt_lock};
    }
    --seeking_;
    if (first_ == nullptr || running_ > parallelism_) return nullptr;
    job* const next = std::exchange(first_, first_->next);
    has_jobs_.store(first_ != nullptr, std::memory_order_relaxed);
    call_worker_for_backlog();
    return next;
  }

  /// Looks for a job for about as long as it takes to wake a thread. With less, a caller who once slept for a
  /// result would find the worker asleep, and the two would go on waking each other for every job.
  void linger() const noexcept {
    const auto has_jobs = [this] { return has_jobs_.load(std::memory_order_relaxed); };
    for (int round = 0; round < 24 && !detail::soon(has_jobs); ++round) std::this_thread::yield();
  }

  /// Whether the worker was called back to work.
  bool sleep(std::unique_lock<std::mutex>& lock) noexcept {
    --running_;
    ++sleeping_;
    wakeup_.wait_for(lock, std::chrono::seconds(10), [this] { return calls_ > 0 || closing_; });
    const bool called = calls_ > 0;
    --(called ? calls_ : sleeping_);
    return called;
  }

  void worker_blocks() noexcept override {
    const std::lock_guard lock(mutex_);
    --running_;
    call_worker_for_backlog();
  }

  void worker_resumes() noexcept override {
    const std::lock_guard lock(mutex_);
    ++running_;
  }

  const std::size_t parallelism_;
  std::mutex mutex_;
  std::condition_variable wakeup_;
  std::condition_variable all_gone_;
  job* first_ = nullptr;
  job* last_ = nullptr;
  std::atomic<bool> has_jobs_ = false;  // a hint, for looking without the lock
  std::size_t threads_ = 0;
  std::size_t running_ = 0;   // neither sleeping nor blocked
  std::size_t seeking_ = 0;   // running, and about to look at the queue
  std::size_t sleeping_ = 0;  // idle, and not yet called
  std::size_t calls_ = 0;     // sleepers that have been called, and have not woken yet
  bool closing_ = false;
};

namespace detail::process {
PERCYCLE_EXPORT inline thread_pool& common_pool() {
  static auto* const pool = new thread_pool;
  return *pool;
}
}  // namespace detail::process

/// The default executor, with a thread for each CPU. The process does not wait for it at exit.
using detail::process::common_pool;

}  // namespace percycle
