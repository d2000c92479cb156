// Reserving the pool ahead, asking its size, trimming it, and a vector that lives in it.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

#include "percycle/completion/detail/core.hpp"
#include "percycle/completion/detail/pooled.hpp"

namespace percycle {

namespace detail {
inline void reserve(size_class size, std::size_t count, std::size_t threads) {
  open_cache();
  depot_of(size).stock(size, count + threads * (2 * size.batch() + 1));  // what each thread may sit on
}
}  // namespace detail

/// Makes room for `count` more sources of T at once, rented and returned by up to `threads` threads.
template <class T>
void reserve_sources(std::size_t count, std::size_t threads = 1) {
  detail::reserve(detail::core<T>::slot_size(), count, threads);
}

/// The same for continuations, futures and coroutine frames: `count` blocks of each size up to `max_bytes`.
inline void reserve_blocks(std::size_t count, std::size_t threads = 1, std::size_t max_bytes = 256) {
  if (max_bytes == 0 || max_bytes > detail::size_class::largest) detail::raise<std::bad_array_new_length>();
  for (std::size_t index = 0; index <= detail::size_class::of_block(max_bytes).index; ++index) {
    detail::reserve({index}, count, threads);
  }
}

/// The size of all the pool's blocks, in use or not.
inline std::size_t pool_bytes() {
  std::size_t total = 0;
  for (detail::size_class size{0}; size.index < detail::size_class::count; ++size.index) {
    total += detail::depot_of(size).blocks_made() * size.bytes();
  }
  return total;
}

/// Gives the pages of free blocks back to the system, but for those that other threads have at hand.
inline void trim_pool() {
  detail::empty_cache();
  for (detail::size_class size{0}; size.index < detail::size_class::count; ++size.index) {
    detail::depot_of(size).trim(size);
  }
}

template <class T>
struct pool_allocator {
  using value_type = T;

  pool_allocator() = default;
  template <class U>
  pool_allocator(const pool_allocator<U>& /*other*/) noexcept {}

  static constexpr std::size_t max_size() noexcept { return detail::size_class::largest / sizeof(T); }
  T* allocate(std::size_t count) {
    if (count > max_size()) detail::raise<std::bad_array_new_length>();
    return static_cast<T*>(detail::allocate(bytes(count)));
  }
  void deallocate(T* block, std::size_t count) noexcept { detail::deallocate(block, bytes(count)); }
  friend bool operator==(pool_allocator, pool_allocator) noexcept { return true; }

 private:
  static std::size_t bytes(std::size_t count) noexcept { return (count == 0 ? 1 : count) * sizeof(T); }
};

namespace detail {
template <class T>
using pooled_vector = std::vector<T, pool_allocator<T>>;
}

/// What `when_all` and `all_of` give for a range.
template <class T>
using values = detail::pooled_vector<stored<T>>;

}  // namespace percycle
