// The backends' own interfaces: mi_malloc, mallocx, tc_malloc and their kin. Each is passed on unchanged.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "allocators/backends.hpp"
#include "routes.hpp"

namespace percycle::allocators {
namespace {

void* find_original(const char* name) {
  const Entry entry;
  if (void* function = dlsym(RTLD_NEXT, name)) return function;
  // A plugin may link an allocator that is not the backend, which RTLD_NEXT does not search.
  for (const Backend& backend : backends) {
    for (std::string_view rest = backend.sonames; !rest.empty();) {
      const std::string soname(rest.substr(0, rest.find(' ')));
      rest.remove_prefix(std::min(soname.size() + 1, rest.size()));
      void* library = dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD);
      if (void* function = library != nullptr ? dlsym(library, name) : nullptr) return function;
    }
  }
  std::fprintf(stderr, "%s was called, but no library provides it\n", name);
  std::abort();
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): parameter and argument lists cannot take more of them
#define ORIGINAL(name, arguments)                                                             \
  [&] {                                                                                       \
    static constinit std::atomic<void*> original = nullptr;                                   \
    if (original.load(std::memory_order_relaxed) == nullptr) original = find_original(#name); \
    return reinterpret_cast<decltype(&name)>(original.load()) arguments;                      \
  }
#define ALLOCATES(name, parameters, arguments, size) \
  extern "C" PERCYCLE_EXPORT void* name parameters { return allocate(size, ORIGINAL(name, arguments)); }
#define REALLOCATES(name, parameters, arguments, size) \
  extern "C" PERCYCLE_EXPORT void* name parameters { return reallocate(p, size, ORIGINAL(name, arguments)); }
#define FREES(name, parameters, arguments) \
  extern "C" PERCYCLE_EXPORT void name parameters { deallocate(p, ORIGINAL(name, arguments)); }
#define ALIGNS(name)                                                       \
  extern "C" PERCYCLE_EXPORT int name(void** result, size_t a, size_t n) { \
    int error = 0;                                                         \
    allocate(n, [&] {                                                      \
      error = ORIGINAL(name, (result, a, n))();                            \
      return error == 0 ? *result : nullptr;                               \
    });                                                                    \
    return error;                                                          \
  }

// mimalloc has each of these twice: mi_NAME, and mi_heap_NAME with a heap in front.
#define UNPACK(...) __VA_ARGS__
#define MI_BOTH(ROUTE, name, parameters, arguments, size) \
  ROUTE(mi_##name, parameters, arguments, size)           \
  ROUTE(mi_heap_##name, (void* heap, UNPACK parameters), (heap, UNPACK arguments), size)
// And these also as NAME_aligned and NAME_aligned_at.
#define MI_FAMILY(ROUTE, name, parameters, arguments, size)                                  \
  MI_BOTH(ROUTE, name, parameters, arguments, size)                                          \
  MI_BOTH(ROUTE, name##_aligned, (UNPACK parameters, size_t a), (UNPACK arguments, a), size) \
  MI_BOTH(ROUTE, name##_aligned_at, (UNPACK parameters, size_t a, size_t o), (UNPACK arguments, a, o), size)
// NOLINTEND(bugprone-macro-parentheses)

// p: block, n: size, c: count, a: alignment, o: offset, s: string, f: flags
// clang-format off
MI_FAMILY(ALLOCATES, malloc, (size_t n), (n), n)
MI_FAMILY(ALLOCATES, zalloc, (size_t n), (n), n)
MI_FAMILY(ALLOCATES, calloc, (size_t c, size_t n), (c, n), product(c, n))
MI_FAMILY(REALLOCATES, realloc, (void* p, size_t n), (p, n), n)
MI_FAMILY(REALLOCATES, rezalloc, (void* p, size_t n), (p, n), n)
MI_FAMILY(REALLOCATES, recalloc, (void* p, size_t c, size_t n), (p, c, n), product(c, n))
MI_BOTH(ALLOCATES, malloc_small, (size_t n), (n), n)
MI_BOTH(ALLOCATES, mallocn, (size_t c, size_t n), (c, n), product(c, n))
MI_BOTH(ALLOCATES, strdup, (const char* s), (s), s ? std::strlen(s) + 1 : 0)
MI_BOTH(ALLOCATES, strndup, (const char* s, size_t n), (s, n), s ? strnlen(s, n) + 1 : 0)
MI_BOTH(REALLOCATES, reallocn, (void* p, size_t c, size_t n), (p, c, n), product(c, n))
MI_BOTH(REALLOCATES, reallocf, (void* p, size_t n), (p, n), n)
ALLOCATES(mi_zalloc_small, (size_t n), (n), n)
ALLOCATES(mi_valloc, (size_t n), (n), n)
ALLOCATES(mi_pvalloc, (size_t n), (n), n)
ALLOCATES(mi_memalign, (size_t a, size_t n), (a, n), n)
ALLOCATES(mi_aligned_alloc, (size_t a, size_t n), (a, n), n)
ALLOCATES(mi_new, (size_t n), (n), n)
ALLOCATES(mi_new_nothrow, (size_t n), (n), n)
ALLOCATES(mi_new_aligned, (size_t n, size_t a), (n, a), n)
ALLOCATES(mi_new_aligned_nothrow, (size_t n, size_t a), (n, a), n)
ALLOCATES(mi_new_n, (size_t c, size_t n), (c, n), product(c, n))
ALLOCATES(mi_heap_alloc_new, (void* heap, size_t n), (heap, n), n)
ALLOCATES(mi_heap_alloc_new_n, (void* heap, size_t c, size_t n), (heap, c, n), product(c, n))
ALIGNS(mi_posix_memalign)
REALLOCATES(mi_reallocarray, (void* p, size_t c, size_t n), (p, c, n), product(c, n))
REALLOCATES(mi_new_realloc, (void* p, size_t n), (p, n), n)
REALLOCATES(mi_new_reallocn, (void* p, size_t c, size_t n), (p, c, n), product(c, n))
FREES(mi_free, (void* p), (p))
FREES(mi_cfree, (void* p), (p))
FREES(mi_free_size, (void* p, size_t n), (p, n))
FREES(mi_free_aligned, (void* p, size_t a), (p, a))
FREES(mi_free_size_aligned, (void* p, size_t n, size_t a), (p, n, a))

ALLOCATES(mallocx, (size_t n, int f), (n, f), n)
REALLOCATES(rallocx, (void* p, size_t n, int f), (p, n, f), n)
FREES(dallocx, (void* p, int f), (p, f))
FREES(sdallocx, (void* p, size_t n, int f), (p, n, f))

ALLOCATES(tc_malloc, (size_t n), (n), n)
ALLOCATES(tc_calloc, (size_t c, size_t n), (c, n), product(c, n))
ALLOCATES(tc_memalign, (size_t a, size_t n), (a, n), n)
ALLOCATES(tc_valloc, (size_t n), (n), n)
ALLOCATES(tc_pvalloc, (size_t n), (n), n)
ALLOCATES(tc_new, (size_t n), (n), n)
ALLOCATES(tc_newarray, (size_t n), (n), n)
ALIGNS(tc_posix_memalign)
REALLOCATES(tc_realloc, (void* p, size_t n), (p, n), n)
FREES(tc_free, (void* p), (p))
FREES(tc_free_sized, (void* p, size_t n), (p, n))
FREES(tc_delete, (void* p), (p))
FREES(tc_deletearray, (void* p), (p))
// clang-format on

}  // namespace percycle::allocators
