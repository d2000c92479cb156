// Marks a scope of any program as a cycle for the harness: a frame, a request, the body of a test. It needs
// C++11 and nothing to link, and may be copied into a project. Without the harness it does nothing.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>

namespace percycle {

namespace detail {

struct region_entry {
  void* tally;  // null if nobody is measuring
  std::size_t depth;
};

enum class region_declaration { budget_bytes, budget_allocations, budget_peak_bytes, baseline, threshold };

struct region_hooks {
  region_entry (*enter)(const char* label, std::size_t length);
  void (*leave)(region_entry entry);
  void (*declare)(void* tally, region_declaration what, double value);
};

/// The harness knows a program with regions by this text, and preloads a library that exports it.
#define PERCYCLE_REGION_HOOKS "percycle_region_hooks_1"

#if defined(__linux__) && defined(__GNUC__)
// A weak reference, so that no C library needs -ldl for it.
__attribute__((weakref("dlsym"))) static void* find_symbol(void* library, const char* name);

inline const region_hooks* find_region_hooks() noexcept {
  void* (*const volatile find)(void*, const char*) = find_symbol;
  if (find == nullptr || std::getenv("PERCYCLE_REGIONS") == nullptr) return nullptr;
  const auto hooks = reinterpret_cast<const region_hooks* (*)()>(find(nullptr, PERCYCLE_REGION_HOOKS));
  return hooks != nullptr ? hooks() : nullptr;
}

// Only an object of a class can be initialised ahead of the program's own constructors.
struct region_link {
  const region_hooks* hooks = find_region_hooks();
};
#ifdef __cpp_inline_variables
__attribute__((init_priority(101))) inline const region_link regions{};
#else
__attribute__((init_priority(101))) static const region_link regions{};
#endif
#define PERCYCLE_REGION_INLINE __attribute__((always_inline)) inline
#else
struct region_link {
  const region_hooks* hooks;
};
constexpr region_link regions{nullptr};
#define PERCYCLE_REGION_INLINE inline
#endif

}  // namespace detail

/// Each label is a row, and each entry a cycle. A region owns what its own thread allocates until it ends.
class region {
 public:
  PERCYCLE_REGION_INLINE explicit region(const char* label) noexcept {
    if (detail::regions.hooks != nullptr) entry_ = detail::regions.hooks->enter(label, std::strlen(label));
  }
  /// For a std::string or a std::string_view.
  template <class Text, class = decltype(&Text::size)>
  PERCYCLE_REGION_INLINE explicit region(const Text& label) noexcept {
    if (detail::regions.hooks != nullptr) entry_ = detail::regions.hooks->enter(label.data(), label.size());
  }
  region(const region&) = delete;
  region& operator=(const region&) = delete;
  PERCYCLE_REGION_INLINE ~region() {
    if (entry_.tally != nullptr) detail::regions.hooks->leave(entry_);
  }

  void declare(detail::region_declaration what, double value) const noexcept {
    if (entry_.tally != nullptr) detail::regions.hooks->declare(entry_.tally, what, value);
  }

 private:
  detail::region_entry entry_{nullptr, 0};
};

/// The run fails if an entry requests more than this many bytes on average.
inline void budget_bytes(const region& of, double per_entry) noexcept {
  of.declare(detail::region_declaration::budget_bytes, per_entry);
}

/// The run fails if an entry makes more than this many allocations on average.
inline void budget_allocations(const region& of, double per_entry) noexcept {
  of.declare(detail::region_declaration::budget_allocations, per_entry);
}

/// The run fails if any entry holds more than this many bytes beyond those that it began with.
inline void budget_peak_bytes(const region& of, double bytes) noexcept {
  of.declare(detail::region_declaration::budget_peak_bytes, bytes);
}

/// The other labels of the group (the label up to its first '/') are shown as ratios to this one.
inline void baseline(const region& of) noexcept { of.declare(detail::region_declaration::baseline, 1); }

/// The gate times this label, and lets it slow down by this many percent.
inline void threshold(const region& of, double percent) noexcept {
  of.declare(detail::region_declaration::threshold, percent);
}

}  // namespace percycle

#undef PERCYCLE_REGION_INLINE
