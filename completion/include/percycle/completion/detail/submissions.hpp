// The jobs that come to a pool from outside, in order. Senders and workers have a lock each, and meet only
// when the workers take over all that has been sent.
#pragma once

#include <mutex>
#include <utility>

#include "percycle/completion/detail/spin_lock.hpp"
#include "percycle/completion/job.hpp"

namespace percycle::detail {

class submissions {
 public:
  explicit submissions(spin_lock& senders) noexcept : senders_(senders) {}

  /// The caller holds the senders' lock.
  PERCYCLE_INLINE void push(job& work) noexcept {
    sent_.push(work);
    // Either a worker who is going to sleep sees this, or the caller then sees that worker.
    if (!any_.load(std::memory_order_relaxed)) any_.store(true, std::memory_order_seq_cst);
  }

  bool empty() const noexcept { return !any_.load(std::memory_order_seq_cst); }

  job* take() noexcept {
    if (empty()) return nullptr;
    const std::lock_guard lock(workers_);
    if (taken_over_ == nullptr || taken_over_->next == nullptr) take_over();
    return taken_over_ == nullptr ? nullptr : std::exchange(taken_over_, taken_over_->next);
  }

 private:
  void take_over() noexcept {
    const std::lock_guard lock(senders_);
    (taken_over_ == nullptr ? taken_over_ : taken_over_->next) = sent_.take_all();
    // The caller takes one. Relaxed: to seem to have jobs is harmless, and senders hold the lock.
    if (taken_over_ == nullptr || taken_over_->next == nullptr) any_.store(false, std::memory_order_relaxed);
  }

  spin_lock& senders_;
  job_queue sent_;
  alignas(64) atomic<bool> any_{false};
  alignas(64) spin_lock workers_;
  job* taken_over_ = nullptr;
};

}  // namespace percycle::detail
