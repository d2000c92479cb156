#include "ledger.hpp"

#include <sys/mman.h>
#include <sys/single_threaded.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace percycle::allocators::ledger {
namespace {

using Birth = Block::Birth;
// The program's own synchronisation orders each block's birth before its death, and the loop's work before
// the end of its call. The totals need only not to lose an update.
constexpr auto relaxed = std::memory_order_relaxed;

// Each 8 bytes of the address space have a slot, since no backend puts two blocks closer. Only the pages of
// slots that are used take memory, and a slot belongs to whoever has its block, so there is nothing to lock.
class Shadow {
 public:
  Block& slot_of(const void* address) {
    const auto number = reinterpret_cast<std::uintptr_t>(address);
    const std::atomic_ref<Block*> region(regions_[(number >> region_bits) % regions_.size()]);
    // Acquire pairs with the release that published the mapping.
    Block* slots = region.load(std::memory_order_acquire);
    if (slots == nullptr) [[unlikely]]
      slots = map(region);
    // Most blocks begin at a multiple of 16, so those slots lie together.
    const std::size_t granule = (number % region_bytes) / sizeof(Block);
    return slots[granule / 2 + granule % 2 * (region_bytes / sizeof(Block) / 2)];
  }

 private:
  static constexpr unsigned address_bits = 48;
  static constexpr unsigned region_bits = 26;
  static constexpr std::size_t region_bytes = std::size_t{1} << region_bits;
  static_assert(sizeof(Block) == 8);

  // Nothing here may call malloc.
  [[gnu::noinline]] static Block* map(std::atomic_ref<Block*> region) {
    void* memory = mmap(nullptr, region_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
      std::fputs("the counting allocator has no memory left for its list of blocks\n", stderr);
      std::abort();
    }
    madvise(memory, region_bytes, MADV_NOHUGEPAGE);
    Block* first = nullptr;
    if (region.compare_exchange_strong(first, static_cast<Block*>(memory), std::memory_order_acq_rel))
      return static_cast<Block*>(memory);
    munmap(memory, region_bytes);
    return first;
  }

  // Plain pointers, because clang gives up on constructing millions of atomics at compile time.
  std::array<Block*, std::size_t{1} << (address_bits - region_bits)> regions_{};
};

// constinit, because malloc is called before any constructor has run.
constinit Shadow shadow;
constinit thread_local Role role = Role::other;

// What every allocation reads is kept off the cache line that it writes.
alignas(64) constinit struct {
  std::atomic<std::uint32_t> period = 0;
  std::atomic<int> running_threads = 0;
  std::atomic<bool> a_loop_has_ended = false;
  std::atomic<bool> bypassed = false;
  std::atomic<const Listener*> listener = nullptr;  // to constant data, so relaxed
} state;

alignas(64) constinit struct {
  std::atomic<std::uint64_t> allocations = 0;
  std::atomic<std::uint64_t> bytes = 0;
  std::atomic<std::int64_t> net_live = 0;
  std::atomic<std::int64_t> peak_live = 0;
  std::atomic<std::uint64_t> others_allocations = 0;
  std::atomic<std::uint64_t> others_bytes = 0;
  std::atomic<std::uint64_t> late_bytes = 0;
} totals;

/// Returns the new value. A process that has never had a second thread needs no locked instruction.
template <class Number>
Number increase(std::atomic<Number>& total, std::type_identity_t<Number> change) {
  if (__libc_single_threaded == 0) return total.fetch_add(change, relaxed) + change;
  const Number sum = total.load(relaxed) + change;
  total.store(sum, relaxed);
  return sum;
}

bool counting() {
  return role == Role::other ? state.running_threads.load(relaxed) > 0
                             : role == Role::running || role == Role::testing;
}

const Listener* listener_of_this_thread() {
  return role == Role::testing ? nullptr : state.listener.load(relaxed);
}

Block born(std::size_t size, Birth birth) {
  Block block{};
  block.size = size;
  block.period = state.period.load(relaxed);
  block.birth = birth;
  return block;
}

}  // namespace

void set_role(Role next) {
  if (role == Role::running && next == Role::waiting) state.a_loop_has_ended.store(true, relaxed);
  increase(state.running_threads,
           static_cast<int>(next == Role::running) - static_cast<int>(role == Role::running));
  role = next;
}

Totals take_totals() {
  ++state.period;
  state.a_loop_has_ended = false;
  return {totals.allocations.exchange(0),        totals.bytes.exchange(0),
          totals.net_live.exchange(0),           totals.peak_live.exchange(0),
          totals.others_allocations.exchange(0), totals.others_bytes.exchange(0),
          totals.late_bytes.exchange(0),         state.bypassed};
}

std::uint64_t late_bytes() { return totals.late_bytes; }

void note_bypass() {
  state.bypassed = true;
  if (const Listener* listener = state.listener) listener->bypassed();
}

void listen(const Listener* listener) {
  state.listener = listener;
  if (state.bypassed) listener->bypassed();
}

bool add(const void* address, std::size_t size) {
  if (const Listener* listener = listener_of_this_thread()) listener->allocated(size);
  if (!counting()) {
    if (role == Role::other && state.a_loop_has_ended.load(relaxed)) increase(totals.late_bytes, size);
    shadow.slot_of(address) = born(size, role == Role::paused ? Birth::paused : Birth::outside);
    return false;
  }
  shadow.slot_of(address) = born(size, Birth::counted);
  increase(totals.allocations, 1);
  increase(totals.bytes, size);
  if (role == Role::other) {
    increase(totals.others_allocations, 1);
    increase(totals.others_bytes, size);
  }
  const std::int64_t live = increase(totals.net_live, static_cast<std::int64_t>(size));
  for (std::int64_t peak = totals.peak_live.load(relaxed);
       peak < live && !totals.peak_live.compare_exchange_weak(peak, live, relaxed);) {
  }
  return true;
}

Block remove(const void* address) {
  return address != nullptr ? std::exchange(shadow.slot_of(address), {}) : Block{};
}

bool release(Block block) {
  if (block.birth == Birth::unknown) return false;
  if (const Listener* listener = listener_of_this_thread()) listener->freed(block.size);
  const Birth birth = block.period == born(0, Birth::unknown).period ? block.birth : Birth::outside;
  // A pause may free what the loop allocated, and allocate what the loop frees: neither is a leak or a gain.
  const bool counted = birth == Birth::counted;
  if (counting() ? birth != Birth::paused : counted && role == Role::paused)
    increase(totals.net_live, -static_cast<std::int64_t>(block.size));
  return counted;
}

void restore(const void* address, Block block) {
  if (address != nullptr) shadow.slot_of(address) = block;
}

}  // namespace percycle::allocators::ledger
