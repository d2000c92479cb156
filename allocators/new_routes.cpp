// All twenty forms of new and delete, on top of the backend's malloc. The backends' own would bypass it.
// As the standard says, each form calls a more basic one, because a program may replace only those.
#include <dlfcn.h>

#include <algorithm>
#include <new>

#include "new_handler.hpp"
#include "routes.hpp"

namespace {

using percycle::allocators::new_or_null;
using percycle::allocators::new_or_throw;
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
  align_val_t alignment = {};

  [[gnu::always_inline]] void* operator()() const {
    return percycle::allocators::allocate(size, [&] { return from_backend(size, alignment); });
  }
};

template <class Function>
const void* library_of(Function* function) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(function), &library);
  return library.dli_fbase;
}

// Our own throwing form is bypassed, so that a failure does not count an exception.
template <class... Alignment>
[[gnu::always_inline]] inline void* without_throwing(size_t size, Alignment... alignment) noexcept {
  void* (*const throwing)(size_t, Alignment...) = operator new;
  static const bool replaced = library_of(throwing) != library_of(from_backend);
  try {
    return replaced ? throwing(size, alignment...) : new_or_null(Attempt{size, alignment...});
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void give_back(void* address) noexcept {
  percycle::allocators::deallocate(address, [&] { next().free(address); });
}

}  // namespace

void* operator new(size_t n) { return new_or_throw(Attempt{n}); }
void* operator new(size_t n, align_val_t a) { return new_or_throw(Attempt{n, a}); }
void* operator new[](size_t n) { return operator new(n); }
void* operator new[](size_t n, align_val_t a) { return operator new(n, a); }
void* operator new(size_t n, const nothrow_t&) noexcept { return without_throwing(n); }
void* operator new[](size_t n, const nothrow_t&) noexcept { return without_throwing(n); }
void* operator new(size_t n, align_val_t a, const nothrow_t&) noexcept { return without_throwing(n, a); }
void* operator new[](size_t n, align_val_t a, const nothrow_t&) noexcept { return without_throwing(n, a); }

void operator delete(void* p) noexcept { give_back(p); }
void operator delete(void* p, align_val_t) noexcept { give_back(p); }
void operator delete[](void* p) noexcept { operator delete(p); }
void operator delete[](void* p, align_val_t a) noexcept { operator delete(p, a); }
void operator delete(void* p, size_t) noexcept { operator delete(p); }
void operator delete[](void* p, size_t) noexcept { operator delete[](p); }
void operator delete(void* p, size_t, align_val_t a) noexcept { operator delete(p, a); }
void operator delete[](void* p, size_t, align_val_t a) noexcept { operator delete[](p, a); }
void operator delete(void* p, const nothrow_t&) noexcept { operator delete(p); }
void operator delete[](void* p, const nothrow_t&) noexcept { operator delete[](p); }
void operator delete(void* p, align_val_t a, const nothrow_t&) noexcept { operator delete(p, a); }
void operator delete[](void* p, align_val_t a, const nothrow_t&) noexcept { operator delete[](p, a); }
