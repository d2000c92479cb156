// What the copies of a cancel_token share, and the library's nodes that listen to it.
#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>
#include <utility>

#include "percycle/completion/detail/pooled.hpp"
#include "percycle/completion/detail/spin_lock.hpp"
#include "percycle/completion/detail/stop_token.hpp"
#include "percycle/completion/job.hpp"

namespace percycle::detail {

/// When a stopped wait on a loop ends: in that loop's next tick, or now, on the thread of a scope that goes.
enum class haste { next_tick, now };

class stop_state;

/// A node of a ring.
class stop_link {
 public:
  stop_link() = default;
  stop_link(const stop_link&) = delete;

 protected:
  void unlink() noexcept {
    before_->after_ = after_;
    after_->before_ = before_;
    before_ = after_ = this;
  }

 private:
  friend stop_state;
  stop_link* before_ = this;
  stop_link* after_ = this;
};

class stop_listener : public stop_link {
 protected:
  ~stop_listener() = default;

  /// True if stop has been requested already; `on_stop` is then called only for a later request.
  bool listen(stop_state* state) noexcept;
  /// False if `on_stop` has unlinked this listener. Afterwards that is neither running nor called.
  bool stop_listening() noexcept;
  bool stop_requested() const noexcept;

  /// Called for each request, under the state's lock, so it runs no code of the user's but returns jobs.
  virtual job* on_stop(haste how, job* rest) noexcept = 0;

 private:
  friend stop_state;
  stop_state* state_ = nullptr;
};

class stop_state final : public pooled {
 public:
  stop_state() = default;
  explicit stop_state(const std::stop_token& followed) : followed_(followed) {
    following_.emplace(followed, follower{this});
  }

  void retain() noexcept {
    const std::lock_guard lock(lock_);
    ++owners_;
  }
  void release() noexcept {
    lock_.lock();
    unlock_and_release();
  }

  // Acquire: whoever sees the request also sees what came before it, as with std::stop_token.
  bool stop_requested() const noexcept { return stopped_.load(std::memory_order_acquire); }

  [[nodiscard]] job* request_stop(haste how, job* rest) noexcept {
    const std::lock_guard lock(lock_);
    if (stop_requested() && how == haste::next_tick) return rest;
    stopped_.store(true, std::memory_order_release);
    for (stop_link* each = listeners_.after_; each != &listeners_;) {
      rest = static_cast<stop_listener*>(std::exchange(each, each->after_))->on_stop(how, rest);
    }
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): a failure would need memory too
    return mirror_.stop_possible() ? (new mirrored_stop(mirror_))->before(rest) : rest;
  }

  std::stop_token to_std() {
    if (following_) return followed_;
    const std::lock_guard lock(lock_);
    if (!mirror_.stop_possible()) {
      mirror_ = std::stop_source();
      if (stop_requested()) mirror_.request_stop();  // it has no callbacks yet
    }
    return mirror_.get_token();
  }

 private:
  friend stop_listener;

  struct follower {
    // As an owner, or whoever drops the last token would wait here for the users' code.
    void operator()() const noexcept {
      stop_state* const own = state;
      if (!own->retain_unless_going()) return;
      run_nested(own->request_stop(haste::next_tick, nullptr));
      own->release();
    }
    stop_state* state;
  };

  struct mirrored_stop final : job, pooled {
    explicit mirrored_stop(std::stop_source of) noexcept : mirror(std::move(of)) {}
    job* step(job* rest) noexcept override {
      mirror.request_stop();
      delete this;
      return rest;
    }
    std::stop_source mirror;
  };

  bool retain_unless_going() noexcept {
    const std::lock_guard lock(lock_);
    if (owners_ > 0) ++owners_;
    return owners_ > 0;
  }

  bool add(stop_link& listener) noexcept {
    const std::lock_guard lock(lock_);
    ++owners_;
    listener.after_ = &listeners_;
    listener.before_ = std::exchange(listeners_.before_, &listener);
    listener.before_->after_ = &listener;
    return stop_requested();
  }

  bool remove(stop_link& listener) noexcept {
    lock_.lock();
    const bool linked = listener.after_ != &listener;
    listener.unlink();
    unlock_and_release();
    return linked;
  }

  void unlock_and_release() noexcept {
    const bool last = --owners_ == 0;
    lock_.unlock();
    if (last) delete this;
  }

  spin_lock lock_;
  std::atomic<bool> stopped_ = false;
  std::size_t owners_ = 1;  // tokens and listeners
  stop_link listeners_;
  std::stop_source mirror_{std::nostopstate};
  std::stop_token followed_;
  std::optional<std::stop_callback<follower>> following_;  // last, so that it is waited for first
};

inline bool stop_listener::listen(stop_state* state) noexcept {
  state_ = state;
  return state != nullptr && state->add(*this);
}

inline bool stop_listener::stop_listening() noexcept {
  return state_ == nullptr || std::exchange(state_, nullptr)->remove(*this);
}

inline bool stop_listener::stop_requested() const noexcept {
  return state_ != nullptr && state_->stop_requested();
}

}  // namespace percycle::detail
