// The workers of a pool, and the order in which they take jobs. Its threads own it with the pool, so that a
// job may destroy the pool.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include "percycle/completion/detail/blocking.hpp"
#include "percycle/completion/detail/roster.hpp"
#include "percycle/completion/detail/submissions.hpp"
#include "percycle/completion/detail/work_deque.hpp"
#include "percycle/completion/failure.hpp"

namespace percycle::detail {

class scheduler : public std::enable_shared_from_this<scheduler> {
 public:
  class worker;

  /// Fairness may deepen a worker's deque this far, so that begins with room for more.
  static constexpr work_deque::position shallow = 1024;

  scheduler(const void* pool, spin_lock& senders, std::size_t parallelism, std::size_t max_threads,
            std::size_t deque_capacity = 2 * shallow) noexcept
      : pool_(pool), deque_capacity_(deque_capacity), outside_(senders), roster_(parallelism, max_threads) {}
  ~scheduler();

  /// The calling thread, if it works for the pool at this address.
  PERCYCLE_INLINE static worker* worker_of(const void* pool) noexcept;

  /// The caller holds the senders' lock. If this returns true, it then calls a worker.
  [[nodiscard]] PERCYCLE_INLINE bool submit(job& work) noexcept {
    outside_.push(work);
    return roster_.needs_call();
  }

  bool has_threads() const noexcept { return roster_.has_threads(); }

  /// Throws if it needs a thread and the system has none to give.
  void call_worker_or_throw();

  /// With no thread to be had, the jobs wait for one to be free.
  [[gnu::noinline]] void call_worker() noexcept {
    attempt([this] { call_worker_or_throw(); }, [](const failure&) {});
  }

  /// Waits for every job but the caller's own. `bar_senders` is called once the pool has run dry.
  template <class BarSenders>
  void close(BarSenders bar_senders) noexcept {
    const std::size_t own_thread = worker_of(pool_) != nullptr ? 1 : 0;
    if (own_thread != 0) block_own_worker();
    call_if_needed();
    roster_.close(own_thread);
    bar_senders();
    call_if_needed();
    roster_.close(own_thread);
    if (own_thread != 0) leave_own_worker_to_finish();
  }

 private:
  worker* first_worker() const noexcept {
    return workers_.load(std::memory_order_acquire);  // pairs with `enrol`
  }

  bool has_jobs() const noexcept;
  worker& enrol();
  void block_own_worker() noexcept;
  void leave_own_worker_to_finish() noexcept;

  void call_if_needed() noexcept {
    if (roster_.needs_call() && has_jobs()) call_worker();
  }

  const void* const pool_;
  const std::size_t deque_capacity_;
  atomic<worker*> workers_{nullptr};  // only grows; a new thread takes the place of one that has ended
  spin_lock enrolling_;
  submissions outside_;
  roster roster_;
};

class alignas(64) scheduler::worker final : public pool_worker {
 public:
  worker(scheduler& team, worker* next)
      : team_(team), pool_(team.pool_), next_(next), jobs_(team.deque_capacity_) {}

  /// Queues a job from the one that is running.
  PERCYCLE_INLINE void fork(job& work) {
    jobs_.push(work);
    if (team_.roster_.needs_call()) [[unlikely]] {
      team_.call_worker();
    }
  }

  void run_if_queued(const job& wanted) noexcept override {
    constexpr int most_nested = 256;  // beyond this, another thread's stack takes over
    if (nested_ >= most_nested) return;
    std::array<job*, 32> newer{};  // few enough to look through on each wait
    const auto reach = std::min(jobs_.count_from(floor_), std::ssize(newer));
    work_deque::position depth = 0;
    while (depth < reach && jobs_.peek(depth) != &wanted) ++depth;
    if (depth >= reach) return;

    std::size_t count = 0;
    job* found = jobs_.pop();
    for (; found != nullptr && found != &wanted; found = jobs_.pop()) newer[count++] = found;
    while (count > 0) fork(*newer[--count]);
    if (found != nullptr) run_inside(*found);
  }

  /// Another worker takes this one's place. If the cap forbids that, this one runs the jobs that its current
  /// job has forked, since nobody else may. It runs no others, which might be waiting for the current one.
  void sleep_until(sleeper& bed, clock::time_point deadline) noexcept override {
    constexpr std::chrono::milliseconds between_looks(10);
    const auto may_help = [&] { return deadline == never && jobs_.count_from(floor_) > 0; };
    for (bool woken = false; !woken;) {
      block();
      while (!woken && may_help() && !team_.roster_.is_short_of_threads()) {
        woken = bed.sleep_until(clock::now() + between_looks);
      }
      if (!woken && !may_help()) {
        bed.sleep_until(deadline);
        woken = true;
      }
      unblock();
      if (job* const forked = woken ? nullptr : jobs_.pop()) {
        run_inside(*forked);
        woken = bed.sleep_until(clock::time_point());
      }
    }
  }

  void block() noexcept {
    team_.roster_.block();
    team_.call_if_needed();
  }
  void unblock() noexcept { team_.roster_.unblock(); }

