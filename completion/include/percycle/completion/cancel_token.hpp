// A stop token whose state comes from the pool, and whose waits a scope can end at once.
#pragma once

#include <utility>

#include "percycle/completion/detail/stop_state.hpp"

namespace percycle {

namespace detail {
class stopper;
}

/// Tells work that it should stop. A scope, a timeout or a join hands one out, and a std::stop_token converts
/// to one. Copies may be used on any threads.
class cancel_token {
 public:
  /// One that never stops.
  cancel_token() = default;
  cancel_token(const std::stop_token& followed)
      : state_(followed.stop_possible() ? new detail::stop_state(followed) : nullptr) {}

  cancel_token(const cancel_token& other) noexcept : state_(other.state_) {
    if (state_ != nullptr) state_->retain();
  }
  cancel_token(cancel_token&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  cancel_token& operator=(cancel_token other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~cancel_token() {
    if (state_ != nullptr) state_->release();
  }

  bool stop_requested() const noexcept { return state_ != nullptr && state_->stop_requested(); }

  /// For other libraries, and for std::stop_callback. The first call allocates.
  std::stop_token to_std() const { return state_ != nullptr ? state_->to_std() : std::stop_token(); }

 private:
  friend detail::stopper;
  friend detail::stop_state* state_of(const cancel_token& token) noexcept { return token.state_; }

  detail::stop_state* state_ = nullptr;
};

namespace detail {

/// The source of a token, which also stops when an outer token does.
class stopper final : stop_listener {
 public:
  explicit stopper(const cancel_token& outer) {
    token_.state_ = new stop_state;
    if (listen(state_of(outer))) request_stop();
  }
  ~stopper() { stop_listening(); }

  const cancel_token& token() const noexcept { return token_; }

  /// The jobs that this runs may destroy the stopper.
  void request_stop(haste how = haste::next_tick) const noexcept {
    run_nested(token_.state_->request_stop(how, nullptr));
  }

 private:
  /// A job of its own, so that stoppers may nest to any depth.
  struct relayed_stop final : job, pooled {
    relayed_stop(cancel_token to, haste how_soon) noexcept : target(std::move(to)), how(how_soon) {}
    job* step(job* rest) noexcept override {
      rest = target.state_->request_stop(how, rest);
      delete this;
      return rest;
    }
    cancel_token target;
    haste how;
  };

  job* on_stop(haste how, job* rest) noexcept override {
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): a failure would need memory too
    return (new relayed_stop(token_, how))->before(rest);
  }

  cancel_token token_;
};

}  // namespace detail
}  // namespace percycle
