// The waiting side of a one-shot completion, and the return type of an eager coroutine.
#pragma once

#include <concepts>
#include <coroutine>
#include <functional>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include "percycle/completion/detail/blocking.hpp"
#include "percycle/completion/detail/core.hpp"
#include "percycle/completion/detail/pooled.hpp"
#include "percycle/completion/detail/promise.hpp"
#include "percycle/completion/detail/trampoline.hpp"

namespace percycle {

namespace detail {
template <class Type>
inline constexpr bool is_task = false;
template <class T, threading Mode>
inline constexpr bool is_task<task<T, Mode>> = true;
template <class Type>
concept any_task = is_task<Type>;

/// Calls a callback that is called only once. A lambda that is a coroutine reads its captures through its
/// closure, and its arguments through references. So if it returns a task, the callback, its temporary
/// arguments, and what `owner_of_others()` gives are kept until that task ends.
template <class Owner, class F, class... Args>
decltype(auto) call_once(Owner owner_of_others, F&& callback, Args&&... args);
}  // namespace detail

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
  bool ready() const { return checked(errc::second_read)->is_ready(); }
  percycle::status status() const { return ready() ? core_->result().status() : status::pending; }

  /// Reads a result that is there: the value, or a throw of the failure.
  PERCYCLE_INLINE T take() { return reading(release_ready()).value(); }
  /// Reads a result that is there, without throwing its failure.
  PERCYCLE_INLINE outcome<T> take_outcome() { return reading(release_ready()).whole(); }

  /// Sleeps until the result is there. A local task that is not ready throws, since nobody could wake it.
  PERCYCLE_INLINE void wait() {
    if (checked(errc::second_waiter)->is_ready()) return;
    if constexpr (Mode == threading::local) detail::misuse(errc::not_ready);
    block();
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
    if (checked(errc::second_waiter)->is_ready() && detail::may_nest()) {
      const detail::nesting level;
      return deliver(std::exchange(core_, nullptr), std::forward<F>(callback));
    }
    auto* node = new continuation<std::decay_t<F>>(core_, std::forward<F>(callback));
    if (!std::exchange(core_, nullptr)->attach(*node)) node->run();
  }

  /// Lets the work go on unwatched. A failure goes to the handler of unread failures.
  void detach() noexcept { *this = task(); }

  auto operator co_await() { return awaiter<reads::value>(release(errc::second_waiter)); }
  /// `co_await task.or_return()` gives the value, or ends the coroutine with the failure, without a throw.
  auto or_return() { return awaiter<reads::value_or_return>(release(errc::second_waiter)); }
  /// `co_await task.as_outcome()` gives an outcome<T> and does not throw its failure.
  auto as_outcome() { return awaiter<reads::outcome>(release(errc::second_waiter)); }
  /// `co_await task.when_ready()` gives the task back, finished and unread.
  auto when_ready() { return awaiter<reads::nothing>(release(errc::second_waiter)); }

 private:
  friend core* core_of(const task& of) noexcept { return of.core_; }
  friend core* release_core(task& of) noexcept { return std::exchange(of.core_, nullptr); }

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

  enum class reads { value, value_or_return, outcome, nothing };

  template <reads What>
  class awaiter final : job {
   public:
    explicit awaiter(core* state) noexcept : task_(state) {}

    PERCYCLE_INLINE bool await_ready() const noexcept {
      return task_.core_->state().is_done() && (!returns || task_.core_->result().has_value());
    }
    template <class Promise>
    PERCYCLE_INLINE bool await_suspend(std::coroutine_handle<Promise> coroutine) noexcept {
      static_assert(!returns || detail::task_promise<Promise>,
                    "or_return needs a coroutine that returns a task");
      waiter_ = coroutine;
      if constexpr (returns) {
        if (!task_.core_->state().is_done() && task_.core_->attach(*this)) return true;
        return returned_at_once();
      } else {
        return task_.core_->attach(*this);
      }
    }
    PERCYCLE_INLINE auto await_resume() {
      core* const finished = std::exchange(task_.core_, nullptr);
      if constexpr (What == reads::value || returns) return reading(finished).value();
      if constexpr (What == reads::outcome) return reading(finished).whole();
      if constexpr (What == reads::nothing) return task(finished);
    }

