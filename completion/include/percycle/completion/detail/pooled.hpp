// Pooled memory for nodes, results and coroutine frames.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include "percycle/completion/detail/depot.hpp"
#include "percycle/completion/detail/pool.hpp"

namespace percycle::detail {

// AddressSanitizer finds a leak or a use after free only in memory that it hands out itself.
#if defined(__SANITIZE_ADDRESS__)
inline constexpr bool blocks_are_pooled = false;
#elif defined(__has_feature)
inline constexpr bool blocks_are_pooled = !__has_feature(address_sanitizer);
#else
inline constexpr bool blocks_are_pooled = true;
#endif

PERCYCLE_INLINE inline void* allocate(std::size_t bytes) {
  const size_class size = size_class::of_block(bytes);
  return blocks_are_pooled ? rent(size) : ::operator new(bytes, size.alignment());
}

PERCYCLE_INLINE inline void deallocate(void* block, std::size_t bytes) noexcept {
  const size_class size = size_class::of_block(bytes);
  blocks_are_pooled ? give_back(block, size) : ::operator delete(block, size.alignment());
}

/// A base that makes `new` and `delete` use the pool. Blocks are aligned to their size, which covers
/// over-aligned types.
struct pooled {
  PERCYCLE_INLINE static void* operator new(std::size_t bytes) { return allocate(bytes); }
  PERCYCLE_INLINE static void operator delete(void* block, std::size_t bytes) noexcept {
    deallocate(block, bytes);
  }
};

template <class T>
struct pooled_value : pooled {
  T value;
};

template <class T, class... Args>
std::unique_ptr<pooled_value<T>> make_pooled(Args&&... args) {
  return std::unique_ptr<pooled_value<T>>(new pooled_value<T>{{}, T(std::forward<Args>(args)...)});
}

}  // namespace percycle::detail
