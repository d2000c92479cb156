// The read-only side of a composable future: reading it, and deriving other futures from it.
#pragma once

#include <chrono>
#include <concepts>
#include <type_traits>
#include <utility>

#include "percycle/completion/detail/dependents.hpp"
#include "percycle/completion/detail/stop_token.hpp"
#include "percycle/completion/detail/trampoline.hpp"
#include "percycle/completion/task.hpp"
#include "percycle/completion/thread_pool.hpp"

namespace percycle {

template <class T = void>
class future;
template <class T = void>
class stage;
template <class T, threading Mode>
future<T> to_future(task<T, Mode> input);

/// Asks for a callback to run on the future's default executor.
inline constexpr struct async_t {
} async;

/// Where a callback runs: inline if left out, `async`, or an executor.
class placement {
 public:
  placement() = default;
  placement(async_t /*tag*/) noexcept : use_default_(true) {}
  placement(executor_ref given) noexcept : given_(given) {}
  template <executor E>
  placement(E& given) noexcept : given_(given) {}

  /// Null for inline.
  PERCYCLE_INLINE executor_ref resolve(executor_ref default_executor) const {
    if (!use_default_) return given_;
    return default_executor ? default_executor : executor_ref(common_pool());
  }

 private:
  executor_ref given_;
  bool use_default_ = false;
};

namespace detail {
/// How the rest of the library reaches behind a handle.
struct access {
  template <class Stage>
  static auto* state(const Stage& handle) {
    return handle.checked();
  }
  template <class Stage>
  static auto* release(Stage handle) {
    handle.checked();
    return std::exchange(handle.state_, nullptr);
  }
  template <class T>
  static future<T> adopt(future_state<T>* state) noexcept {
    return future<T>(state);
  }

  /// Attaches a link to `input`, and consumes the handle if it is an rvalue.
  template <class U, trigger Trigger, class Stage, class Step>
  PERCYCLE_INLINE static future<U> derive(Stage&& input, placement where, Step step, executor_ref inherited) {
    auto* const from = input.checked();
    using T = typename std::remove_cvref_t<Stage>::value_type;
    auto* const node = new link<T, U, Trigger, Step>(inherited, where.resolve(inherited), std::move(step));
    job* ready = nullptr;
    if constexpr (std::is_lvalue_reference_v<Stage>) {
      ready = from->attach(*node, node->follow(*from, nullptr));
    } else {
      ready = std::exchange(input.state_, nullptr)->attach_and_release(*node, *node, nullptr);
    }
    run_nested_if_any(ready);
    return adopt<U>(node);
  }

  template <class U, trigger Trigger, class Stage, class Step>
  PERCYCLE_INLINE static future<U> derive(Stage&& input, placement where, Step step) {
    const executor_ref inherited = input.checked()->default_executor;
    return derive<U, Trigger>(std::forward<Stage>(input), where, std::move(step), inherited);
  }

  /// Calls `notice()` once there is an outcome, which it does not read.
  template <class Stage, class Notice, class T = typename Stage::value_type>
  static void on_outcome(const Stage& input, Notice notice) {
    derive<T, trigger::any>(input, {}, [notice = std::move(notice)](result<T>& given) mutable {
      notice();
      return std::move(given);
    });
  }

  /// The state behind a future or a task that a callback has returned.
  template <class U, class Returned>
  static future_state<U>* state_to_follow(Returned returned) {
    if constexpr (any_task<Returned>) {
      return release(to_future(std::move(returned)));
    } else {
      return release(stage<U>(std::move(returned)));
    }
  }
};
}  // namespace detail

/// A shared handle to a result. Copies may be used on any threads, and const methods on one handle too.
///
/// A callback takes the value as `const T&` or `T`, or as `T&&` to own it, or takes nothing. What it throws
/// fails the derived future.
template <class T>
class stage {
  using access = detail::access;
  using result = detail::result<T>;
  using trigger = detail::trigger;
  using view = std::conditional_t<std::is_void_v<T>, void, typename result::value_view>;

