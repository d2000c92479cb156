// The coroutine promise behind task<T>. The frame comes from the pool, and goes back as soon as the coroutine
// ends. The result is in a slot, which outlives it.
#pragma once

#include <concepts>
#include <coroutine>
#include <memory>
#include <utility>

#include "percycle/completion/detail/core.hpp"
#include "percycle/completion/detail/pooled.hpp"
#include "percycle/completion/detail/trampoline.hpp"
#include "percycle/completion/executor.hpp"

namespace percycle {

template <class T, threading Mode>
class task;

namespace detail {

template <class T, threading Mode>
struct promise;

struct any_promise : pooled {
  work_guard guard;  // of the last executor that the coroutine has switched to, and that needs one
};

template <class Promise>
concept task_promise = std::derived_from<Promise, any_promise>;

template <class T, threading Mode>
class promise_base : public any_promise {
  using handle = std::coroutine_handle<promise<T, Mode>>;

  // Neither `await_suspend` is inlined: the frame is freed in there, so no local may be placed in it.
  struct final_awaiter : std::suspend_always {
    [[gnu::noinline]] void await_suspend(handle self) const noexcept {
      continue_after(self.address(), finish(self, nullptr));
    }
  };
  struct failing_awaiter : std::suspend_always {
    [[gnu::noinline]] void await_suspend(handle self) const noexcept { final_awaiter().await_suspend(self); }
    [[noreturn]] void await_resume() const noexcept { __builtin_unreachable(); }
  };

 public:
  task<T, Mode> get_return_object() noexcept { return task<T, Mode>(core_); }
  std::suspend_never initial_suspend() const noexcept { return {}; }
  final_awaiter final_suspend() const noexcept { return {}; }
  void unhandled_exception() noexcept { rewrite(failure::current()); }

  /// `co_yield failure` ends any task without a throw.
  failing_awaiter yield_value(failure failed) noexcept {
    rewrite(std::move(failed));
    return {};
  }

  /// Ends a suspended coroutine with a failure.
  static job* end(std::coroutine_handle<> coroutine, const failure& failed, job* rest) noexcept {
    const handle self = handle::from_address(coroutine.address());
    self.promise().rewrite(failed);
    return finish(self, rest);
  }

 protected:
  /// A local's destructor may throw after `co_return`, and the body then ends a second time.
  template <class... Args>
  PERCYCLE_INLINE void rewrite(Args&&... args) noexcept {
    if (std::exchange(written_, true)) std::destroy_at(&core_->result());
    core_->write(std::forward<Args>(args)...);
  }

 private:
  /// The parameters go first, so that whoever sees the result can rely on what their destructors do.
  PERCYCLE_INLINE static job* finish(handle self, job* rest) noexcept {
    core<T, Mode>* const state = self.promise().core_;
    const work_guard until_published = std::move(self.promise().guard);
    self.destroy();
    return state->publish(rest);
  }

  core<T, Mode>* core_ = core<T, Mode>::rent_slot();
  bool written_ = false;
};

template <class T, threading Mode>
struct promise : promise_base<T, Mode> {
  promise() {}  // an aggregate would be initialised from the coroutine's arguments

  template <std::convertible_to<T> U = T>
    requires(!std::same_as<std::remove_cvref_t<U>, failure>)
  void return_value(U&& value) noexcept {
    this->rewrite(std::in_place, std::forward<U>(value));
  }
  /// `co_return failure(...)` fails the task without a throw.
  template <std::same_as<failure> Failure>
  void return_value(Failure failed) noexcept {
    this->rewrite(std::move(failed));
  }
};

template <threading Mode>
struct promise<void, Mode> : promise_base<void, Mode> {
  promise() {}  // an aggregate would be initialised from the coroutine's arguments

  void return_void() noexcept { this->rewrite(std::in_place); }
};

/// A suspended coroutine. One of ours can also be ended where it stands, which destroys its locals.
class suspended {
 public:
  suspended() = default;
  template <class Promise>
  PERCYCLE_INLINE suspended(std::coroutine_handle<Promise> coroutine) noexcept : coroutine_(coroutine) {
    if constexpr (task_promise<Promise>) end_ = Promise::end;
  }

  void* frame() const noexcept { return coroutine_.address(); }
  [[nodiscard]] job* resume(job* rest) const noexcept { return detail::resume(coroutine_, rest); }
  [[nodiscard]] job* end(const failure& failed, job* rest) const noexcept {
    return end_(coroutine_, failed, rest);
  }

  /// Whether this is one of the last rounds of `wind_down`, and the failure comes from it.
  bool must_end(const failure& failed) const noexcept {
    return process::this_thread.ends_coroutines && end_ != nullptr &&
           (failed.status() == status::canceled || failed.error() == errc::refused);
  }

 private:
  std::coroutine_handle<> coroutine_;
  job* (*end_)(std::coroutine_handle<>, const failure&, job*) noexcept = nullptr;
};

}  // namespace detail
}  // namespace percycle
