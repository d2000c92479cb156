#include "ledger.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

namespace percycle::allocators::ledger {
namespace {

// Linear probing in memory from mmap: nothing here may call malloc.
class BlockTable {
 public:
  void insert(const Block& block) {
    if (used_ * 2 >= capacity_) grow();
    Block& slot = slots_[find(block.address)];
    if (slot.address == nullptr) ++used_;
    slot = block;
  }

  Block erase(const void* address) {
    if (capacity_ == 0) return {};
    std::size_t hole = find(address);
    const Block erased = slots_[hole];
    if (erased.address == nullptr) return {};
    // Pull back each later entry that the hole would cut off from its home.
    for (std::size_t i = wrap(hole + 1); slots_[i].address != nullptr; i = wrap(i + 1)) {
      if (wrap(i - home(slots_[i].address)) >= wrap(i - hole)) slots_[std::exchange(hole, i)] = slots_[i];
    }
    slots_[hole] = {};
    --used_;
    return erased;
  }

 private:
  std::size_t wrap(std::size_t index) const { return index & (capacity_ - 1); }

  std::size_t home(const void* address) const {
    return wrap((reinterpret_cast<std::uintptr_t>(address) * 0x9E3779B97F4A7C15U) >> 28U);
  }

  std::size_t find(const void* address) const {
    std::size_t i = home(address);
    while (slots_[i].address != nullptr && slots_[i].address != address) i = wrap(i + 1);
    return i;
  }

  void grow() {
    const BlockTable old = *this;
    capacity_ = std::max<std::size_t>(capacity_ * 2, 1024);
    void* memory =
        mmap(nullptr, capacity_ * sizeof(Block), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
      std::fputs("the counting allocator has no memory left for its list of blocks\n", stderr);
      std::abort();
    }
    slots_ = static_cast<Block*>(memory);
    for (std::size_t i = 0; i < old.capacity_; ++i) {
      if (old.slots_[i].address != nullptr) slots_[find(old.slots_[i].address)] = old.slots_[i];
    }
    if (old.slots_ != nullptr) munmap(old.slots_, old.capacity_ * sizeof(Block));
  }

  Block* slots_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t used_ = 0;
};

// constinit, because malloc is called before any constructor has run.
constinit std::mutex mutex;
constinit BlockTable blocks;
constinit Totals totals;
constinit std::uint32_t period = 0;
constinit int running_threads = 0;
constinit thread_local Role role = Role::other;

bool counting() { return role == Role::running || (role == Role::other && running_threads > 0); }

[[gnu::constructor]] void survive_fork() {
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
}

}  // namespace

void set_role(Role next) {
  const std::lock_guard lock(mutex);
  running_threads += static_cast<int>(next == Role::running) - static_cast<int>(role == Role::running);
  role = next;
}

Totals take_totals() {
  const std::lock_guard lock(mutex);
  ++period;
  return std::exchange(totals, {});
}

bool add(const void* address, std::size_t size) {
  const std::lock_guard lock(mutex);
  if (!counting()) {
    blocks.insert(
        {address, size, period, role == Role::paused ? Block::Birth::paused : Block::Birth::outside});
    return false;
  }
  blocks.insert({address, size, period, Block::Birth::counted});
  ++totals.allocations;
  totals.bytes += size;
  totals.net_live += static_cast<std::int64_t>(size);
  totals.peak_live = std::max(totals.peak_live, totals.net_live);
  return true;
}

Block remove(const void* address) {
  if (address == nullptr) return {};
  const std::lock_guard lock(mutex);
  return blocks.erase(address);
}

bool release(const Block& block) {
  if (block.address == nullptr) return false;
  const std::lock_guard lock(mutex);
  const Block::Birth birth = block.period == period ? block.birth : Block::Birth::outside;
  // A pause may free what the loop allocated, and allocate what the loop frees: neither is a leak or a gain.
  const bool counted = birth == Block::Birth::counted;
  if (counting() ? birth != Block::Birth::paused : counted && role == Role::paused) {
    totals.net_live -= static_cast<std::int64_t>(block.size);
  }
  return counted;
}

void restore(const Block& block) {
  if (block.address == nullptr) return;
  const std::lock_guard lock(mutex);
  blocks.insert(block);
}

}  // namespace percycle::allocators::ledger
