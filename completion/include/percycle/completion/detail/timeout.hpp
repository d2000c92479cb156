// A timer that completes a future, and the dependent that takes the timer away if it is not needed.
#pragma once

#include <memory>
#include <utility>

#include "percycle/completion/detail/future_state.hpp"
#include "percycle/completion/run_loop.hpp"

namespace percycle::detail {

template <class T>
class timeout final : public dependent<T>, public pooled {
 public:
  /// Without a fallback, the future fails with errc::timed_out.
  static void arm(future_state<T>* target, result<T> fallback, clock::duration limit, run_loop& timers) {
    if (target->is_done()) return;
    auto* const node = new timeout(target, std::move(fallback), timers);
    node->alarm_.start_after(limit);  // first, so that the dependent never looks for it too early
    run_nested(target->attach(*node, nullptr));
  }

 private:
  struct alarm final : run_loop::timer {
    alarm(run_loop& loop, timeout* of) noexcept : timer(loop), owner(of) {}
    job* step(job* rest) noexcept override {
      return owner->ring(owner->fallback_ ? std::move(owner->fallback_) : result<T>::make(errc::timed_out),
                         rest);
    }
    job* step_refused(job* rest) noexcept override {
      return owner->ring(result<T>::make(errc::refused), rest);
    }
    timeout* owner;
  };

  timeout(future_state<T>* target, result<T> fallback, run_loop& timers) noexcept
      : target_(target->retain()), fallback_(std::move(fallback)), alarm_(timers, this) {}

  job* ring(result<T> given, job* rest) noexcept {
    if (!target_->try_preempt(given, rest)) given.mark_read();
    rest = target_->release(rest);
    if (halves_.leave()) delete this;
    return rest;
  }

  job* step(job* rest) noexcept override {
    if (alarm_.cancel()) {
      rest = target_->release(rest);
      delete this;
    } else if (halves_.leave()) {
      delete this;
    }
    return rest;
  }

  future_state<T>* target_;  // owned by the alarm
  result<T> fallback_;
  alarm alarm_;
  owners halves_{2};
};

}  // namespace percycle::detail
