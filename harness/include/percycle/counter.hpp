// Exact allocation counts in a unit test, with no harness. Link the CMake target percycle::counter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ostream>
#include <stdexcept>
#include <utility>
#include <vector>

namespace percycle {

namespace detail {

// Only plain data crosses to the library, which may have been built with another C++ library.
struct recorded_totals {
  std::uint64_t allocations;
  std::uint64_t bytes;
  std::int64_t peak_bytes;
  std::int64_t kept_bytes;
  const std::uintptr_t* stacks;  // for each stack: its bytes, its allocations, a depth, and so many addresses
  std::size_t words;
};

/// Returns null, or why it cannot count. The stacks last until this thread's next call.
extern "C" const char* percycle_count_1(void (*work)(void*), void* argument, recorded_totals* totals);
extern "C" void percycle_describe_1(const recorded_totals* totals, void (*write)(void*, const char*),
                                    void* to);
extern "C" void* percycle_allocate_1(std::size_t bytes);
extern "C" void percycle_free_1(void* block);

/// Keeps a result out of the count or the region around it.
template <class T>
struct unseen_allocator {
  using value_type = T;
  unseen_allocator() = default;
  template <class U>
  unseen_allocator(unseen_allocator<U> /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(percycle_allocate_1(count * sizeof(T))); }
  void deallocate(T* block, std::size_t /*count*/) { percycle_free_1(block); }
  friend bool operator==(unseen_allocator, unseen_allocator) { return true; }
  friend bool operator!=(unseen_allocator, unseen_allocator) { return false; }
};

}  // namespace detail

/// What a call requested from the heap, on all threads.
struct allocation_count {
  std::uint64_t allocations = 0;
  std::uint64_t bytes = 0;
  std::int64_t peak_bytes = 0;  // the most that was held beyond what the call began with
  std::int64_t kept_bytes = 0;  // the same at its end
  std::vector<std::uintptr_t, detail::unseen_allocator<std::uintptr_t>> stacks = {};

  /// The totals, and the stacks that allocated.
  friend std::ostream& operator<<(std::ostream& out, const allocation_count& count) {
    const detail::recorded_totals totals{count.allocations, count.bytes,         count.peak_bytes,
                                         count.kept_bytes,  count.stacks.data(), count.stacks.size()};
    detail::percycle_describe_1(
        &totals, [](void* to, const char* text) { *static_cast<std::ostream*>(to) << text; }, &out);
    return out;
  }
};

/// For `EXPECT_EQ(count, no_allocations)` or `REQUIRE(count == no_allocations)`, which print the stacks.
inline constexpr struct no_allocations_t {
  friend bool operator==(const allocation_count& count, no_allocations_t) { return count.allocations == 0; }
  friend bool operator!=(const allocation_count& count, no_allocations_t) { return count.allocations != 0; }
  friend std::ostream& operator<<(std::ostream& out, no_allocations_t) { return out << "no allocations"; }
} no_allocations;

/// Thrown in place of a count that might be too low, as under a sanitizer.
struct cannot_count : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Calls `work()` once.
template <class Work>
[[nodiscard]] allocation_count count_allocations(Work&& work) {
  auto call = [&work] { static_cast<void>(std::forward<Work>(work)()); };
  detail::recorded_totals totals{};
  const auto run = [](void* given) { (*static_cast<decltype(call)*>(given))(); };
  if (const char* reason = detail::percycle_count_1(run, &call, &totals)) {
#ifdef __cpp_exceptions
    throw cannot_count(reason);
#else
    std::fprintf(stderr, "%s\n", reason);
    std::abort();
#endif
  }
  return {totals.allocations,
          totals.bytes,
          totals.peak_bytes,
          totals.kept_bytes,
          {totals.stacks, totals.stacks + totals.words}};
}

}  // namespace percycle
