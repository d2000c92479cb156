// The shared half of the pool. Threads trade whole batches here, so its lock is rarely taken.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <new>

#include "percycle/completion/detail/process.hpp"

namespace percycle::detail {

/// Blocks are powers of two, aligned to their size up to a page. Slots have lists of their own, because a
/// stale handle may look at a slot's first word at any time.
struct size_class {
  static constexpr std::size_t smallest = 32, max_alignment = 4096, per_family = 36;
  static constexpr std::size_t largest = smallest << (per_family - 1);

  [[gnu::always_inline]] static constexpr size_class of_block(std::size_t bytes) {
    return {static_cast<std::size_t>(std::bit_width((bytes - 1) / smallest))};
  }
  static constexpr size_class of_slot(std::size_t bytes) { return {of_block(bytes).index + per_family}; }

  constexpr bool holds_slots() const { return index >= per_family; }
  constexpr std::size_t bytes() const { return smallest << (index % per_family); }
  constexpr std::align_val_t alignment() const { return std::align_val_t{std::min(bytes(), max_alignment)}; }
  constexpr std::size_t batch() const { return std::clamp<std::size_t>(16384 / bytes(), 1, 64); }

  std::size_t index;
};

/// A slot's state word before its first use: version 1 and no flags.
inline constexpr std::uint64_t first_version = 16;

struct [[gnu::may_alias]] free_block {
  std::atomic<std::uint64_t> slot_word{first_version};  // written here once, and then only by the core
  free_block* next = nullptr;
  free_block* next_batch = nullptr;  // this and the count are set in a batch's first block
  std::size_t count = 0;
};
static_assert(sizeof(free_block) <= size_class::smallest);

class depot {
 public:
  void put(free_block* batch, std::size_t count) noexcept {
    const std::lock_guard lock(mutex_);
    push(batch, count);
  }

  free_block* take(size_class size) {
    const std::lock_guard lock(mutex_);
    if (batches_ == nullptr) grow(size);
    free_block* batch = batches_;
    batches_ = batch->next_batch;
    stocked_ -= batch->count;
    return batch;
  }

  void stock(size_class size, std::size_t count) {
    const std::lock_guard lock(mutex_);
    while (stocked_ < count) grow(size);
  }

  std::size_t allocated_bytes() {
    const std::lock_guard lock(mutex_);
    return allocated_bytes_;
  }

 private:
  void push(free_block* batch, std::size_t count) noexcept {
    batch->next_batch = batches_;
    batch->count = count;
    batches_ = batch;
    stocked_ += count;
  }

  void grow(size_class size) {
    const std::size_t bytes = size.batch() * size.bytes();
    auto* chunk = static_cast<std::byte*>(::operator new(bytes, size.alignment()));
    free_block* batch = nullptr;
    for (std::size_t i = size.batch(); i-- > 0;) {
      batch = new (chunk + i * size.bytes()) free_block{.next = batch};
    }
    allocated_bytes_ += bytes;
    push(batch, size.batch());
  }

  std::mutex mutex_;
  free_block* batches_ = nullptr;
  std::size_t stocked_ = 0;
  std::size_t allocated_bytes_ = 0;
};

template <class T>
using per_size_class = std::array<T, 2 * size_class::per_family>;

namespace process {
PERCYCLE_EXPORT inline constinit immortal<per_size_class<depot>> depots;
}

inline depot& depot_of(size_class size) noexcept { return process::depots.object[size.index]; }

}  // namespace percycle::detail
