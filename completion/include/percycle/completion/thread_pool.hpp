// A work-stealing pool of threads that does not starve when its workers wait for each other.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>

#include "percycle/completion/detail/registry.hpp"
#include "percycle/completion/detail/scheduler.hpp"
#include "percycle/completion/executor.hpp"

namespace percycle {

/// Runs jobs on up to `parallelism` threads at once. Jobs from outside start in order. A worker runs the
/// newest of the jobs that it has queued itself, and idle workers steal the oldest. A worker that blocks on a
/// task or a future is replaced, by one of up to `max_spares` more threads. Threads start on demand and end
/// after ten idle seconds.
class thread_pool final : detail::registered {
 public:
  explicit thread_pool(std::size_t parallelism = std::thread::hardware_concurrency(),
                       std::size_t max_spares = 256)
      : registered(kind::pool) {
    parallelism = std::max<std::size_t>(parallelism, 1);
    const std::size_t max_threads = parallelism + std::min(max_spares, SIZE_MAX - parallelism);
    scheduler_ = std::make_shared<detail::scheduler>(this, lock_of(this), parallelism, max_threads);
    enter_registry();
  }

  /// Waits for every job, queued ones too, but for the one that calls it.
  ~thread_pool() {
    scheduler_->close([this] { leave_registry(); });
  }

  /// Refuses the job if the pool is gone. Throws if the pool has no thread and the system has none to give.
  PERCYCLE_INLINE void execute(job& work) {
    if (auto* const worker = detail::scheduler::worker_of(this)) return worker->fork(work);
    submit(work);
  }

  bool running_in_this_thread() const noexcept { return detail::scheduler::worker_of(this) != nullptr; }

 private:
  /// Outside the lock the pool may go at any time, so a call for a worker is made through an owner.
  [[gnu::noinline]] void submit(job& work) {
    std::shared_ptr<detail::scheduler> to_call;
    std::unique_lock lock(lock_of(this));
    if (exists(this, kind::pool) && !scheduler_->has_threads()) [[unlikely]] {
      to_call = scheduler_;
      lock.unlock();
      std::exchange(to_call, nullptr)->call_worker_or_throw();  // while the job is still the caller's
      lock.lock();
    }
    if (!exists(this, kind::pool)) [[unlikely]] {
      lock.unlock();
      return work.refuse();
    }
    if (scheduler_->submit(work)) to_call = scheduler_;
    lock.unlock();
    if (to_call) to_call->call_worker();
  }

  std::shared_ptr<detail::scheduler> scheduler_;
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
