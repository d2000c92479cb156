// The C library's allocation functions. Those that some backend lacks are built on those that all have.
#include <dlfcn.h>
#include <malloc.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "routes.hpp"

namespace percycle::allocators {

const Next& next() {
  // The first call comes from the dynamic loader, before any thread exists. A successful dlsym does not
  // allocate.
  static constinit Next functions{};
  if (functions.malloc == nullptr) [[unlikely]] {
    const auto find = []<class Function>(Function*& function, const char* name) {
      function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
      // A library that links us may be loaded after the C library.
      if (function == nullptr) function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
    };
    find(functions.free, "free");
    find(functions.calloc, "calloc");
    find(functions.realloc, "realloc");
    find(functions.memalign, "memalign");
    find(functions.aligned_alloc, "aligned_alloc");
    find(functions.posix_memalign, "posix_memalign");
    find(functions.malloc, "malloc");
  }
  return functions;
}

namespace {

[[gnu::always_inline]] inline char* duplicate(const char* text, std::size_t length) {
  auto* copy = static_cast<char*>(allocate(length + 1, [&] { return next().malloc(length + 1); }));
  if (copy == nullptr) return nullptr;
  std::memcpy(copy, text, length);
  copy[length] = '\0';
  return copy;
}

}  // namespace

extern "C" {

PERCYCLE_EXPORT void* malloc(std::size_t size) noexcept {
  return allocate(size, [&] { return next().malloc(size); });
}

PERCYCLE_EXPORT void free(void* address) noexcept {
  deallocate(address, [&] { next().free(address); });
}

PERCYCLE_EXPORT void cfree(void* address) noexcept { free(address); }
PERCYCLE_EXPORT void free_sized(void* address, std::size_t) noexcept { free(address); }
PERCYCLE_EXPORT void free_aligned_sized(void* address, std::size_t, std::size_t) noexcept { free(address); }

PERCYCLE_EXPORT void* calloc(std::size_t count, std::size_t size) noexcept {
  return allocate(product(count, size), [&] { return next().calloc(count, size); });
}

PERCYCLE_EXPORT void* realloc(void* address, std::size_t size) noexcept {
  return reallocate(address, size, [&] { return next().realloc(address, size); });
}

PERCYCLE_EXPORT void* reallocarray(void* address, std::size_t count, std::size_t size) noexcept {
  const std::size_t total = product(count, size);
  return reallocate(address, total, [&] { return next().realloc(address, total); });
}

PERCYCLE_EXPORT void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return allocate(size, [&] { return next().memalign(alignment, size); });
}

PERCYCLE_EXPORT void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return allocate(size, [&] { return next().aligned_alloc(alignment, size); });
}

PERCYCLE_EXPORT int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  int error = 0;
  allocate(size, [&] {
    error = next().posix_memalign(result, alignment, size);
    return error == 0 ? *result : nullptr;
  });
  return error;
}

PERCYCLE_EXPORT void* valloc(std::size_t size) noexcept {
  return allocate(size, [&] { return next().memalign(getpagesize(), size); });
}

PERCYCLE_EXPORT void* pvalloc(std::size_t size) noexcept {
  const std::size_t page = getpagesize();
  const std::size_t pages = size / page + static_cast<std::size_t>(size % page != 0);
  return allocate(size, [&] { return next().memalign(page, product(pages, page)); });
}

PERCYCLE_EXPORT char* strdup(const char* text) noexcept { return duplicate(text, std::strlen(text)); }

PERCYCLE_EXPORT char* strndup(const char* text, std::size_t limit) noexcept {
  return duplicate(text, strnlen(text, limit));
}

}  // extern "C"
}  // namespace percycle::allocators
