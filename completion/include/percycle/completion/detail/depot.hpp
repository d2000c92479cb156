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
#include <span>
#include <vector>

#include "percycle/completion/detail/inline.hpp"
#include "percycle/completion/detail/process.hpp"

namespace percycle::detail {

/// Blocks are powers of two, aligned to their size up to a page. Slots have lists of their own, because a
/// stale handle may look at a slot's first word at any time.
struct size_class {
  static constexpr std::size_t smallest = 32, max_alignment = 4096, per_family = 36, count = 2 * per_family;
  static constexpr std::size_t largest = smallest << (per_family - 1);

  PERCYCLE_INLINE static constexpr size_class of_block(std::size_t bytes) {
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

/// The free blocks of one size that no thread holds. It lists them outside the blocks, so it never touches
/// one after making it, and the list always has room for every block, so returning cannot fail.
class depot {
 public:
  void put(std::span<void* const> blocks) noexcept {
    const std::lock_guard lock(mutex_);
    free_.insert(free_.end(), blocks.begin(), blocks.end());
  }

  /// Fills the start of `blocks`, and returns how many, at least one.
  std::size_t take(std::span<void*> blocks, size_class size) {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) grow(size);
    const std::size_t count = std::min(blocks.size(), free_.size());
    std::ranges::copy(std::span(free_).last(count), blocks.begin());
    free_.resize(free_.size() - count);
    return count;
  }

  void stock(size_class size, std::size_t count) {
    const std::lock_guard lock(mutex_);
    while (free_.size() < count) grow(size);
  }

  std::size_t blocks_made() {
    const std::lock_guard lock(mutex_);
    return made_;
  }

 private:
  void grow(size_class size) {
    free_.reserve(std::bit_ceil(made_ + size.batch()));
    auto* chunk = static_cast<std::byte*>(::operator new(size.batch() * size.bytes(), size.alignment()));
    for (std::size_t i = size.batch(); i-- > 0;) {
      free_.push_back(new (chunk + i * size.bytes()) std::atomic<std::uint64_t>(first_version));
    }
    made_ += size.batch();
  }

  std::mutex mutex_;
  std::vector<void*> free_;
  std::size_t made_ = 0;
};

template <class T>
using per_size_class = std::array<T, size_class::count>;

namespace process {
PERCYCLE_EXPORT inline constinit immortal<per_size_class<depot>> depots;
}

inline depot& depot_of(size_class size) noexcept { return process::depots.object[size.index]; }

}  // namespace percycle::detail
