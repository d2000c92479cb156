// What every allocation route does around its call to the backend. All of it is inlined, because heaptrack
// expects to be called straight from the allocation function.
#pragma once

#include <cstddef>
#include <utility>

#include "heaptrack_feed.hpp"
#include "ledger.hpp"

#define PERCYCLE_EXPORT __attribute__((visibility("default")))

namespace percycle::allocators {

/// One route often calls another, inside the backend or heaptrack. Only the outermost is the user's.
class Entry {
 public:
  Entry() : nested_(std::exchange(inside, true)) {}
  Entry(const Entry&) = delete;
  ~Entry() { inside = nested_; }
  bool nested() const { return nested_; }

 private:
  static inline constinit thread_local bool inside = false;
  bool nested_;
};

/// The backend's own entry points.
struct Next {
  void* (*malloc)(std::size_t);
  void (*free)(void*);
  void* (*calloc)(std::size_t, std::size_t);
  void* (*realloc)(void*, std::size_t);
  void* (*memalign)(std::size_t, std::size_t);
  void* (*aligned_alloc)(std::size_t, std::size_t);
  int (*posix_memalign)(void**, std::size_t, std::size_t);
};
const Next& next();

[[gnu::always_inline]] inline void note_allocation(void* address, std::size_t size) {
  if (address == nullptr || !ledger::add(address, size)) return;
  if (auto* report = heaptrack::on_allocation.load()) report(address, size);
}

[[gnu::always_inline]] inline void report_free(const void* address) {
  if (auto* report = heaptrack::on_free.load()) report(address);
}

template <class Call>
[[gnu::always_inline]] inline void* allocate(std::size_t size, Call call) {
  const Entry entry;
  void* address = call();
  if (!entry.nested()) note_allocation(address, size);
  return address;
}

/// Counts as one allocation of the new size, whether or not the block moves. A size of 0 is a free.
template <class Call>
[[gnu::always_inline]] inline void* reallocate(void* old_address, std::size_t size, Call call) {
  const Entry entry;
  if (entry.nested()) return call();
  const ledger::Block old = ledger::remove(old_address);
  void* address = call();
  if (address == nullptr && size != 0) {
    ledger::restore(old_address, old);
    return nullptr;
  }
  if (ledger::release(old)) report_free(old_address);
  if (size != 0 || old_address == nullptr) note_allocation(address, size);
  return address;
}

template <class Call>
[[gnu::always_inline]] inline void deallocate(void* address, Call call) {
  const Entry entry;
  if (!entry.nested() && ledger::release(ledger::remove(address))) report_free(address);
  call();
}

/// Saturates, so that an overflowing request still looks impossible.
inline std::size_t product(std::size_t count, std::size_t size) {
  std::size_t total = 0;
  return __builtin_mul_overflow(count, size, &total) ? ~std::size_t{0} : total;
}

}  // namespace percycle::allocators
