// The per-thread half of the pool: renting and returning are a few plain loads and stores.
#pragma once

#include <atomic>
#include <cstddef>
#include <new>
#include <utility>

#include "percycle/completion/detail/depot.hpp"

namespace percycle::detail {

/// A thread keeps at most two batches of a size: the one in use, and a full spare that stops it from going
/// back and forth to the depot at a batch's edge.
struct free_list {
  free_block* head = nullptr;
  std::size_t room = 0;
  free_block* spare = nullptr;
};
using thread_cache = per_size_class<free_list>;

namespace process {
/// Both empty and full, so a thread without a cache takes the slow paths with no test on the fast ones.
PERCYCLE_EXPORT inline constinit thread_cache no_cache{};
PERCYCLE_EXPORT inline constinit thread_local thread_cache* cache = &no_cache;
PERCYCLE_EXPORT inline constinit thread_local bool thread_is_exiting = false;
}  // namespace process

/// Hands the thread's blocks to the depots when it exits.
struct cache_closer {
  ~cache_closer() {
    process::thread_is_exiting = true;
    thread_cache* cache = std::exchange(process::cache, &process::no_cache);
    for (size_class size{0}; size.index < cache->size(); ++size.index) {
      const free_list& list = (*cache)[size.index];
      if (list.head != nullptr) depot_of(size).put(list.head, size.batch() - list.room);
      if (list.spare != nullptr) depot_of(size).put(list.spare, size.batch());
    }
    delete cache;
  }
};

/// False if the thread cannot have a cache; it then trades single blocks with the depot.
inline bool open_cache() noexcept {
  if (process::cache != &process::no_cache) return true;
  if (process::thread_is_exiting) return false;
  auto* cache = new (std::nothrow) thread_cache;
  if (cache == nullptr) return false;
  for (size_class size{0}; size.index < cache->size(); ++size.index) (*cache)[size.index].room = size.batch();
  process::cache = cache;
  static thread_local const cache_closer closer;
  return true;
}

[[gnu::noinline]] inline void* rent_slowly(size_class size) {
  if (!open_cache()) {
    free_block* block = depot_of(size).take(size);
    if (block->next != nullptr) depot_of(size).put(block->next, block->count - 1);
    return block;
  }
  free_list& list = (*process::cache)[size.index];
  free_block* block = std::exchange(list.spare, nullptr);
  list.room = 1;
  if (block == nullptr) {
    list.room = size.batch();  // stays right if the depot throws
    block = depot_of(size).take(size);
    list.room -= block->count - 1;
  }
  list.head = block->next;
  return block;
}

[[gnu::noinline]] inline void give_back_slowly(free_block* block, size_class size) noexcept {
  block->next = nullptr;
  if (!open_cache()) return depot_of(size).put(block, 1);
  free_list& list = (*process::cache)[size.index];
  if (list.head != nullptr) {
    if (list.spare != nullptr) depot_of(size).put(list.spare, size.batch());
    list.spare = list.head;
  }
  list.head = block;
  list.room = size.batch() - 1;
}

[[gnu::always_inline]] inline void* rent(size_class size) {
  free_list& list = (*process::cache)[size.index];
  free_block* block = list.head;
  if (block == nullptr) [[unlikely]] {
    return rent_slowly(size);
  }
  list.head = block->next;
  ++list.room;
  return block;
}

[[gnu::always_inline]] inline void give_back(void* memory, size_class size) noexcept {
  // The next renter stores other types here, so the compiler must not move this one's accesses past it.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  auto* block = static_cast<free_block*>(memory);
  free_list& list = (*process::cache)[size.index];
  if (list.room == 0) [[unlikely]] {
    return give_back_slowly(block, size);
  }
  block->next = list.head;
  list.head = block;
  --list.room;
}

}  // namespace percycle::detail
