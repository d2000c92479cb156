// The waiting side of a one-shot completion, and the return type of an eager coroutine.
#pragma once

#include <concepts>
#include <coroutine>
#include <functional>
#include <type_traits>
#include <utility>

#include "percycle/completion/detail/blocking.hpp"
#include "percycle/completion/detail/core.hpp"
#include "percycle/completion/detail/pooled.hpp"
#include "percycle/completion/detail/promise.hpp"
#include "percycle/completion/detail/trampoline.hpp"

namespace percycle {

/// One result, for one waiter. Reading, awaiting or attaching consumes the task; dropping it lets the work
/// go on unwatched. Like any object, a task is used by one thread at a time.
template <class T = void, threading Mode = threading::concurrent>
class [[nodiscard]] task {
  using core = detail::core<T, Mode>;

 public:
  using value_type = T;
  using promise_type = detail::promise<T, Mode>;
  static constexpr threading mode = Mode;

  task() = default;
  explicit task(core* state) noexcept : core_(state) {}
  task(task&& other) noexcept : core_(std::exchange(other.core_, nullptr)) {}
  task& operator=(task&& other) noexcept {
    task old(std::move(other));
    std::swap(core_, old.core_);
    return *this;
  }
  PERCYCLE_INLINE ~task() {
    if (core_ != nullptr) [[unlikely]] {
      core_->abandon();
    }
  }

  /// False once consumed or moved from.
  bool valid() const noexcept { return core_ != nullptr; }
  bool ready() const { return checked(errc::second_read)->state().is_done(); }
  percycle::status status() const { return ready() ? core_->result().status() : status::pending; }

  /// Reads a result that is there: the value, or a throw of the failure.
  PERCYCLE_INLINE T take() { return reading(release_ready()).value(); }
  /// Reads a result that is there, without throwing its failure.
  PERCYCLE_INLINE outcome<T> take_outcome() { return reading(release_ready()).whole(); }

  /// Sleeps until the result is there. A local task that is not ready throws, since nobody could wake it.
  PERCYCLE_INLINE void wait() {
    if (checked(errc::second_waiter)->state().is_done()) return;
    if constexpr (Mode == threading::local) detail::misuse(errc::not_ready);
    core_ = block(std::exchange(core_, nullptr));  // empty meanwhile, which turns a second waiter away
  }

  /// Waits, then takes.
  PERCYCLE_INLINE T get() {
    wait();
    return reading(std::exchange(core_, nullptr)).value();
  }

  /// Calls `callback(outcome<T>&&)` once: now if the result is there, else on the completing thread. What
  /// the callback throws goes to the handler of unread failures.
  template <std::invocable<outcome<T>> F>
  void on_complete(F&& callback) {
    if (checked(errc::second_waiter)->state().is_done()) {
      return deliver(std::exchange(core_, nullptr), std::forward<F>(callback));
    }
    auto* node = new continuation<std::decay_t<F>>(core_, std::forward<F>(callback));
    if (!std::exchange(core_, nullptr)->attach(*node)) node->run();
  }

  /// Lets the work go on unwatched. A failure goes to the handler of unread failures.
  void detach() noexcept { *this = task(); }

  auto operator co_await() { return awaiter<reads::value>(release(errc::second_waiter)); }
  /// `co_await task.as_outcome()` gives an outcome<T> and does not throw its failure.
  auto as_outcome() { return awaiter<reads::outcome>(release(errc::second_waiter)); }
  /// `co_await task.when_ready()` gives the task back, finished and unread.
  auto when_ready() { return awaiter<reads::nothing>(release(errc::second_waiter)); }

 private:
  /// Recycles the core when the read is over, however it ends.
  class reading {
   public:
    explicit reading(core* state) noexcept : core_(state) {}
    reading(const reading&) = delete;
    PERCYCLE_INLINE ~reading() { core_->recycle(); }

    PERCYCLE_INLINE T value() { return static_cast<T>(std::move(core_->result()).value()); }
    outcome<T>&& whole() noexcept { return std::move(core_->result()); }

   private:
    core* core_;
  };

  template <class F>
  struct continuation final : job, detail::pooled {
    template <class G>
    continuation(core* from, G&& function) : source(from), callback(std::forward<G>(function)) {}
    job* step(job* rest) noexcept override {
      deliver(source, std::move(callback));
      delete this;
      return rest;
    }
    core* source;
    F callback;
  };

  enum class reads { value, outcome, nothing };

  template <reads What>
  class awaiter final : job {
   public:
    explicit awaiter(core* state) noexcept : task_(state) {}

    bool await_ready() const { return task_.ready(); }
    bool await_suspend(std::coroutine_handle<> coroutine) noexcept {
      coroutine_ = coroutine;
      return task_.core_->attach(*this);
    }
    PERCYCLE_INLINE auto await_resume() {
      core* const finished = std::exchange(task_.core_, nullptr);
      if constexpr (What == reads::value) return reading(finished).value();
      if constexpr (What == reads::outcome) return reading(finished).whole();
      if constexpr (What == reads::nothing) return task(finished);
    }

   private:
    job* step(job* rest) noexcept override { return detail::resume(coroutine_, rest); }

    task task_;
    std::coroutine_handle<> coroutine_;
  };

  PERCYCLE_INLINE core* checked(errc otherwise) const {
    if (core_ == nullptr) detail::misuse(otherwise);
    return core_;
  }

  core* release(errc otherwise) {
    checked(otherwise);
    return std::exchange(core_, nullptr);
  }

  PERCYCLE_INLINE core* release_ready() {
    core* const state = checked(errc::second_read);
    if (!state->state().is_done()) detail::misuse(errc::not_ready);
    core_ = nullptr;
    return state;
  }

  template <class F>
  static void deliver(core* state, F&& callback) noexcept {
    try {
      std::invoke(std::forward<F>(callback), reading(state).whole());
    } catch (...) {
      detail::report_unread(failure::current());
    }
  }

  [[gnu::noinline]] static core* block(core* state) noexcept {
    struct alarm final : job, detail::sleeper {
      job* step(job* rest) noexcept override {
        wake();
        return rest;
      }
    };
    detail::run_put_off();
    if (detail::soon([state] { return state->state().is_done(); })) return state;
    alarm waiter;
    if (state->attach(waiter)) waiter.sleep_until(detail::clock::time_point::max());
    return state;
  }

  core* core_ = nullptr;
};

/// A task whose producer and waiter are on one thread. It uses no locked instruction.
template <class T = void>
using local_task = task<T, threading::local>;

}  // namespace percycle
