// All twenty forms of new and delete, on top of the backend's malloc. The backends' own would bypass it.
#include <algorithm>
#include <new>

#include "new_handler.hpp"
#include "routes.hpp"

namespace {

using percycle::allocators::next;
using std::align_val_t;
using std::nothrow_t;
using std::size_t;

void* from_backend(size_t size, align_val_t alignment) {
  size = std::max<size_t>(size, 1);
  if (alignment == align_val_t{}) return next().malloc(size);
  void* address = nullptr;
  const size_t boundary = std::max(static_cast<size_t>(alignment), sizeof(void*));
  return next().posix_memalign(&address, boundary, size) == 0 ? address : nullptr;
}

struct Attempt {
  size_t size;
  align_val_t alignment;

  [[gnu::always_inline]] void* operator()() const {
    return percycle::allocators::allocate(size, [&] { return from_backend(size, alignment); });
  }
};

[[gnu::always_inline]] inline void* or_throw(size_t size, align_val_t alignment = {}) {
  return percycle::allocators::new_or_throw(Attempt{size, alignment});
}

[[gnu::always_inline]] inline void* or_null(size_t size, align_val_t alignment = {}) noexcept {
  try {
    return percycle::allocators::new_or_null(Attempt{size, alignment});
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void give_back(void* address) noexcept {
  percycle::allocators::deallocate(address, [&] { next().free(address); });
}

}  // namespace

void* operator new(size_t n) { return or_throw(n); }
void* operator new[](size_t n) { return or_throw(n); }
void* operator new(size_t n, align_val_t a) { return or_throw(n, a); }
void* operator new[](size_t n, align_val_t a) { return or_throw(n, a); }
void* operator new(size_t n, const nothrow_t&) noexcept { return or_null(n); }
void* operator new[](size_t n, const nothrow_t&) noexcept { return or_null(n); }
void* operator new(size_t n, align_val_t a, const nothrow_t&) noexcept { return or_null(n, a); }
void* operator new[](size_t n, align_val_t a, const nothrow_t&) noexcept { return or_null(n, a); }

void operator delete(void* p) noexcept { give_back(p); }
void operator delete[](void* p) noexcept { give_back(p); }
void operator delete(void* p, size_t) noexcept { give_back(p); }
void operator delete[](void* p, size_t) noexcept { give_back(p); }
void operator delete(void* p, align_val_t) noexcept { give_back(p); }
void operator delete[](void* p, align_val_t) noexcept { give_back(p); }
void operator delete(void* p, size_t, align_val_t) noexcept { give_back(p); }
void operator delete[](void* p, size_t, align_val_t) noexcept { give_back(p); }
void operator delete(void* p, const nothrow_t&) noexcept { give_back(p); }
void operator delete[](void* p, const nothrow_t&) noexcept { give_back(p); }
void operator delete(void* p, align_val_t, const nothrow_t&) noexcept { give_back(p); }
void operator delete[](void* p, align_val_t, const nothrow_t&) noexcept { give_back(p); }
