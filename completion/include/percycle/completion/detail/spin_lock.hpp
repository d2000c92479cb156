// A lock for a few loads and stores. It costs one locked instruction, where a mutex costs two.
#pragma once

#include "percycle/completion/detail/atomic.hpp"
#include "percycle/completion/detail/inline.hpp"
#include "percycle/completion/detail/threads.hpp"

namespace percycle::detail {

class spin_lock {
 public:
  // Each holder releases its work to the next, who acquires it.
  PERCYCLE_INLINE void lock() noexcept {
    while (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      wait();
    }
  }
  PERCYCLE_INLINE void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait() const noexcept {
    for (int attempt = 0; held_.load(std::memory_order_relaxed); ++attempt) back_off(attempt);
  }

  atomic<bool> held_{false};
};

}  // namespace percycle::detail
