// The book of live blocks and the totals. It lives beside the heap, so blocks keep the backend's own size,
// alignment and address.
#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/counter.hpp"

namespace percycle::allocators::ledger {

struct Block {
  enum class Birth : std::uint8_t { unknown, outside, paused, counted };
  std::uint64_t size : 42;
  std::uint64_t period : 20;  // the number of take_totals calls before its birth
  Birth birth : 2;
};

void set_role(Role role);
Totals take_totals();
std::uint64_t late_bytes();
/// From now on, some code can allocate without us.
void note_bypass();
void listen(const Listener* listener);

/// Enters a new block. Returns whether it counted.
bool add(const void* address, std::size_t size);

/// Takes a block out, before the backend can hand its address to another thread. Follow with `release` or
/// `restore`.
Block remove(const void* address);
/// The block was freed. Returns whether its allocation had counted.
bool release(Block block);
/// The block survived a failed reallocation.
void restore(const void* address, Block block);

}  // namespace percycle::allocators::ledger
