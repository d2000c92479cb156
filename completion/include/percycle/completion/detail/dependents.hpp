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

  bool try_expire() noexcept override {
    if (!target_->is_done()) return false;
    job::run_all(target_->release(nullptr));
    delete this;
    return true;
  }

  future_state<T>* target_;
};

/// Keeps an executor expecting work until a future has its outcome, wherever that comes from.
template <class T>
class guard_holder final : public dependent<T>, public pooled {
 public:
  explicit guard_holder(work_guard guard) noexcept : guard_(std::move(guard)) {}

 private:
  job* step(job* rest) noexcept override {
    delete this;
    return rest;
  }

  work_guard guard_;
};

/// Which outcomes a callback is for. The others pass it by.
enum class trigger { value, failure, any };

/// One link of a chain, in one block: the input's dependent, the executor's job and the output's state.
/// `Step` takes the input's result, and gives a result<U>, or the state of a future to wait for.
template <class T, class U, trigger Trigger, class Step>
class link final : public future_state<U>, public dependent<T> {
 public:
  PERCYCLE_INLINE link(executor_ref inherited, executor_ref where, Step&& step)
      : future_state<U>(inherited, true), where_(where), step_(std::move(step)) {
    if (work_guard guard = where.expect_work()) [[unlikely]] {
      this->seed(*new guard_holder<U>(std::move(guard)));
    }
  }

  const job* producer() const noexcept override { return this->has_dependents() ? nullptr : this; }

 private:
  job* step(job* rest) noexcept override {
    if (this->is_done()) return skip({}, rest);  // completed from outside, so the callback is of no use
    if constexpr (Trigger == trigger::value) {
      if (this->input.failed() != nullptr) return pass_failure_on(rest);
    } else if constexpr (Trigger == trigger::failure) {
      if (this->input.failed() == nullptr) return skip(std::move(this->input), rest);
    }
    if (where_) [[unlikely]] {
      return hand_over(rest);
    }
    const auto fail = [](failure thrown) { return result<U>::make(std::move(thrown)); };
    if constexpr (std::is_same_v<std::invoke_result_t<Step&, result<T>&>, result<U>>) {
      return end(attempt([this] { return (*step_)(this->input); }, fail), rest);
    } else {
      return attempt([&] { return wait_for((*step_)(this->input), rest); },
                     [&](failure thrown) { return skip(fail(std::move(thrown)), rest); });
    }
  }

  job* step_refused(job* rest) noexcept override { return skip(result<U>::make(errc::refused), rest); }

  bool try_expire() noexcept override {
    if (!this->is_done()) return false;
    job::run_all(skip({}, nullptr));
    return true;
  }

  [[gnu::noinline]] job* hand_over(job* rest) noexcept {
    return attempt(
        [&] {
          std::exchange(where_, {}).execute(*this);
          return rest;
        },
        [&](failure thrown) { return skip(result<U>::make(std::move(thrown)), rest); });
  }

  [[gnu::noinline]] job* pass_failure_on(job* rest) noexcept {
    return skip(result<U>::pass_on(std::move(this->input)), rest);
  }

  [[gnu::noinline]] job* skip(result<U> output, job* rest) noexcept { return end(std::move(output), rest); }

  PERCYCLE_INLINE job* end(result<U> output, job* rest) noexcept {
    let_go();
    return this->template finish<link>(std::move(output), rest);
  }

  job* wait_for(future_state<U>* inner, job* rest) noexcept {
    let_go();
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): a failure would need memory too
    return inner->attach_and_release(*new relay<U>(this), *this, rest);
  }

  PERCYCLE_INLINE void let_go() noexcept {
    step_.reset();
    this->input = {};
  }

  executor_ref where_;
  std::optional<Step> step_;
};

/// Completes a task, which takes over the duty to report a failure.
template <class T>
class task_bridge final : public dependent<T>, public task_node<T> {
  using can_give_up = producer::can_give_up;

 public:
  /// One that can give up costs two locked instructions more.
  task_bridge(can_give_up can, sweep_notes::number input_number) noexcept
      : task_node<T>(can), input_number_(input_number) {
    if (can == can_give_up::yes) this->retain();  // for the future, which may keep it after the task has gone
  }

 private:
  bool claim() noexcept { return !claimed_.exchange(true, std::memory_order_relaxed); }  // guards no data

  job* step(job* rest) noexcept override {
    if (this->gives_up == can_give_up::no) return complete(rest);
    if (claim()) rest = complete(rest);
    this->input = {};
    this->release();
    return rest;
  }

  job* complete(job* rest) noexcept {
    {
      const result<T> given = std::move(this->input);
      given.mark_read();
      attempt(
          [&] { given.failed() ? this->write(*given.failed()) : this->write(std::in_place, given.take()); },
          [this](failure thrown) { this->write(std::move(thrown)); });
    }
    return this->publish(rest);
  }

  job* give_up(job* rest) noexcept override {
    if (!claim()) return rest;
    process::sweeps_wanted.leave_for(input_number_);
    return this->finish(rest, failure::canceled());
  }

  bool try_expire() noexcept override {
    if (!claimed_.load(std::memory_order_relaxed)) return false;
    this->release();
    return true;
  }

  sweep_notes::number input_number_;
  atomic<bool> claimed_{false};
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
