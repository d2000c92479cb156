// An executor with timers and a clock of its own, which the application ticks. The shared timer thread runs
// one too.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "percycle/completion/detail/blocking.hpp"
#include "percycle/completion/detail/registry.hpp"
#include "percycle/completion/detail/stop_token.hpp"
#include "percycle/completion/detail/timer_heap.hpp"
#include "percycle/completion/detail/trampoline.hpp"
#include "percycle/completion/executor.hpp"

namespace percycle {

/// One thread at a time calls `tick` or `run`; any thread may call the rest. Work that is sent to a loop that
/// is gone is refused.
class run_loop : detail::registered {
 public:
  using clock = detail::clock;

  /// A job with a deadline. Timers with equal deadlines run in the order in which they were started. Its
  /// methods may be called from any thread, also once the loop is gone.
  class timer : public job, detail::heap_member {
   public:
    explicit timer(run_loop& loop) noexcept : loop_(&loop) {}

    void start_after(clock::duration wait) noexcept {
      wait_ = wait;
      loop_->send(*this, [&] { return enter(detail::later_by(loop_->time(), wait)); });
    }
    void start_at(clock::time_point deadline) noexcept {
      loop_->send(*this, [&] { return enter(deadline); });
    }

    /// False if the timer is not waiting, in which case it has run or is about to.
    bool cancel() noexcept {
      const std::lock_guard lock(lock_of(loop_));
      return remove();
    }

    /// Makes the timer run in the next tick, whether it has been started yet or not.
    void expedite() noexcept {
      std::unique_lock lock(lock_of(loop_));
      expedited_ = true;
      if (remove() && loop_->queue(*this)) loop_->wake(lock);
    }

   private:
    friend run_loop;

    /// Whether the loop must wake for it.
    bool enter(clock::time_point deadline) noexcept {
      if (expedited_) return loop_->queue(*this);
      loop_->timers_.add(*this, deadline);
      loop_->count_timers();
      if (deadline >= loop_->wake_at_) return false;
      loop_->wake_at_ = deadline;
      return loop_->stir();
    }

    /// A timer that has a place has a loop, because a loop empties its heap before it goes.
    bool remove() noexcept {
      if (place == nowhere) return false;
      loop_->timers_.remove(*this);
      loop_->count_timers();
      return true;
    }

    run_loop* loop_;
    clock::duration wait_ = clock::duration::max();
    bool expedited_ = false;
  };

  run_loop() : registered(kind::loop) { enter_registry(); }

  /// Refuses the jobs and timers that are left.
  ~run_loop() {
    leave_registry();
    // What the refused send from this thread waits for the next round, so that none of them can spin.
    const detail::scoped_value<const run_loop*> closing(detail::process::this_thread.closing_loop, this);
    const auto refuse = [](job& work) {
      work.refuse();
      detail::run_put_off();
    };
    // Callbacks that send themselves again for ever cannot be ended, and are dropped in the end.
    constexpr std::size_t most_refusals = 10'000'000;
    std::size_t refusals = 0;
    detail::wind_down([&] {
      const std::size_t more = drain(take(detail::never), refuse);
      refusals += detail::process::this_thread.ends_coroutines ? more : 0;
      return more > 0 && refusals < most_refusals;
    });
    take(detail::never);
  }

  /// Queues the job for the next tick.
  PERCYCLE_INLINE void execute(job& work) noexcept {
    send(work, [&] { return queue(work); });
  }

  /// The time that delays count from: that of the last `tick(now)`, or else the steady clock's.
  clock::time_point now() const noexcept {
    const std::lock_guard lock(lock_);
    return time();
  }

  bool running_in_this_thread() const noexcept { return detail::process::this_thread.loop == this; }
  std::size_t pending_timers() const noexcept { return timer_count_.load(std::memory_order_relaxed); }

  /// Sets the loop's time. Runs the queued jobs in order, then the timers that are due, and returns how many.
  /// Whatever they add waits for the next tick.
  std::size_t tick(clock::time_point now) noexcept {
    detail::run_put_off();
    set_time(now);
    return run_each(take(now));
  }

  /// The same, by the steady clock.
  std::size_t tick() noexcept {
    detail::run_put_off();
    if (has_own_time_) [[unlikely]] {
      set_time(std::nullopt);
    }
    if (pending_timers() > 0) return run_each(take(clock::now()));
    if (!is_stirred()) return 0;
    held_lock lock(lock_);
    job* const queued = take_queued();
    lock.unlock();
    return run_each(queued);
  }

  /// Ticks by the steady clock until stop is requested, and sleeps while there is nothing to do.
  void run(const std::stop_token& stop = {}) noexcept {
    const std::stop_callback on_stop(stop, [this] {
      held_lock lock(lock_);
      wake(lock);
    });
    detail::poller look;
    while (!stop.stop_requested()) {
      tick();
      if (!look.poll([this] { return is_stirred(); }, detail::poller::wake_time)) sleep(stop);
    }
  }

