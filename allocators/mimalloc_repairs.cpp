// Some builds of mimalloc, Debian 12's among them, break two rules of the language: `new` aborts where it
// should throw, and a small block whose size is a multiple of its alignment can be misaligned. The harness
// loads this with mimalloc, unless the user asks for mimalloc-unmended.
#include <cerrno>
#include <cstdlib>
#include <new>

#include "new_handler.hpp"

using percycle::allocators::new_or_throw;
using std::align_val_t;
using std::size_t;

extern "C" {

void* mi_new(size_t size);
void* mi_malloc_aligned_at(size_t size, size_t alignment, size_t offset);

// An odd size keeps off the faulty shortcut.
void* mi_malloc_aligned(size_t size, size_t alignment) {
  return mi_malloc_aligned_at(size | 1U, alignment, 0);
}
void* memalign(size_t alignment, size_t size) noexcept { return mi_malloc_aligned(size, alignment); }
void* aligned_alloc(size_t alignment, size_t size) noexcept { return mi_malloc_aligned(size, alignment); }

int posix_memalign(void** result, size_t alignment, size_t size) noexcept {
  if (alignment < sizeof(void*) || (alignment & (alignment - 1)) != 0) return EINVAL;
  void* block = mi_malloc_aligned(size, alignment);
  if (block == nullptr) return ENOMEM;
  *result = block;
  return 0;
}

}  // extern "C"

namespace {

void* aligned(size_t size, align_val_t alignment) {
  return mi_malloc_aligned(size, static_cast<size_t>(alignment));
}

[[gnu::noinline]] void* large_new(size_t size) {
  return new_or_throw([&] { return std::malloc(size); });
}

// A small request costs only a jump more than without us. It fails only when the machine has nothing left.
[[gnu::always_inline]] inline void* plain_new(size_t size) {
  constexpr size_t large = 1U << 16U;
  return size < large ? mi_new(size) : large_new(size);
}

}  // namespace

// mimalloc's own delete frees these
void* operator new(size_t n) { return plain_new(n); }
void* operator new[](size_t n) { return plain_new(n); }
void* operator new(size_t n, align_val_t a) {
  return new_or_throw([&] { return aligned(n, a); });
}
void* operator new[](size_t n, align_val_t a) { return operator new(n, a); }
void* operator new(size_t n, align_val_t a, const std::nothrow_t&) noexcept { return aligned(n, a); }
void* operator new[](size_t n, align_val_t a, const std::nothrow_t&) noexcept { return aligned(n, a); }
