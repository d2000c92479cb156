// The checked twin of the library's atomic: Relacy schedules each operation, and any one memory order can be
// weakened at run time.
#pragma once

#include <atomic>
#include <string_view>

#include "relacy.hpp"

namespace model {

/// The acquire or the release half of the memory order on one line of the library.
struct ordering {
  std::string_view file;
  int line = 0;
  bool is_release = false;
  bool operator==(const ordering&) const = default;
};

/// Notes that the ordering is in use, and says whether this run keeps it.
bool keeps(const ordering& used);

struct order {
  order(std::memory_order wanted, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : where("", file, line) {
    const bool both = wanted == std::memory_order_acq_rel;
    acquires = (both || wanted == std::memory_order_acquire) && keeps({file, line, false});
    releases = (both || wanted == std::memory_order_release) && keeps({file, line, true});
  }
  rl::memory_order checked() const {
    if (acquires) return releases ? rl::mo_acq_rel : rl::mo_acquire;
    return releases ? rl::mo_release : rl::mo_relaxed;
  }
  rl::debug_info where;
  bool acquires;
  bool releases;
};

}  // namespace model

namespace percycle::detail {

/// Also reports a construction or destruction that races with a use.
template <class T>
class atomic {
 public:
  atomic(T initial) {
    lifetime_(RL_INFO) = 1;
    value_.store(initial, rl::mo_relaxed, RL_INFO);
  }
  ~atomic() { lifetime_(RL_INFO) = 0; }

  T load(model::order how) const { return use(how).load(how.checked(), how.where); }
  void store(T value, model::order how) { use(how).store(value, how.checked(), how.where); }
  T fetch_add(T amount, model::order how) { return use(how)(how.where).fetch_add(amount, how.checked()); }
  T fetch_sub(T amount, model::order how) { return use(how)(how.where).fetch_sub(amount, how.checked()); }
  T exchange(T value, model::order how) { return use(how)(how.where).exchange(value, how.checked()); }
  bool compare_exchange_weak(T& expected, T value, model::order how) {
    return use(how).compare_exchange_weak(expected, value, how.checked(), how.where);
  }

 private:
  rl::atomic<T>& use(const model::order& how) const {
    RL_ASSERT(lifetime_(how.where).load() == 1);
    return value_;
  }

  rl::var<int> lifetime_;
  mutable rl::atomic<T> value_;
};

}  // namespace percycle::detail
