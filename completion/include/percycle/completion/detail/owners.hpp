// A count of the owners of something, the last of whom cleans up.
#pragma once

#include <cstddef>

#include "percycle/completion/detail/atomic.hpp"
#include "percycle/completion/detail/inline.hpp"

namespace percycle::detail {

class owners {
 public:
  explicit owners(std::size_t initial) noexcept : count_(initial) {}

  // Relaxed: the caller is an owner, so the count cannot reach zero meanwhile.
  void add() noexcept { count_.fetch_add(1, std::memory_order_relaxed); }

  // Acquire: the caller goes on as if those who have left had never been there.
  std::size_t count() const noexcept { return count_.load(std::memory_order_acquire); }

  /// True for the last to leave, who usually needs no locked instruction to find out.
  [[nodiscard]] PERCYCLE_INLINE bool leave() noexcept {
    // Each releases its work to the last, who acquires it.
    return count() == 1 || count_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }

 private:
  atomic<std::size_t> count_;
};

}  // namespace percycle::detail
