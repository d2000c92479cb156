// What the standard asks of `new` when memory runs out.
#pragma once

#include <new>

namespace percycle::allocators {

/// Tries again for as long as there is a new-handler.
template <class Attempt>
[[gnu::always_inline]] inline void* new_or_null(Attempt attempt) {
  for (;;) {
    void* address = attempt();
    const std::new_handler handler = address == nullptr ? std::get_new_handler() : nullptr;
    if (handler == nullptr) return address;
    handler();
  }
}

template <class Attempt>
[[gnu::always_inline]] inline void* new_or_throw(Attempt attempt) {
  if (void* address = new_or_null(attempt)) return address;
  throw std::bad_alloc();
}

}  // namespace percycle::allocators
