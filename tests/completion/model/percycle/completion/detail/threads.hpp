// The checked twin of the system's threads. A wait has no time limit here, so a lost wake-up is a deadlock.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include "percycle/completion/detail/process.hpp"
#include "relacy.hpp"

namespace percycle::detail {

class mutex {
 public:
  void lock() { checked.lock(RL_INFO); }
  void unlock() { checked.unlock(RL_INFO); }
  rl::mutex checked;
};

class condition {
 public:
  void notify_one() { checked_.notify_one(RL_INFO); }
  void notify_all() { checked_.notify_all(RL_INFO); }

  template <class Condition>
  void wait(std::unique_lock<mutex>& lock, Condition holds) {
    while (!holds()) checked_.wait(lock.mutex()->checked, RL_INFO);
  }
  template <class Duration, class Condition>
  void wait_for(std::unique_lock<mutex>& lock, Duration /*limit*/, Condition holds) {
    wait(lock, holds);
  }

 private:
  rl::condition_variable checked_;
};

template <class Body>
void start_thread(Body body) {
  const auto run = [](void* given) -> void* {
    const std::unique_ptr<Body> own(static_cast<Body*>(given));
    (*own)();
    return nullptr;
  };
  rl::ctx().create_thread(run, new Body(std::move(body)));
}

class pool_worker;

/// Relacy's threads are fibers, which would share one thread_local.
inline pool_worker*& current_worker() noexcept {
  static std::array<pool_worker*, 16> of_thread;
  return of_thread.at(static_cast<std::size_t>(rl::ctx().threadx_->index_));
}

inline void back_off(int /*attempt*/) noexcept { rl::yield(1, RL_INFO); }

template <class Condition>
bool spin_until(Condition holds) {
  return holds();
}

template <class Condition>
bool yield_until(Condition /*holds*/, std::chrono::microseconds /*limit*/) {
  return false;
}

}  // namespace percycle::detail