   private:
    static constexpr bool returns = What == reads::value_or_return;

    job* step(job* rest) noexcept override {
      if (const failure* failed = task_.core_->result().failure()) [[unlikely]] {
        if (returns || (What != reads::nothing && waiter_.must_end(*failed))) return end_waiter(rest);
      }
      return waiter_.resume(rest);
    }

    /// Not inlined, because it frees the frame.
    [[gnu::noinline]] bool returned_at_once() noexcept {
      if (task_.core_->result().has_value()) return false;
      void* const frame = waiter_.frame();
      detail::continue_after(frame, end_waiter(nullptr));
      return true;
    }

    /// This awaiter goes with the frame.
    job* end_waiter(job* rest) noexcept {
      reading input(std::exchange(task_.core_, nullptr));
      return waiter_.end(*input.whole().failure(), rest);
    }

    task task_;
    detail::suspended waiter_;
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
    if (!state->is_ready()) detail::misuse(errc::not_ready);
    core_ = nullptr;
    return state;
  }

  template <class F>
  static void deliver(core* state, F&& callback) noexcept {
    detail::attempt(
        [&] {
          static_cast<void>(
              detail::call_once([] { return unit(); }, std::forward<F>(callback), reading(state).whole()));
        },
        detail::report_unread);
  }

  [[gnu::noinline]] void block() {
    struct alarm final : job, detail::sleeper {
      job* step(job* rest) noexcept override {
        wake();
        return rest;
      }
    };
    core* const state = core_;
    const detail::scoped_value<core*> turns_a_second_waiter_away(core_, nullptr);
    if (detail::ends_without_sleep([state] { return state->state().is_done(); })) return;
    alarm waiter;
    if (state->attach(waiter)) detail::block(waiter, detail::never);
  }

  core* core_ = nullptr;
};

/// A task whose producer and waiter are on one thread. It uses no locked instruction.
template <class T = void>
using local_task = task<T, threading::local>;

namespace detail {
template <class T, threading Mode>
task<T, Mode> task_for(task_node<T, Mode>* node) noexcept {
  return task<T, Mode>(node);
}

template <class Task, class... Args>
PERCYCLE_INLINE inline Task finished_task(Args&&... args) {
  auto* const slot = core<typename Task::value_type, Task::mode>::rent_slot();
  slot->write(std::forward<Args>(args)...);
  slot->publish_unshared();
  return Task(slot);
}

template <class T, threading Mode, class... Kept>
task<T, Mode> keep_until_end(task<T, Mode> pending, Kept... /*kept*/) {
  co_return co_await pending.or_return();
}

/// As an lvalue, unless it asks for an rvalue.
template <class F, class... Args>
PERCYCLE_INLINE inline decltype(auto) invoke_last(F& callback, Args&&... args) {
  if constexpr (std::invocable<F&, Args...>) {
    return std::invoke(callback, std::forward<Args>(args)...);
  } else {
    return std::invoke(std::move(callback), std::forward<Args>(args)...);
  }
}

template <class Owner, class F, class... Args>
PERCYCLE_INLINE inline decltype(auto) call_once(Owner owner_of_others, F&& callback, Args&&... args) {
  if constexpr (any_task<decltype(invoke_last(callback, std::forward<Args>(args)...))>) {
    auto kept = make_pooled<std::tuple<std::decay_t<F>, Args...>>(std::forward<F>(callback),
                                                                  std::forward<Args>(args)...);
    auto started =
        std::apply([](auto& own, auto&... given) { return invoke_last(own, static_cast<Args&&>(given)...); },
                   kept->value);
    if (!started.valid() || started.ready()) return started;
    return keep_until_end(std::move(started), std::move(kept), owner_of_others());
  } else {
    return invoke_last(callback, std::forward<Args>(args)...);
  }
}
}  // namespace detail

template <class T>
task<std::decay_t<T>> ready_task(T&& value) {
  return detail::finished_task<task<std::decay_t<T>>>(std::in_place, std::forward<T>(value));
}

inline task<> ready_task() { return detail::finished_task<task<>>(std::in_place); }

template <class T = void>
task<T> failed_task(failure failed) {
  return detail::finished_task<task<T>>(std::move(failed));
}

}  // namespace percycle
