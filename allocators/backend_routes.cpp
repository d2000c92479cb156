// The backends' own interfaces: mi_malloc, mallocx, tc_malloc and their kin. Each is passed on unchanged.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cwchar>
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

size_t size_of(const char* text) { return text != nullptr ? std::strlen(text) + 1 : 0; }
size_t size_of(const wchar_t* text) {
  return text != nullptr ? (std::wcslen(text) + 1) * sizeof(wchar_t) : 0;
}

// For a function whose block has a size only once it exists.
template <class Call, class Block>
[[gnu::always_inline]] inline auto allocate_text(Call call, Block block_of) {
  const Entry entry;
  const auto result = call();
  if (auto* text = block_of(result); !entry.nested()) note_allocation(text, size_of(text));
  return result;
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
#define COPIES(Result, name, parameters, arguments, block)                                             \
  extern "C" PERCYCLE_EXPORT Result name parameters {                                                  \
    return allocate_text(ORIGINAL(name, arguments), [&]([[maybe_unused]] Result r) { return block; }); \
  }
#define RESIZES_IN_PLACE(name)                                            \
  extern "C" PERCYCLE_EXPORT int name(void** block, size_t c, size_t n) { \
    int error = 0;                                                        \
    reallocate(block != nullptr ? *block : nullptr, product(c, n), [&] {  \
      error = ORIGINAL(name, (block, c, n))();                            \
      return error == 0 ? *block : nullptr;                               \
    });                                                                   \
    return error;                                                         \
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
// tcmalloc has each form of new and delete for objects and for arrays.
#define TC_NEW(form, parameters, arguments)         \
  ALLOCATES(tc_new##form, parameters, arguments, n) \
  ALLOCATES(tc_newarray##form, parameters, arguments, n)
#define TC_DELETE(form, parameters, arguments)  \
  FREES(tc_delete##form, parameters, arguments) \
  FREES(tc_deletearray##form, parameters, arguments)
// NOLINTEND(bugprone-macro-parentheses)

// p: block, n: size, c: count, a: alignment, o: offset, s: string, f: flags, t: std::nothrow, u: usable size
// NOLINTBEGIN(bugprone-reserved-identifier): the backends' own names
// clang-format off
MI_FAMILY(ALLOCATES, malloc, (size_t n), (n), n)
MI_FAMILY(ALLOCATES, zalloc, (size_t n), (n), n)
MI_FAMILY(ALLOCATES, calloc, (size_t c, size_t n), (c, n), product(c, n))
MI_FAMILY(REALLOCATES, realloc, (void* p, size_t n), (p, n), n)
MI_FAMILY(REALLOCATES, rezalloc, (void* p, size_t n), (p, n), n)
MI_FAMILY(REALLOCATES, recalloc, (void* p, size_t c, size_t n), (p, c, n), product(c, n))
MI_BOTH(ALLOCATES, malloc_small, (size_t n), (n), n)
MI_BOTH(ALLOCATES, mallocn, (size_t c, size_t n), (c, n), product(c, n))
MI_BOTH(ALLOCATES, strdup, (const char* s), (s), size_of(s))
MI_BOTH(ALLOCATES, strndup, (const char* s, size_t n), (s, n), s ? strnlen(s, n) + 1 : 0)
MI_BOTH(REALLOCATES, reallocn, (void* p, size_t c, size_t n), (p, c, n), product(c, n))
MI_BOTH(REALLOCATES, reallocf, (void* p, size_t n), (p, n), n)
MI_BOTH(ALLOCATES, zalloc_small, (size_t n), (n), n)
ALLOCATES(mi_heap_try_new, (void* heap, size_t n, bool t), (heap, n, t), n)
ALLOCATES(mi_theap_malloc, (void* heap, size_t n), (heap, n), n)
ALLOCATES(mi_theap_malloc_small, (void* heap, size_t n), (heap, n), n)
ALLOCATES(mi_theap_malloc_aligned, (void* heap, size_t n, size_t a), (heap, n, a), n)
ALLOCATES(mi_theap_zalloc, (void* heap, size_t n), (heap, n), n)
ALLOCATES(mi_theap_zalloc_small, (void* heap, size_t n), (heap, n), n)
ALLOCATES(mi_theap_calloc, (void* heap, size_t c, size_t n), (heap, c, n), product(c, n))
REALLOCATES(mi_theap_realloc, (void* heap, void* p, size_t n), (heap, p, n), n)
ALLOCATES(mi_umalloc, (size_t n, size_t* u), (n, u), n)
ALLOCATES(mi_umalloc_small, (size_t n, size_t* u), (n, u), n)
ALLOCATES(mi_umalloc_aligned, (size_t n, size_t a, size_t* u), (n, a, u), n)
ALLOCATES(mi_uzalloc_small, (size_t n, size_t* u), (n, u), n)
ALLOCATES(mi_uzalloc_aligned, (size_t n, size_t a, size_t* u), (n, a, u), n)
ALLOCATES(mi_ucalloc, (size_t c, size_t n, size_t* u), (c, n, u), product(c, n))
REALLOCATES(mi_urealloc, (void* p, size_t n, size_t* old, size_t* u), (p, n, old, u), n)
FREES(mi_ufree, (void* p, size_t* u), (p, u))
ALLOCATES(mi_mbsdup, (const char* s), (s), size_of(s))
ALLOCATES(mi_wcsdup, (const wchar_t* s), (s), size_of(s))
COPIES(char*, mi_realpath, (const char* s, char* given), (s, given), given ? nullptr : r)
COPIES(char*, mi_heap_realpath, (void* heap, const char* s, char* given), (heap, s, given), given ? nullptr : r)
COPIES(int, mi_dupenv_s, (char** copy, size_t* n, const char* s), (copy, n, s), r == 0 ? *copy : nullptr)
COPIES(int, mi_wdupenv_s, (wchar_t** copy, size_t* n, const wchar_t* s), (copy, n, s), r == 0 ? *copy : nullptr)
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
REALLOCATES(mi_aligned_recalloc, (void* p, size_t c, size_t n, size_t a), (p, c, n, a), product(c, n))
REALLOCATES(mi_aligned_offset_recalloc, (void* p, size_t c, size_t n, size_t a, size_t o), (p, c, n, a, o), product(c, n))
RESIZES_IN_PLACE(mi_reallocarr)
FREES(mi_free, (void* p), (p))
FREES(mi_free_small, (void* p), (p))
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
ALLOCATES(tc_malloc_skip_new_handler, (size_t n), (n), n)
TC_NEW(, (size_t n), (n))
TC_NEW(_nothrow, (size_t n, const void* t), (n, t))
TC_NEW(_aligned, (size_t n, size_t a), (n, a))
TC_NEW(_aligned_nothrow, (size_t n, size_t a, const void* t), (n, a, t))
ALIGNS(tc_posix_memalign)
REALLOCATES(tc_realloc, (void* p, size_t n), (p, n), n)
FREES(tc_free, (void* p), (p))
FREES(tc_free_sized, (void* p, size_t n), (p, n))
FREES(tc_free_aligned_sized, (void* p, size_t a, size_t n), (p, a, n))
FREES(tc_cfree, (void* p), (p))
TC_DELETE(, (void* p), (p))
TC_DELETE(_sized, (void* p, size_t n), (p, n))
TC_DELETE(_nothrow, (void* p, const void* t), (p, t))
TC_DELETE(_aligned, (void* p, size_t a), (p, a))
TC_DELETE(_sized_aligned, (void* p, size_t n, size_t a), (p, n, a))
TC_DELETE(_aligned_nothrow, (void* p, size_t a, const void* t), (p, a, t))

// Other systems' names for the C functions, and the C library's internal ones.
ALLOCATES(__libc_malloc, (size_t n), (n), n)
ALLOCATES(__libc_calloc, (size_t c, size_t n), (c, n), product(c, n))
ALLOCATES(__libc_memalign, (size_t a, size_t n), (a, n), n)
ALLOCATES(__libc_valloc, (size_t n), (n), n)
ALLOCATES(__libc_pvalloc, (size_t n), (n), n)
ALLOCATES(__aligned_alloc, (size_t a, size_t n), (a, n), n)
ALLOCATES(_aligned_malloc, (size_t a, size_t n), (a, n), n)
ALIGNS(__posix_memalign)
REALLOCATES(__libc_realloc, (void* p, size_t n), (p, n), n)
REALLOCATES(reallocf, (void* p, size_t n), (p, n), n)
RESIZES_IN_PLACE(reallocarr)
FREES(__libc_free, (void* p), (p))
FREES(__libc_cfree, (void* p), (p))
FREES(vfree, (void* p), (p))
// clang-format on
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace percycle::allocators