 private:
  friend scheduler;

  /// How many of its own jobs a worker runs before one that would otherwise starve.
  static constexpr unsigned turn = 32;

  void work() noexcept {
    roster& others = team_.roster_;
    current_worker() = this;
    do {
      while (job* found = search()) {
        others.stop_searching();
        team_.call_if_needed();
        do run(*found);
        while (!others.is_crowded() && (found = next_job()) != nullptr);
        others.start_searching();
      }
      others.lie_down();
      team_.call_if_needed();
    } while (others.sleep());
    current_worker() = nullptr;
  }

  PERCYCLE_INLINE void run(job& work) noexcept {
    floor_ = jobs_.bottom();
    job::run_all(work.before(nullptr));
  }

  void run_inside(job& work) noexcept {
    const scoped_value outer_floor(floor_, jobs_.bottom());
    const scoped_value deeper(nested_, nested_ + 1);
    run_to_end(work);
  }

  PERCYCLE_INLINE job* next_job() noexcept {
    if (++taken_ % turn == 0) [[unlikely]] {
      if (job* const starving = starving_job()) return starving;
    }
    job* const newest = jobs_.pop();
    if (newest == nullptr) return others_job();
    only_requeues_ &= jobs_.bottom() == floor_;
    return newest;
  }

  /// Turns go to jobs from outside and, more rarely, to this worker's oldest job and to the others'.
  [[gnu::noinline]] job* starving_job() noexcept {
    // To take old jobs out of their order deepens the deque, unless each job only queues its successor.
    constexpr unsigned rare_turn = 128;
    const unsigned number = taken_ / turn;
    const bool only_requeues = std::exchange(only_requeues_, true);
    if (number % 2 == 0) return team_.outside_.take();
    if (!only_requeues && jobs_.count_from(0) >= shallow) return nullptr;
    if (number % rare_turn == 1) return steal();
    return only_requeues || number % rare_turn == 3 ? jobs_.steal() : nullptr;
  }

  [[gnu::noinline]] job* others_job() noexcept {
    job* const outside = team_.outside_.take();
    return outside != nullptr ? outside : steal();
  }

  job* steal() noexcept {
    for (worker* victim = after(*this); victim != this; victim = after(*victim)) {
      if (job* const stolen = victim->jobs_.steal()) return stolen;
    }
    return nullptr;
  }

  worker* after(const worker& other) const noexcept {
    return other.next_ != nullptr ? other.next_ : team_.first_worker();
  }

  job* search() noexcept {
    if (team_.roster_.is_crowded()) return nullptr;
    job* found = next_job();
    if (found == nullptr) poller_.poll([&] { return (found = others_job()) != nullptr; }, poller::wake_time);
    return found;
  }

  scheduler& team_;
  const void* pool_;
  worker* const next_;
  bool in_use_ = true;  // under the scheduler's `enrolling_`
  alignas(64) work_deque jobs_;
  work_deque::position floor_ = 0;  // where the current job's forks begin
  int nested_ = 0;                  // jobs that run inside a wait
  unsigned taken_ = 0;
  bool only_requeues_ = false;
  poller poller_;
};

inline scheduler::~scheduler() {
  for (worker* each = first_worker(); each != nullptr;) delete std::exchange(each, each->next_);
}

inline scheduler::worker* scheduler::worker_of(const void* pool) noexcept {
  auto* const self = static_cast<worker*>(current_worker());
  return self != nullptr && self->pool_ == pool ? self : nullptr;
}

inline bool scheduler::has_jobs() const noexcept {
  for (const worker* each = first_worker(); each != nullptr; each = each->next_) {
    if (!each->jobs_.empty()) return true;
  }
  return !outside_.empty();
}

inline scheduler::worker& scheduler::enrol() {
  const std::lock_guard lock(enrolling_);
  for (worker* each = first_worker(); each != nullptr; each = each->next_) {
    if (!std::exchange(each->in_use_, true)) return *each;
  }
  auto* const added = new worker(*this, first_worker());
  workers_.store(added, std::memory_order_release);
  return *added;
}

inline void scheduler::call_worker_or_throw() {
  if (!roster_.call()) return;
  const auto vacate = [this](worker* place) {
    const std::lock_guard lock(enrolling_);
    place->in_use_ = false;
  };
  attempt(
      [&] {
        start_thread([alive = shared_from_this(), place = std::unique_ptr<worker, decltype(vacate)>(
                                                      &enrol(), vacate)] { place->work(); });
      },
      [this](const failure& failed) {
        roster_.thread_did_not_start();
        failed.raise();
      });
}

inline void scheduler::block_own_worker() noexcept {
  worker& own = *worker_of(pool_);
  while (job* const queued = own.next_job()) own.run_inside(*queued);  // it may have no replacement
  roster_.block();
}

inline void scheduler::leave_own_worker_to_finish() noexcept {
  worker_of(pool_)->pool_ = nullptr;  // another pool may come to lie at that address
  roster_.unblock();
}

}  // namespace percycle::detail
