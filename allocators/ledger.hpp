// The book of live blocks and the totals. It lives beside the heap, so blocks keep the backend's own size,
// alignment and address.
#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/counter.hpp"

namespace percycle::allocators::ledger {

struct Block {
  const void* address = nullptr;
  std::size_t size = 0;
  std::uint32_t period = 0;  // the number of take_totals calls before its birth
  enum class Birth : std::uint8_t { outside, paused, counted } birth = Birth::outside;
};

void set_role(Role role);
Totals take_totals();

/// Enters a new block. Returns whether it counted.
bool add(const void* address, std::size_t size);

/// Takes a block out, before the backend can hand its address to another thread. Unknown blocks come back
/// with a null address. Follow with `release` or `restore`.
Block remove(const void* address);
/// The block was freed. Returns whether its allocation had counted.
bool release(const Block& block);
/// The block survived a failed reallocation.
void restore(const Block& block);

}  // namespace percycle::allocators::ledger
