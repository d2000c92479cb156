// The coroutine promise behind task<T>. The frame comes from the pool, and holds the core.
#pragma once

#include <coroutine>
#include <memory>
#include <utility>

#include "percycle/completion/detail/core.hpp"
#include "percycle/completion/detail/pooled.hpp"
#include "percycle/completion/detail/trampoline.hpp"

namespace percycle {

template <class T, threading Mode>
class task;

namespace detail {

template <class T, threading Mode>
struct promise;

template <class T, threading Mode>
struct promise_base : embedded_core<T, Mode>, pooled {
  using handle = std::coroutine_handle<promise<T, Mode>>;

  struct publisher : std::suspend_always {
    // Not inlined: the frame may be freed in here, so no local may be placed in it.
    [[gnu::noinline]] void await_suspend(handle self) const noexcept {
      if (job* continuation = self.promise().publish(nullptr)) continue_after(self.address(), *continuation);
    }
  };

  promise_base() noexcept : embedded_core<T, Mode>(destroy_frame) {}

  task<T, Mode> get_return_object() noexcept { return task<T, Mode>(this); }
  std::suspend_never initial_suspend() const noexcept { return {}; }
  publisher final_suspend() const noexcept { return {}; }
  void unhandled_exception() noexcept { rewrite(failure::current()); }

 protected:
  /// A local's destructor may throw after `co_return`, and the body then ends a second time.
  template <class... Args>
  PERCYCLE_INLINE void rewrite(Args&&... args) noexcept {
    if (std::exchange(written_, true)) std::destroy_at(&this->result());
    this->write(std::forward<Args>(args)...);
  }

 private:
  static void destroy_frame(embedded_core<T, Mode>* self) {
    handle::from_promise(*static_cast<promise<T, Mode>*>(self)).destroy();
  }

  bool written_ = false;
};

template <class T, threading Mode>
struct promise : promise_base<T, Mode> {
  promise() noexcept {}  // an aggregate would be initialised from the coroutine's arguments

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
  promise() noexcept {}  // an aggregate would be initialised from the coroutine's arguments

  void return_void() noexcept { this->rewrite(std::in_place); }
};

}  // namespace detail
}  // namespace percycle
