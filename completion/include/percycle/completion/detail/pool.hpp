// The per-thread half of the pool: renting and returning are a few plain loads and stores.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include "percycle/completion/detail/depot.hpp"

namespace percycle::detail {

/// One thread's free blocks of one size. It has room for two batches, so that the thread does not go back and
/// forth to the depot at a batch's edge. It is an array, because a list makes each rent wait for the last.
struct shelf {
  void** top = nullptr;
  void** bottom = nullptr;
  void** limit = nullptr;
  void* last_slot = nullptr;  // one load away, because one slot at a time is the usual case
};
using shelves = per_size_class<shelf>;

namespace process {
/// Both empty and full, so a thread without a cache takes the slow paths with no test on the fast ones.
PERCYCLE_EXPORT inline constinit shelves no_cache{};
PERCYCLE_EXPORT inline constinit thread_local shelves* cache = &no_cache;
PERCYCLE_EXPORT inline constinit thread_local bool thread_is_exiting = false;
}  // namespace process

consteval std::size_t shelf_space() {
  std::size_t total = 0;
  for (size_class size{0}; size.index < size_class::count; ++size.index) total += 2 * size.batch();
  return total;
}

inline void empty_cache() noexcept {
  for (size_class size{0}; size.index < size_class::count; ++size.index) {
    shelf& own = (*process::cache)[size.index];
    if (own.top != own.bottom) depot_of(size).put({own.bottom, std::exchange(own.top, own.bottom)});
    if (own.last_slot != nullptr) {
      depot_of(size).put({&own.last_slot, 1});
      own.last_slot = nullptr;
    }
  }
}

/// On the heap, because the room for thread-local data that is quick to reach is small.
class thread_cache : public shelves {
 public:
  thread_cache() noexcept {
    void** next = space_.data();
    for (size_class size{0}; size.index < size_class::count; ++size.index) {
      (*this)[size.index] = {.top = next, .bottom = next, .limit = next + 2 * size.batch()};
      next += 2 * size.batch();
    }
    process::cache = this;
  }

  ~thread_cache() {
    empty_cache();
    process::cache = &process::no_cache;
    process::thread_is_exiting = true;
  }

 private:
  std::array<void*, shelf_space()> space_;
};

/// False if the thread cannot have a cache; it then trades single blocks with the depot.
inline bool open_cache() noexcept {
  if (process::cache != &process::no_cache) return true;
  if (process::thread_is_exiting) return false;
  static thread_local const std::unique_ptr<thread_cache> owner(new (std::nothrow) thread_cache);
  return owner != nullptr;
}

/// The first few cache lines of a block.
PERCYCLE_INLINE inline void prefetch(const void* block, std::size_t bytes) noexcept {
  for (std::size_t at = 0; at < std::min<std::size_t>(bytes, 192); at += 64) {
    __builtin_prefetch(static_cast<const std::byte*>(block) + at, 1);
  }
}

[[gnu::noinline]] inline void* rent_slowly(size_class size) {
  if (!open_cache()) {
    void* block = nullptr;
    depot_of(size).take({&block, 1}, size);
    return block;
  }
  shelf& own = (*process::cache)[size.index];
  own.top += depot_of(size).take({own.top, size.batch()}, size);
  // Blocks from the depot are cold, and their misses overlap only if they are asked for together.
  for (void** each = own.top; each-- != own.bottom;) prefetch(*each, size.bytes());
  return *--own.top;
}

[[gnu::noinline]] inline void give_back_slowly(void* block, size_class size) noexcept {
  if (!open_cache()) return depot_of(size).put({&block, 1});
  shelf& own = (*process::cache)[size.index];
  if (own.top == own.limit) {
    own.top -= size.batch();
    depot_of(size).put({own.top, own.limit});
  }
  *own.top++ = block;
}

PERCYCLE_INLINE inline void* rent(size_class size) {
  shelf& own = (*process::cache)[size.index];
  if (size.holds_slots() && __builtin_expect(own.last_slot != nullptr, 1))
    return std::exchange(own.last_slot, nullptr);
  if (own.top == own.bottom) [[unlikely]] {
    return rent_slowly(size);
  }
  return *--own.top;
}

PERCYCLE_INLINE inline void give_back(void* block, size_class size) noexcept {
  // The next renter stores other types here, so the compiler must not move this one's accesses past it.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  shelf& own = (*process::cache)[size.index];
  if (size.holds_slots() && __builtin_expect(own.last_slot == nullptr && own.limit != nullptr, 1)) {
    own.last_slot = block;
  } else if (own.top == own.limit) [[unlikely]] {
    give_back_slowly(block, size);
  } else {
    *own.top++ = block;
  }
}

}  // namespace percycle::detail
