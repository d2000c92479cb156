// The nodes behind yield, delay and their kin.
#pragma once

#include <atomic>
#include <utility>

#include "percycle/completion/cancel_token.hpp"
#include "percycle/completion/detail/core.hpp"
#include "percycle/completion/run_loop.hpp"

namespace percycle::detail {

/// The loop completes a wait, also a stopped one. The exception is a scope that goes: it completes the wait
/// itself, and leaves the node for the loop to free. The token's lock decides between the two.
template <class Job>
class loop_wait : public Job, public task_node<void>, protected stop_listener {
 protected:
  template <class... Args>
  explicit loop_wait(Args&... args) noexcept : Job(args...), task_node(can_give_up::yes) {}

  template <class Outcome>
  job* end(job* rest, Outcome how) noexcept {
    if (stop_listening()) return finish(rest, std::move(how));
    release();
    return rest;
  }

  job* step_refused(job* rest) noexcept override {
    return end(rest, stop_requested() ? failure::canceled() : errc::refused);
  }

  job* on_stop(haste how, job* rest) noexcept override {
    if (how == haste::next_tick) return rest;
    unlink();
    retain();
    return finish(rest, failure::canceled());
  }
};

/// Asks a condition once in each tick.
template <class Condition>
class tick_wait final : public loop_wait<job> {
 public:
  template <class Given>
  tick_wait(run_loop& loop, Given&& holds) : loop_(loop), holds_(std::forward<Given>(holds)) {}

  tick_wait* begin(const cancel_token& stop) noexcept {
    listen(state_of(stop));
    loop_.execute(*this);
    return this;
  }

 private:
  job* step(job* rest) noexcept override {
    if (stop_requested() || unwanted_.load(std::memory_order_relaxed)) return end(rest, failure::canceled());
    return attempt(
        [&] {
          if (holds_()) return end(rest, std::in_place);
          loop_.execute(*this);
          return rest;
        },
        [&](failure failed) { return end(rest, std::move(failed)); });
  }

  job* give_up(job* rest) noexcept override {
    unwanted_.store(true, std::memory_order_relaxed);
    return rest;
  }

  run_loop& loop_;
  std::atomic<bool> unwanted_ = false;
  Condition holds_;
};

/// Like a yield, but it is queued only once it is awaited, so that its waiter is sure to go on in the loop.
class loop_entry final : public loop_wait<job> {
 public:
  loop_entry(run_loop& loop, const cancel_token& stop) noexcept : loop_(loop), stop_(stop) {
    state().set_unshared(state_word<threading::concurrent>::claimed);
  }

 private:
  job* start() noexcept override {
    run_loop& loop = loop_;
    listen(state_of(stop_));
    loop.execute(*this);
    return nullptr;
  }
  job* step(job* rest) noexcept override { return end(rest, std::in_place); }

  run_loop& loop_;
  const cancel_token& stop_;
};

class timed_wait final : public loop_wait<run_loop::timer> {
 public:
  /// With a `home`, the wait goes on to that executor when its time has come, and ends there.
  timed_wait(run_loop& loop, const cancel_token& stop, executor_ref home = {}) noexcept
      : loop_wait(loop), home_(home) {
    if (listen(state_of(stop))) expedite();
  }

 private:
  job* step(job* rest) noexcept override {
    if (stop_requested()) return end(rest, failure::canceled());
    if (!home_) return end(rest, std::in_place);
    return attempt(
        [&] {
          std::exchange(home_, {}).execute(*this);
          return rest;
        },
        [&](failure failed) { return end(rest, std::move(failed)); });
  }

  job* on_stop(haste how, job* rest) noexcept override {
    expedite();
    return loop_wait::on_stop(how, rest);
  }

  job* give_up(job* rest) noexcept override { return cancel() ? end(rest, failure::canceled()) : rest; }

  executor_ref home_;
};

}  // namespace percycle::detail
