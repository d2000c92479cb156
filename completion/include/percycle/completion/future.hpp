// The composable future: a stage that can also be completed, and the ways to start one.
#pragma once

#include <chrono>
#include <concepts>
#include <type_traits>
#include <utility>

#include "percycle/completion/detail/stop_token.hpp"
#include "percycle/completion/detail/timeout.hpp"
#include "percycle/completion/stage.hpp"

namespace percycle {

namespace detail {
/// The future of `work()`. `start` is given the link that will run it.
template <class F, class Start>
PERCYCLE_INLINE inline auto supply(F work, executor_ref where, Start start) {
  if constexpr (std::invocable<F&, std::stop_token>) {
    std::stop_source stopper;
    auto supplied = supply([f = std::move(work), token = stopper.get_token()]() mutable { return f(token); },
                           where, start);
    access::on_outcome(supplied, [stopper]() mutable { stopper.request_stop(); });
    return supplied;
  } else {
    using T = call_result<F, void>;
    auto step = [f = std::move(work)](result<void>& input) mutable {
      return result<T>::of([&] { return call_with_values(f, input); });
    };
    auto* const node = new link<void, T, trigger::value, decltype(step)>({}, where, std::move(step));
    start(*node);
    return access::adopt<T>(node);
  }
}

PERCYCLE_INLINE inline void start_supplying(dependent<void>& first) noexcept {
  run_nested(first.receive(result<void>::make(std::in_place), nullptr));
}
}  // namespace detail

/// Converts to stage<T>, a view that cannot complete it. If every handle goes while it is pending and nothing
/// is left to complete it, its dependents fail with errc::broken_promise.
template <class T>
class future : public stage<T> {
  using state = detail::future_state<T>;
  using result = detail::result<T>;

 public:
  /// A pending future, whose default executor is the common pool.
  PERCYCLE_INLINE future() : future(executor_ref()) {}
  PERCYCLE_INLINE explicit future(executor_ref default_executor)
      : stage<T>(new state(default_executor, false)) {}
  future(const future&) = default;
  future(future&&) noexcept = default;
  future& operator=(const future&) = default;
  PERCYCLE_INLINE future& operator=(future&&) noexcept = default;
  PERCYCLE_INLINE ~future() = default;

  /// The first completion returns true, and runs the inline dependents. If the value's constructor throws,
  /// the exception is the outcome.
  template <class... Args>
    requires std::constructible_from<stored<T>, Args...>
  PERCYCLE_INLINE bool complete(Args&&... args) const {
    return settle(std::in_place, std::forward<Args>(args)...);
  }
  /// Takes a std::exception_ptr or a std::error_code.
  bool fail(failure failed) const { return settle(std::move(failed)); }
  bool cancel() const { return fail(failure::canceled()); }

  /// Completes this future with what `work` gives, as for supply_async.
  template <class F>
  future complete_async(F work, placement where = async) const {
    state* const self = this->checked();
    if (self->is_done()) return *this;
    future kept = *this;  // a dependent may destroy this handle
    // The work starts last, or it could finish early and leave the dependents to this thread.
    const future<> start;
    const future supplied = detail::supply(
        std::move(work), where.resolve(self->default_executor),
        [&](auto& first) { job::run_all(detail::access::state(start)->attach(first, nullptr)); });
    // Each completes the other, so that canceling this future also reaches the work.
    forward(supplied.checked(), self);
    forward(self, supplied.checked());
    start.complete();
    return kept;
  }

  /// Fails this future with errc::timed_out if it is still pending after `limit`.
  template <class Rep, class Period>
  future or_timeout(std::chrono::duration<Rep, Period> limit, run_loop& timers = detail::timer_loop()) const {
    detail::timeout<T>::arm(this->checked(), {}, detail::clock_duration(limit), timers);
    return *this;
  }

  template <class Rep, class Period>
  future complete_on_timeout(stored<T> value, std::chrono::duration<Rep, Period> limit,
                             run_loop& timers = detail::timer_loop()) const {
    detail::timeout<T>::arm(this->checked(), result::make(std::in_place, std::move(value)),
                            detail::clock_duration(limit), timers);
    return *this;
  }

 private:
  friend detail::access;
  explicit future(state* adopted) noexcept : stage<T>(adopted) {}

  template <class... Args>
  PERCYCLE_INLINE bool settle(Args&&... args) const {
    state* const self = this->checked();
    if (self->is_done()) return false;
    result given = result::make(std::forward<Args>(args)...);
    job* ready = nullptr;
    const bool won = self->try_preempt(given, ready);
    if (!won) given.mark_read();  // the caller is told
    detail::run_nested(ready);
    return won;
  }

  static void forward(state* from, state* to) {
    detail::run_nested(from->attach(*new detail::relay<T>(to->retain()), nullptr));
  }
};

namespace detail {
template <class T, class... Args>
future<T> finished_future(Args&&... args) {
  result<T> given = result<T>::make(std::forward<Args>(args)...);
  return access::adopt(new future_state<T>(std::move(given)));
}
}  // namespace detail

template <class T>
future<std::decay_t<T>> ready_future(T&& value) {
  return detail::finished_future<std::decay_t<T>>(std::in_place, std::forward<T>(value));
}

inline future<void> ready_future() { return detail::finished_future<void>(std::in_place); }

template <class T = void>
future<T> failed_future(failure failed) {
  return detail::finished_future<T>(std::move(failed));
}

/// The future of `work()`, run on the common pool or a given executor. Work that takes a std::stop_token is
/// told when the future has been canceled or completed by someone else.
template <class F>
auto supply_async(F work, placement where = async) {
  return detail::supply(std::move(work), where.resolve({}),
                        [](auto& first) { detail::start_supplying(first); });
}

/// Consumes the task.
template <class T, threading Mode>
future<T> to_future(task<T, Mode> input) {
  future<T> output;
  input.on_complete([output](outcome<T>&& given) {
    using result = detail::result<T>;
    result made = given.has_value() ? result::make(std::in_place, std::move(given).value())
                                    : result::make(*given.failure());
    job* ready = nullptr;
    detail::access::state(output)->try_complete(made, ready);
    detail::run_nested(ready);
  });
  return output;
}

}  // namespace percycle
