// The checked twin of the per-thread pool. Relacy's threads are fibers, which would share one thread_local.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "percycle/completion/detail/atomic.hpp"
#include "percycle/completion/detail/depot.hpp"

namespace model {

/// As in the real pool, a thread gets back the slot that it returned last, with no synchronisation.
struct slot_pool {
  using word = percycle::detail::atomic<std::uint64_t>;

  slot_pool() { current = this; }
  ~slot_pool() {
    std::size_t returned = 0;
    for (const auto& list : free) returned += list.size();
    RL_ASSERT(returned == all.size());
    for (word* slot : all) {
      slot->~word();
      ::operator delete(slot);
    }
  }
  std::vector<void*>& mine() { return free.at(rl::ctx().threadx_->index_); }

  std::vector<word*> all;
  std::array<std::vector<void*>, 8> free;
  static inline slot_pool* current = nullptr;
};

}  // namespace model

namespace percycle::detail {

inline bool open_cache() noexcept { return true; }

inline void empty_cache() noexcept {}
inline void prefetch(const void* /*block*/, std::size_t /*bytes*/) noexcept {}

inline void* rent(size_class size) {
  if (!size.holds_slots()) return ::operator new(size.bytes());
  model::slot_pool& pool = *model::slot_pool::current;
  if (pool.mine().empty()) {
    constexpr std::size_t fits_any_slot = 4096;
    return pool.all.emplace_back(new (::operator new(fits_any_slot)) model::slot_pool::word(first_version));
  }
  void* slot = pool.mine().back();
  pool.mine().pop_back();
  return slot;
}

inline void give_back(void* block, size_class size) noexcept {
  size.holds_slots() ? model::slot_pool::current->mine().push_back(block) : ::operator delete(block);
}

}  // namespace percycle::detail
