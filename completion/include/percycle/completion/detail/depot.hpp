// The shared half of the pool. Threads trade whole batches here, so its lock is rarely taken.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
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

/// The free blocks of one size that no thread holds. It lists them outside the blocks, and the list always
/// has room for every block, so returning cannot fail. Addresses are kept for good, since a stale handle may
/// look at a slot; only their pages go back to the system.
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

  void trim(size_class size) {
    const std::lock_guard lock(mutex_);
    std::ranges::sort(free_, std::less<>());
    std::vector<void*> kept;
    std::vector<extent> idle;
    for (auto first = free_.begin(), end = first; first != free_.end(); first = end) {
      extent run{static_cast<std::byte*>(*first), 0};
      for (; end != free_.end() && *end == run.first + run.blocks * size.bytes(); ++end) ++run.blocks;
      whole_pages(run, size).empty() ? void(kept.insert(kept.end(), first, end)) : idle.push_back(run);
    }
    std::size_t left = made_;
    for (const extent& run : idle) left -= run.blocks;
    kept.reserve(left);
    unused_.insert(unused_.end(), idle.begin(), idle.end());  // the last step that can fail
    free_ = std::move(kept);
    made_ = left;
    for (const extent& run : idle) give_up_pages(run, size);
  }

 private:
  /// Blocks that lie side by side.
  struct extent {
    std::byte* first;
    std::size_t blocks;
  };

  static std::atomic<std::uint64_t>& word_of(std::byte* slot) noexcept {
    return *reinterpret_cast<std::atomic<std::uint64_t>*>(slot);
  }

  static std::span<std::byte> whole_pages(extent run, size_class size) noexcept {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t before = -reinterpret_cast<std::uintptr_t>(run.first) % page;
    const std::size_t bytes = run.blocks * size.bytes();
    return bytes < before ? std::span<std::byte>()
                          : std::span(run.first + before, (bytes - before) / page * page);
  }

  /// A slot's word then reads 0, which matches no handle. It comes back with a version that none has had.
  void give_up_pages(extent run, size_class size) noexcept {
    for (std::size_t i = 0; size.holds_slots() && i < run.blocks; ++i) {
      version_ = std::max(version_, word_of(run.first + i * size.bytes()).load(std::memory_order_relaxed));
    }
    const std::span<std::byte> pages = whole_pages(run, size);
    madvise(pages.data(), pages.size(), MADV_DONTNEED);
  }

  void grow(size_class size) {
    if (free_.capacity() < made_ + size.batch()) free_.reserve(std::bit_ceil(made_ + size.batch()));
    if (unused_.empty()) {
      // Larger as the pool grows, so that after a burst its free blocks fill whole pages.
      const std::size_t blocks = std::max(size.batch(), std::min(made_ / 8, (1U << 20) / size.bytes()));
      unused_.reserve(1);
      unused_.push_back(
          {static_cast<std::byte*>(::operator new(blocks * size.bytes(), size.alignment())), blocks});
    }
    extent& source = unused_.back();
    const std::size_t count = std::min(source.blocks, size.batch());
    for (std::size_t i = count; i-- > 0;) {
      std::byte* const block = source.first + i * size.bytes();
      if (size.holds_slots()) word_of(block).store(version_, std::memory_order_relaxed);
      free_.push_back(block);
    }
    made_ += count;
    source = {source.first + count * size.bytes(), source.blocks - count};
    if (source.blocks == 0) unused_.pop_back();
  }

  std::mutex mutex_;
  std::vector<void*> free_;
  std::vector<extent> unused_;  // not made into blocks yet, or trimmed
  std::size_t made_ = 0;
  std::uint64_t version_ = first_version;
};

template <class T>
using per_size_class = std::array<T, size_class::count>;

namespace process {
PERCYCLE_EXPORT inline constinit immortal<per_size_class<depot>> depots;
}

inline depot& depot_of(size_class size) noexcept { return process::depots.object[size.index]; }

}  // namespace percycle::detail
