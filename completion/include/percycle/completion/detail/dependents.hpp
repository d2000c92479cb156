// The dependents of one future.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "percycle/completion/detail/blocking.hpp"
#include "percycle/completion/detail/core.hpp"
#include "percycle/completion/detail/future_state.hpp"

namespace percycle::detail {

/// Passes a result on to a state that it owns.
template <class T>
class relay final : public dependent<T>, public pooled {
 public:
  explicit relay(future_state<T>* target) noexcept : target_(target) {}

 private:
  job* step(job* rest) noexcept override {
    rest = target_->finish(std::move(this->input), rest);
    delete this;
    return rest;
  }

  future_state<T>* target_;
};

/// Which outcomes a callback is for. The others pass it by.
enum class trigger { value, failure, any };

/// One link of a chain, in one block: the input's dependent, the executor's job and the output's state.
/// `Step` takes the input's result, and gives a result<U>, or the state of a future to wait for.
template <class T, class U, trigger Trigger, class Step>
class link final : public future_state<U>, public dependent<T> {
 public:
  PERCYCLE_INLINE link(executor_ref inherited, executor_ref where, Step&& step)
      : future_state<U>(inherited, true), where_(where), step_(std::move(step)) {}

 private:
  job* step(job* rest) noexcept override {
    if (this->is_done()) return skip({}, rest);  // completed from outside, so the callback is of no use
    if constexpr (Trigger == trigger::value) {
      if (const failure* failed = this->input.failed()) return fail(*failed, rest);
    } else if constexpr (Trigger == trigger::failure) {
      if (this->input.failed() == nullptr) return skip(std::move(this->input), rest);
    }
    result<U> output;
    try {
      if (where_) {
        std::exchange(where_, {}).execute(*this);
        return rest;
      }
      if constexpr (std::is_same_v<std::invoke_result_t<Step&, result<T>&>, result<U>>) {
        output = (*step_)(this->input);
      } else {
        future_state<U>* const inner = (*step_)(this->input);
        return wait_for(inner, rest);
      }
    } catch (...) {
      output = result<U>::make(failure::current());
    }
    return end(std::move(output), rest);
  }

  job* step_refused(job* rest) noexcept override { return fail(errc::refused, rest); }

  [[gnu::noinline]] job* fail(failure failed, job* rest) noexcept {
    return skip(result<U>::make(std::move(failed)), rest);
  }

  [[gnu::noinline]] job* skip(result<U> output, job* rest) noexcept { return end(std::move(output), rest); }

  PERCYCLE_INLINE job* end(result<U> output, job* rest) noexcept {
    let_go();
    return this->template finish<link>(std::move(output), rest);
  }

  job* wait_for(future_state<U>* inner, job* rest) noexcept {
    let_go();
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): a failure would need memory too
    return inner->attach_and_release(*new relay<U>(this), rest);
  }

  PERCYCLE_INLINE void let_go() noexcept {
    step_.reset();
    this->input = {};
  }

  executor_ref where_;
  std::optional<Step> step_;
};

/// Completes a task.
template <class T>
class task_bridge final : public dependent<T>, public task_node<task_bridge<T>, T>, public pooled {
  job* step(job* rest) noexcept override {
    {
      const result<T> given = std::move(this->input);
      try {
        given.failed() == nullptr ? this->write(std::in_place, given.take()) : this->write(*given.failed());
      } catch (...) {
        this->write(failure::current());
      }
    }
    return this->publish(rest);
  }
};

/// Wakes a blocked reader. It is owned by the reader and the future, and expires if the reader gives up.
template <class T>
class wakeup final : public dependent<T>, public sleeper, public pooled {
 public:
  // Urgent, because a callback ahead of it in the list might be waiting for the reader.
  wakeup() noexcept : dependent<T>(true) {}

  void leave() noexcept {
    if (owners_.leave()) delete this;
  }

 private:
  job* step(job* rest) noexcept override {
    wake();
    leave();
    return rest;
  }

  bool try_expire() noexcept override {
    if (owners_.count() > 1) return false;
    delete this;
    return true;
  }

  owners owners_{2};
};

}  // namespace percycle::detail
