// A worker's own jobs: Chase and Lev's deque. The owner pushes and pops at the bottom, and thieves take from
// the top. It uses sequentially consistent accesses and no fences, which ThreadSanitizer would not see.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "percycle/completion/detail/atomic.hpp"
#include "percycle/completion/job.hpp"

namespace percycle::detail {

class work_deque {
 public:
  using position = std::int64_t;

  /// The capacity is a power of two, and doubles when the deque is full.
  explicit work_deque(std::size_t capacity) : own_(std::make_unique<ring>(capacity)), shared_(own_.get()) {}

  // The owner's side.

  position bottom() const noexcept { return bottom_.load(std::memory_order_relaxed); }
  position capacity() const noexcept { return own_->mask + 1; }

  PERCYCLE_INLINE void push(job& work) {
    const position end = bottom();
    // Acquire: a cell is written again only after the thief who took its job has read it.
    const position size = end - top_.load(std::memory_order_acquire);
    if (size == capacity()) [[unlikely]] {
      grow(end);
    }
    own_->put(end, &work);
    // A worker who is going to sleep sees a first job, or else the caller then sees that worker. A further
    // job spares that locked instruction: nobody sleeps before the earlier ones have been taken and run.
    if (size == 0) return bottom_.store(end + 1, std::memory_order_seq_cst);
    bottom_.store(end + 1, std::memory_order_release);
  }

  /// The newest job, or null.
  PERCYCLE_INLINE job* pop() noexcept {
    const position last = bottom() - 1;
    if (last < top_.load(std::memory_order_relaxed)) return nullptr;  // the top only grows
    // Either a thief sees this claim, or the owner sees every theft before that thief's.
    bottom_.store(last, std::memory_order_seq_cst);
    const position first = top_.load(std::memory_order_seq_cst);
    if (first < last) [[likely]] {
      return own_->get(last);
    }
    const bool won = first == last && take_top(first);
    bottom_.store(last + 1, std::memory_order_relaxed);  // empty, so there is nothing to release
    return won ? own_->get(last) : nullptr;
  }

  /// How many jobs seem to lie at `floor` or after it. Thieves may have taken some.
  position count_from(position floor) const noexcept {
    return bottom() - std::max(floor, top_.load(std::memory_order_relaxed));
  }
  const job* peek(position from_bottom) const noexcept { return own_->get(bottom() - 1 - from_bottom); }

  // Any thread's side.

  bool empty() const noexcept { return !oldest().exists; }

  /// The oldest job. Null if there is none, or if another thread took it first.
  job* steal() noexcept {
    const auto [first, exists] = oldest();
    if (!exists) return nullptr;
    job* const work = shared_.load(std::memory_order_acquire)->get(first);  // pairs with grow
    return take_top(first) ? work : nullptr;
  }

 private:
  struct ring {
    struct cell {
      atomic<job*> work{nullptr};
    };

    explicit ring(std::size_t size) : mask(static_cast<position>(size) - 1), cells(size) {}

    // Relaxed: the bottom publishes a cell, and a thief who reads one too late fails to take the top.
    job* get(position at) const noexcept { return cells[index(at)].work.load(std::memory_order_relaxed); }
    void put(position at, job* work) noexcept {
      cells[index(at)].work.store(work, std::memory_order_relaxed);
    }
    std::size_t index(position at) const noexcept { return static_cast<std::size_t>(at & mask); }

    position mask;
    std::vector<cell> cells;
    std::unique_ptr<ring> outgrown;  // a thief may still be reading it
  };

  struct candidate {
    position at;
    bool exists;
  };

  candidate oldest() const noexcept {
    // In this order, against the store and the load of `pop`.
    const position first = top_.load(std::memory_order_seq_cst);
    return {first, first < bottom_.load(std::memory_order_seq_cst)};
  }

  bool take_top(position first) noexcept {
    return top_.compare_exchange_strong(first, first + 1, std::memory_order_seq_cst);  // for `pop` to see
  }

  [[gnu::noinline]] void grow(position end) {
    auto larger = std::make_unique<ring>(2 * own_->cells.size());
    for (position at = end - capacity(); at < end; ++at) larger->put(at, own_->get(at));
    larger->outgrown = std::move(own_);
    own_ = std::move(larger);
    shared_.store(own_.get(), std::memory_order_release);  // publishes the copied cells
  }

  atomic<position> bottom_{0};
  atomic<position> top_{0};
  std::unique_ptr<ring> own_;
  atomic<ring*> shared_;
};

}  // namespace percycle::detail
