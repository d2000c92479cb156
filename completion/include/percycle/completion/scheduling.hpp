// Going on later or elsewhere: waits on a loop, switch_to and a delayed executor.
#pragma once

#include <chrono>
#include <concepts>
#include <coroutine>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "percycle/completion/detail/loop_waits.hpp"
#include "percycle/completion/task.hpp"
#include "percycle/completion/thread_pool.hpp"

namespace percycle {

namespace detail {

template <class Executor, bool Returns = false>
class [[nodiscard]] switch_awaiter final : job {
 public:
  explicit switch_awaiter(Executor& target) noexcept : target_(target) {}

  /// Ends the coroutine with errc::refused, where a plain `co_await` would throw it.
  auto or_return() const noexcept { return switch_awaiter<Executor, true>(target_); }

  bool await_ready() const noexcept { return false; }
  template <class Promise>
  PERCYCLE_INLINE void await_suspend(std::coroutine_handle<Promise> coroutine) {
    static_assert(!Returns || task_promise<Promise>, "or_return needs a coroutine that returns a task");
    if constexpr (task_promise<Promise> && expects_work<Executor>) {
      if (work_guard guard = target_.expect_work()) coroutine.promise().guard = std::move(guard);
    }
    waiter_ = coroutine;
    target_.execute(*this);
  }
  void await_resume() const {
    if (refused_) failure(errc::refused).raise();
  }

 private:
  job* step(job* rest) noexcept override {
    if (refused_ && (Returns || waiter_.must_end(errc::refused))) [[unlikely]] {
      return waiter_.end(errc::refused, rest);
    }
    return waiter_.resume(rest);
  }
  job* step_refused(job* rest) noexcept override {
    refused_ = true;
    return before(rest);
  }

  Executor& target_;
  suspended waiter_;
  bool refused_ = false;
};

}  // namespace detail

/// `co_await switch_to(executor)` always goes on as a job of that executor.
template <executor Executor>
auto switch_to(Executor& target) noexcept {
  return detail::switch_awaiter<Executor>(target);
}

// Each wait on a loop ends in one of its ticks: as canceled, in the first one after a stop request.

/// Asks `holds()` once in each tick, until it is true.
template <class Condition>
  requires std::predicate<std::decay_t<Condition>&>
task<> wait_until(run_loop& loop, Condition&& holds, const cancel_token& stop = {}) {
  using node = detail::tick_wait<std::decay_t<Condition>>;
  return task<>((new node(loop, std::forward<Condition>(holds)))->begin(stop));
}

/// Waits for so many ticks, and for one at least.
inline task<> delay_frames(run_loop& loop, std::ptrdiff_t frames, const cancel_token& stop = {}) {
  return wait_until(loop, [frames]() mutable { return frames-- <= 1; }, stop);
}

inline task<> yield(run_loop& loop, const cancel_token& stop = {}) { return delay_frames(loop, 1, stop); }

/// Waits until the loop's time has reached `deadline`.
inline task<> delay_until(run_loop& loop, run_loop::clock::time_point deadline,
                          const cancel_token& stop = {}) {
  auto* const node = new detail::timed_wait(loop, stop);
  node->start_at(deadline);
  return task<>(node);
}

/// Waits until the loop's time has moved on by `wait`.
template <class Rep, class Period>
task<> delay(run_loop& loop, std::chrono::duration<Rep, Period> wait, const cancel_token& stop = {}) {
  auto* const node = new detail::timed_wait(loop, stop);
  node->start_after(detail::clock_duration(wait));
  return task<>(node);
}

/// The same, on the shared timer thread.
template <class Rep, class Period>
task<> delay(std::chrono::duration<Rep, Period> wait, const cancel_token& stop = {}) {
  return delay(detail::timer_loop(), wait, stop);
}

/// Passes each job to another executor after a wait on the shared timer thread.
class delayed_executor {
 public:
  template <class Rep, class Period>
  explicit delayed_executor(std::chrono::duration<Rep, Period> wait, executor_ref target = common_pool())
      : wait_(wait), target_(target) {}

  void execute(job& work) const {
    delay(wait_).on_complete([&work, target = target_, guard = target_.expect_work()](outcome<void>&&) {
      detail::attempt([&] { target.execute(work); },
                      [&](const failure& why) {
                        detail::report_unread(why);
                        work.refuse();
                      });
    });
  }

 private:
  std::chrono::duration<double> wait_;
  executor_ref target_;
};

}  // namespace percycle
