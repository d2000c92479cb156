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
  template <class Duration>
  static void arm(future_state<T>* target, result<T> fallback, Duration limit, run_loop& timers) {
    if (target->is_done()) return;
    auto* const node = new timeout(target, std::move(fallback));
    node->alarm_.deadline = deadline_after(limit);
    timers.schedule(node->alarm_);  // first, so that the dependent never looks for it too early
    job::run_all(target->attach(*node, nullptr));
  }

 private:
  struct alarm final : run_loop::timer {
    explicit alarm(timeout* of) noexcept : owner(of) {}
    job* step(job* rest) noexcept override { return owner->ring(std::move(owner->fallback_), rest); }
    job* step_refused(job* rest) noexcept override {
      return owner->ring(result<T>::make(failure(errc::refused)), rest);
    }
    timeout* owner;
  };

  timeout(future_state<T>* target, result<T> fallback) noexcept
      : target_(target->retain()), fallback_(std::move(fallback)) {}

  job* ring(result<T> given, job* rest) noexcept {
    rest = target_->finish(std::move(given), rest);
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
  alarm alarm_{this};
  owners halves_{2};
};

}  // namespace percycle::detail