 public:
  using value_type = T;

  stage(const stage& other) noexcept : state_(other.state_ != nullptr ? other.state_->retain() : nullptr) {}
  stage(stage&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  PERCYCLE_INLINE stage& operator=(stage other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  PERCYCLE_INLINE ~stage() {
    if (state_ != nullptr) detail::run_nested_if_any(state_->release(nullptr));
  }

  /// False once moved from.
  bool valid() const noexcept { return state_ != nullptr; }
  bool ready() const { return static_cast<bool>(checked()->peek()); }
  percycle::status status() const {
    const detail::result_view<T> given = checked()->peek();
    if (!given) return status::pending;
    return given.failed() != nullptr ? given.failed()->status() : status::value;
  }

  /// Sleeps until there is an outcome. This and `get` give a scalar by value, and any other type by a
  /// reference that lasts as long as a handle does.
  typename result::outcome_view wait() const { return awaited().whole(); }

  /// Whether the outcome came in time.
  template <class Rep, class Period>
  bool wait_for(std::chrono::duration<Rep, Period> limit) const {
    return ready() || block(state_, detail::later_by(detail::clock::now(), detail::clock_duration(limit)));
  }

  /// Waits, and gives the value or throws the failure.
  PERCYCLE_INLINE view get() const& { return static_cast<view>(awaited().value()); }
  T get() && {
    const stage last = std::move(*this);
    const detail::result_view<T> given = last.awaited();
    return static_cast<T>(given.take(last.state_->has_one_owner()));
  }

  /// Throws errc::timed_out at the limit, and leaves the future as it is.
  template <class Rep, class Period>
  view get_for(std::chrono::duration<Rep, Period> limit) const {
    if (!wait_for(limit)) failure(errc::timed_out).raise();
    return get();
  }

  stored<T> get_now(stored<T> if_pending) const {
    if (ready()) return awaited().value();
    return if_pending;
  }

  task<T> to_task() const { return bridge(detail::producer::can_give_up::yes); }
  auto operator co_await() const { return bridge(detail::producer::can_give_up::no).operator co_await(); }
  /// As for a task.
  auto or_return() const { return bridge(detail::producer::can_give_up::no).or_return(); }

  /// The future of `callback(value)`.
  template <class F>
  PERCYCLE_INLINE future<detail::call_result<F, T>> then(F callback, placement where = {}) const& {
    return apply(*this, std::move(callback), where);
  }
  template <class F>
  PERCYCLE_INLINE future<detail::call_result<F, T>> then(F callback, placement where = {}) && {
    return apply(std::move(*this), std::move(callback), where);
  }

  /// The outcome of the future or task that `callback(value)` returns.
  template <class F, class U = typename detail::call_result<F, T>::value_type>
  future<U> compose(F callback, placement where = {}) const {
    return access::derive<U, trigger::value>(*this, where, [f = std::move(callback)](result& input) mutable {
      return access::state_to_follow<U>(detail::call_with_values(f, input));
    });
  }

  /// The future of `callback(outcome)`, whatever the outcome.
  template <class F, class U = std::decay_t<std::invoke_result_t<F&, const outcome<T>&>>>
  future<U> handle(F callback, placement where = {}) const {
    return access::derive<U, trigger::any>(*this, where, [f = std::move(callback)](result& input) mutable {
      return detail::result<U>::of([&] { return call_with_outcome(f, input); });
    });
  }

  /// The same outcome, once `callback(outcome)` has seen it. If both fail, the earlier failure stands.
  template <std::invocable<const outcome<T>&> F>
  future<T> when_complete(F callback, placement where = {}) const {
    return access::derive<T, trigger::any>(*this, where, [f = std::move(callback)](result& input) mutable {
      detail::attempt([&] { static_cast<void>(call_with_outcome(f, input)); },
                      [&](failure thrown) {
                        if (input.failed() != nullptr) return detail::report_unread(thrown);
                        input = result::make(std::move(thrown));
                      });
      return std::move(input);
    });
  }

  /// The same value, or `callback(failure)` in place of a failure.
  template <std::invocable<const failure&> F>
  future<T> exceptionally(F callback, placement where = {}) const {
    return access::derive<T, trigger::failure>(
        *this, where, [f = std::move(callback)](result& input) mutable {
          return result::of([&] { return call_with_failure(f, input); });
        });
  }

  /// The same value, or the outcome of the future or task that `callback(failure)` returns.
  template <std::invocable<const failure&> F>
  future<T> exceptionally_compose(F callback, placement where = {}) const {
    return access::derive<T, trigger::failure>(
        *this, where, [f = std::move(callback)](result& input) mutable {
          return access::state_to_follow<T>(call_with_failure(f, input));
        });
  }

  /// A new future with the same outcome. Completing it leaves this one alone.
  future<T> copy() const { return via(checked()->default_executor); }

  /// A copy with another default executor, which the futures derived from it inherit.
  future<T> via(executor_ref default_executor) const {
    const auto pass = [](result& input) { return std::move(input); };
    return access::derive<T, trigger::any>(*this, {}, pass, default_executor);
  }

  /// Stop is requested once there is an outcome, since work towards one is then of no use.
  std::stop_token stop_token() const {
    const std::stop_source stopper;
    access::on_outcome(*this, [stopper = stopper]() mutable { stopper.request_stop(); });
    return stopper.get_token();
  }

 protected:
  explicit stage(detail::future_state<T>* state) noexcept : state_(state) {}

  PERCYCLE_INLINE detail::future_state<T>* checked() const {
    if (state_ == nullptr) detail::misuse(errc::moved_from);
    return state_;
  }

 private:
  friend access;

  template <class Self, class F, class U = detail::call_result<F, T>>
  PERCYCLE_INLINE static future<U> apply(Self&& self, F callback, placement where) {
    auto step = [f = std::move(callback)](result& input) mutable {
      return detail::result<U>::of([&] { return detail::call_with_values(f, input); });
    };
    return access::derive<U, trigger::value>(std::forward<Self>(self), where, std::move(step));
  }

  template <class F>
  static auto call_with_outcome(F& callback, const result& input) {
    return detail::call_once([&] { return result::pin(input); }, std::move(callback), input.whole());
  }

  template <class F>
  static auto call_with_failure(F& callback, const result& input) {
    input.mark_read();
    return detail::call_once([&] { return result::pin(input); }, std::move(callback), *input.failed());
  }

  task<T> bridge(detail::producer::can_give_up can) const {
    auto* const from = checked();
    job* swept = nullptr;
    auto* const node = new detail::task_bridge<T>(can, from->make_room(swept));
    job::run_all(from->attach(*node, nullptr));  // it has no waiter yet, so nothing follows from it
    detail::run_nested(swept);
    return task<T>(node);
  }

  PERCYCLE_INLINE detail::result_view<T> awaited() const {
    const detail::result_view<T> given = checked()->peek();
    return given ? given : block(state_, detail::never);
  }

  /// Gives none at the deadline.
  [[gnu::noinline]] static detail::result_view<T> block(detail::future_state<T>* state,
                                                        detail::clock::time_point deadline) {
    const bool may_give_up = deadline != detail::never;
    const auto is_done = [state] { return state->is_done(); };
    if (!detail::ends_without_sleep(is_done, may_give_up ? nullptr : state->producer())) {
      auto* const reader = new detail::wakeup<T>;
      job::run_all(may_give_up ? state->attach_perishable(*reader, nullptr)
                               : state->attach(*reader, nullptr));
      detail::block(*reader, deadline);
      reader->leave();
    }
    return state->peek();
  }

  detail::future_state<T>* state_;
};

}  // namespace percycle
