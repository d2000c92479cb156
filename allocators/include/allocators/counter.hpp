// How a process steers the counting allocator that was preloaded or linked into it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace percycle::allocators {

/// Decides whether a thread's allocations count.
enum class Role : std::uint8_t {
  other,    // not a benchmark thread: counts while any thread is `running`
  waiting,  // a benchmark thread before or after its loop: never counts
  paused,   // nor does this, but what it frees of the loop's blocks is no longer live
  running,  // a benchmark thread inside its loop: counts
  testing,  // the self-test: counts, while no other thread does
};

struct Totals {
  std::uint64_t allocations = 0;
  std::uint64_t bytes = 0;  // as requested
  std::int64_t net_live = 0;
  std::int64_t peak_live = 0;
  std::uint64_t others_allocations = 0;  // of the above, those of threads that run no loop
  std::uint64_t others_bytes = 0;
  std::uint64_t late_bytes = 0;  // that other threads requested after the loops had ended; not in `bytes`
  bool bypassed = false;         // a library was loaded in a way that binds it to another malloc than ours
};

/// Is told of each block, counted or not, on the thread that allocates or frees it.
struct Listener {
  void (*allocated)(std::size_t bytes);
  void (*freed)(std::size_t bytes);
  void (*bypassed)();
};

/// The functions that return text return null on success, and otherwise what went wrong.
struct Counter {
  void (*set_role)(Role);
  /// Gives the totals since the last call and starts anew.
  Totals (*take_totals)();
  /// Of the totals so far.
  std::uint64_t (*late_bytes)();
  /// Makes known allocations through every route and checks that each was counted once.
  const char* (*self_test)();
  /// An address inside the library that really allocates.
  const void* (*backend_malloc)();
  /// Loads heaptrack, which will write its raw format to `file`. That disturbs the process: warm up
  /// afterwards.
  const char* (*prepare_recording)(const char* heaptrack_library, const char* file);
  /// Reports each counted event to heaptrack.
  void (*start_recording)();
  void (*stop_recording)();

  /// Reports each counted allocation to this instead, or to nobody.
  void (*report_counted)(void (*allocated)(void* address, std::size_t bytes));
  /// It is told nothing of a thread that is `testing`.
  void (*listen)(const Listener* listener);
  /// For our own needs, which must show in no count.
  void* (*allocate_unseen)(std::size_t bytes);
  void (*free_unseen)(void* block);
};

/// The exported `const Counter`.
inline constexpr const char* counter_symbol = "percycle_counter";

}  // namespace percycle::allocators
