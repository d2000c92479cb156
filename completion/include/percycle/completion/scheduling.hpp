// Going on later or elsewhere: yield, delay, switch_to and a delayed executor.
#pragma once

#include <chrono>
#include <coroutine>
#include <optional>
#include <utility>

#include "percycle/completion/detail/stop_token.hpp"
#include "percycle/completion/run_loop.hpp"
#include "percycle/completion/task.hpp"
#include "percycle/completion/thread_pool.hpp"

namespace percycle {

namespace detail {

struct yield_node final : job, task_node<yield_node, void>, pooled {
  job* step(job* rest) noexcept override { return finish(rest, std::in_place); }
  job* step_refused(job* rest) noexcept override { return finish(rest, failure(errc::refused)); }
};

/// A stop request only makes the timer due. The loop alone completes the delay, so it completes once.
class delay_node final : public run_loop::timer, public task_node<delay_node, void>, public pooled {
 public:
  delay_node(run_loop& loop, clock::time_point due, std::stop_token stop) noexcept : stop_(std::move(stop)) {
    deadline = due;
    on_stop_.emplace(stop_, expedite{&loop, this});
    loop.schedule(*this);
  }

 private:
  struct expedite {
    void operator()() const noexcept { loop->expedite(*hurried); }
    run_loop* loop;
    timer* hurried;
  };

  job* step(job* rest) noexcept override {
    on_stop_.reset();
    return stop_.stop_requested() ? finish(rest, failure::canceled()) : finish(rest, std::in_place);
  }

  job* step_refused(job* rest) noexcept override {
    on_stop_.reset();
    return finish(rest, failure(errc::refused));
  }

  std::stop_token stop_;
  std::optional<std::stop_callback<expedite>> on_stop_;
};

template <class Executor>
class [[nodiscard]] switch_awaiter final : job {
 public:
  explicit switch_awaiter(Executor& target) noexcept : target_(target) {}

  bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> coroutine) {
    coroutine_ = coroutine;
    target_.execute(*this);
  }
  void await_resume() const {
    if (refused_) failure(errc::refused).raise();
  }

 private:
  job* step(job* rest) noexcept override { return resume(coroutine_, rest); }
  job* step_refused(job* rest) noexcept override {
    refused_ = true;
    return step(rest);
  }

  Executor& target_;
  std::coroutine_handle<> coroutine_;
  bool refused_ = false;
};

}  // namespace detail

/// `co_await switch_to(executor)` always goes on as a job of that executor.
template <executor Executor>
auto switch_to(Executor& target) noexcept {
  return detail::switch_awaiter<Executor>(target);
}

/// Completes in the loop's next tick.
inline task<> yield(run_loop& loop) {
  auto* const node = new detail::yield_node;
  loop.execute(*node);
  return task<>(node);
}

/// Completes in the loop's first tick after `wait`, or as canceled in its first tick after a stop request.
template <class Rep, class Period>
task<> delay(run_loop& loop, std::chrono::duration<Rep, Period> wait, std::stop_token stop = {}) {
  return task<>(new detail::delay_node(loop, detail::deadline_after(wait), std::move(stop)));
}

/// The same, on the shared timer thread.
template <class Rep, class Period>
task<> delay(std::chrono::duration<Rep, Period> wait, std::stop_token stop = {}) {
  return delay(detail::timer_loop(), wait, std::move(stop));
}

/// Passes each job to another executor after a wait on the shared timer thread.
class delayed_executor {
 public:
  template <class Rep, class Period>
  explicit delayed_executor(std::chrono::duration<Rep, Period> wait, executor_ref target = common_pool())
      : wait_(wait), target_(target) {}

  void execute(job& work) const {
    delay(wait_).on_complete([&work, target = target_](outcome<void>&& /*elapsed*/) {
      try {
        target.execute(work);
      } catch (...) {
        work.refuse();
      }
    });
  }

 private:
  std::chrono::duration<double> wait_;
  executor_ref target_;
};

}  // namespace percycle