 private:
  using held_lock = std::unique_lock<detail::spin_lock>;

  /// Calls `add` under the lock, and wakes the loop if it returns true.
  template <class Add>
  PERCYCLE_INLINE void send(job& work, Add add) noexcept {
    held_lock lock(lock_of(this));
    if (!exists(this, kind::loop) && detail::process::this_thread.closing_loop != this) [[unlikely]] {
      lock.unlock();
      return work.refuse();
    }
    if (add()) wake(lock);
  }

  PERCYCLE_INLINE void wake(held_lock& lock) noexcept {
    if (asleep_ == nullptr) [[likely]] {
      return;
    }
    detail::sleeper* const bed = std::exchange(asleep_, nullptr);
    lock.unlock();
    bed->wake();
  }

  bool queue(job& work) noexcept {
    jobs_.push(work);
    return stir();
  }

  bool stir() noexcept {
    stirred_.store(true, std::memory_order_relaxed);
    return true;
  }

  bool is_stirred() const noexcept { return stirred_.load(std::memory_order_relaxed); }
  void count_timers() noexcept { timer_count_.store(timers_.size(), std::memory_order_relaxed); }
  clock::time_point time() const noexcept { return has_own_time_ ? *time_ : clock::now(); }

  void set_time(std::optional<clock::time_point> given) noexcept {
    const std::lock_guard lock(lock_);
    if (given && !time_) rebase_timers(*given);
    has_own_time_ = given.has_value();
    if (given) time_ = given;
  }

  /// The application's clock may start anywhere, so an earlier delay is counted from the first tick at most.
  void rebase_timers(clock::time_point start) noexcept {
    for (detail::timer_heap before = std::exchange(timers_, {}); before.size() > 0;) {
      const clock::time_point deadline = before.first_deadline();
      auto& early = static_cast<timer&>(before.first());
      before.remove(early);
      early.enter(std::min(deadline, detail::later_by(start, early.wait_)));
    }
  }

  /// The queued jobs, and then the timers that are due.
  job* take(clock::time_point now) noexcept {
    const std::lock_guard lock(lock_);
    while (timers_.size() > 0 && timers_.first_deadline() <= now) {
      auto& due = static_cast<timer&>(timers_.first());
      due.remove();
      jobs_.push(due);
    }
    if (wake_at_ <= now) wake_at_ = timers_.first_deadline();
    return take_queued();
  }

  PERCYCLE_INLINE job* take_queued() noexcept {
    stirred_.store(false, std::memory_order_relaxed);
    return jobs_.take_all();
  }

  template <class Action>
  PERCYCLE_INLINE static std::size_t drain(job* list, Action action) noexcept {
    std::size_t count = 0;
    for (; list != nullptr; ++count) {
      job& work = *std::exchange(list, list->next);
      if (list != nullptr) detail::prefetch(list, SIZE_MAX);
      action(work);
    }
    return count;
  }

  PERCYCLE_INLINE std::size_t run_each(job* list) noexcept {
    const detail::scoped_value<const run_loop*> ticking(detail::process::this_thread.loop, this);
    return drain(list, [](job& work) { detail::run_to_end(work); });
  }

  void sleep(const std::stop_token& stop) noexcept {
    detail::sleeper bed;
    held_lock lock(lock_);
    const clock::time_point now = clock::now();
    if (wake_at_ <= now) wake_at_ = timers_.first_deadline();
    const clock::time_point deadline = wake_at_;
    if (deadline <= now || !jobs_.empty() || stop.stop_requested()) return;
    asleep_ = &bed;
    lock.unlock();
    if (bed.sleep_until(deadline)) return;
    lock.lock();
    const bool waker_is_coming = std::exchange(asleep_, nullptr) == nullptr;
    lock.unlock();
    if (waker_is_coming) bed.sleep_until(detail::never);
  }

  detail::spin_lock& lock_ = lock_of(this);
  // All the rest is under that lock. The atomics let a tick skip it and the clock.
  detail::job_queue jobs_;
  detail::timer_heap timers_;
  std::atomic<bool> stirred_ = false;  // by a job or an earlier timer, since the last tick
  std::atomic<std::size_t> timer_count_ = 0;
  bool has_own_time_ = false;
  std::optional<clock::time_point> time_;  // of the last tick(now)
  detail::sleeper* asleep_ = nullptr;
  // Not after the first deadline. It stays when that timer is canceled, so a stream of timeouts that are
  // never needed wakes the loop once, and not once each.
  clock::time_point wake_at_ = detail::never;
};

namespace detail {
namespace process {
PERCYCLE_EXPORT inline run_loop& timer_loop() {
  static run_loop* const loop = [] {
    auto made = std::make_unique<run_loop>();
    start_thread([started = made.get()] {
      this_thread.is_timer_thread = true;
      started->run();
    });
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
