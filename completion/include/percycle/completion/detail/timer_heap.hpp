// A loop's timers, the earliest first. Each knows its place, so that it can be taken out.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "percycle/completion/detail/time.hpp"
#include "percycle/completion/memory.hpp"

namespace percycle::detail {

struct heap_member {
  static constexpr std::size_t nowhere = SIZE_MAX;
  std::size_t place = nowhere;
};

/// Equal deadlines keep the order in which they were added.
class timer_heap {
 public:
  std::size_t size() const noexcept { return entries_.size(); }
  clock::time_point first_deadline() const noexcept { return size() == 0 ? never : entries_[0].deadline; }
  heap_member& first() const noexcept { return *entries_[0].member; }

  void add(heap_member& added, clock::time_point deadline) {
    entries_.emplace_back();
    sift_up(size() - 1, {deadline, serial_++, &added});
  }

  void remove(heap_member& removed) noexcept {
    std::size_t hole = removed.place;
    const entry last = entries_.back();
    entries_.pop_back();
    // The last entry is likely to belong near the bottom, so the hole goes all the way down first.
    if (hole < size()) {
      for (std::size_t child = hole * arity + 1; child < size(); child = hole * arity + 1) {
        std::size_t least = child;
        for (const std::size_t end = std::min(child + arity, size()); ++child < end;) {
          least = entries_[child].before(entries_[least]) ? child : least;
        }
        put(std::exchange(hole, least), entries_[least]);
      }
      sift_up(hole, last);
    }
    removed.place = heap_member::nowhere;
  }

 private:
  static constexpr std::size_t arity = 4;  // half the levels of a binary heap, and so half the cache misses

  struct entry {
    bool before(const entry& other) const noexcept {
      // Without branches, which would be guessed wrong half the time.
      const bool earlier = deadline < other.deadline;
      const bool tied = deadline == other.deadline;
      const bool older = serial < other.serial;
      return earlier | (tied & older);
    }
    clock::time_point deadline;
    std::uint64_t serial;
    heap_member* member;
  };

  void put(std::size_t place, const entry& moved) noexcept {
    entries_[place] = moved;
    moved.member->place = place;
  }

  void sift_up(std::size_t hole, const entry& rising) noexcept {
    while (hole > 0 && rising.before(entries_[(hole - 1) / arity])) {
      const std::size_t parent = (hole - 1) / arity;
      put(std::exchange(hole, parent), entries_[parent]);
    }
    put(hole, rising);
  }

  pooled_vector<entry> entries_;
  std::uint64_t serial_ = 0;
};

}  // namespace percycle::detail
