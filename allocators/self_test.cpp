// The calls below resolve as a scenario's do, so a program that brings its own malloc or new is found out.
#include "self_test.hpp"

#include <malloc.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#include "ledger.hpp"

namespace percycle::allocators {
namespace {

constexpr std::size_t size = 256;
constexpr std::size_t boundary = 128;
constexpr std::align_val_t aligned{boundary};
constexpr auto text = [] {
  std::array<char, size> letters{};
  letters.fill('x');
  letters.back() = '\0';
  return letters;
}();

struct Route {
  const char* name;
  void* (*allocate)();
  void (*release)(void*) = [](void* p) { std::free(p); };
  std::size_t alignment = alignof(void*);
};

constexpr Route c_aligned(const char* name, void* (*allocate)()) {
  return {.name = name, .allocate = allocate, .alignment = boundary};
}

constexpr std::array routes{
    Route{"malloc", [] { return std::malloc(size); }},
    Route{"calloc", [] { return std::calloc(2, size / 2); }},
    Route{"realloc", [] { return std::realloc(nullptr, size); }},
    Route{"reallocarray", [] { return reallocarray(nullptr, 2, size / 2); }},
    Route{"strdup", []() -> void* { return strdup(text.data()); }},
    Route{"strndup", []() -> void* { return strndup(text.data(), size); }},
    c_aligned("memalign", [] { return memalign(boundary, size); }),
    c_aligned("aligned_alloc", [] { return std::aligned_alloc(boundary, size); }),
    c_aligned("valloc", [] { return valloc(size); }),
    c_aligned("pvalloc", [] { return pvalloc(size); }),
    c_aligned("posix_memalign",
              [] {
                void* p = nullptr;
                return posix_memalign(&p, boundary, size) == 0 ? p : nullptr;
              }),
    Route{"new", [] { return operator new(size); }, [](void* p) { operator delete(p, size); }},
    Route{"new[]", [] { return operator new[](size); }, [](void* p) { operator delete[](p); }},
    Route{"nothrow new", [] { return operator new(size, std::nothrow); },
          [](void* p) { operator delete(p); }},
    Route{"nothrow new[]", [] { return operator new[](size, std::nothrow); },
          [](void* p) { operator delete[](p, size); }},
    Route{"aligned new", [] { return operator new(size, aligned); },
          [](void* p) { operator delete(p, size, aligned); }, boundary},
    Route{"aligned new[]", [] { return operator new[](size, aligned); },
          [](void* p) { operator delete[](p, aligned); }, boundary},
    Route{"aligned nothrow new", [] { return operator new(size, aligned, std::nothrow); },
          [](void* p) { operator delete(p, aligned); }, boundary},
    Route{"aligned nothrow new[]", [] { return operator new[](size, aligned, std::nothrow); },
          [](void* p) { operator delete[](p, size, aligned); }, boundary},
};

bool counts_once(const Route& route) {
  ledger::take_totals();
  ledger::set_role(Role::testing);
  void* volatile block = route.allocate();
  const auto address = reinterpret_cast<std::uintptr_t>(block);
  route.release(block);
  ledger::set_role(Role::waiting);
  const Totals totals = ledger::take_totals();
  // A program's own new may ask for more, to keep a header.
  return totals.allocations == 1 && totals.bytes >= size &&
         totals.peak_live == static_cast<std::int64_t>(totals.bytes) && totals.net_live == 0 &&
         address % route.alignment == 0;
}

}  // namespace

const char* self_test() {
  for (const Route& route : routes) {
    if (!counts_once(route)) return route.name;
  }
  return nullptr;
}

}  // namespace percycle::allocators
