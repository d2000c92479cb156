// The checked twin of the library's atomic: Relacy schedules each operation, and any one memory order can be
// weakened at run time.
#pragma once

#include <atomic>
#include <string_view>

#include "relacy.hpp"

namespace model {

/// One part of the memory order on one line of the library. A sequentially consistent access is weakened by
/// the smallest step, to acquire and release.
struct ordering {
  enum class part { acquire, release, total_order };
  std::string_view file;
  int line = 0;
  part what = part::acquire;
  bool operator==(const ordering&) const = default;
};

/// Notes that the ordering is in use, and says whether this run keeps it.
bool keeps(const ordering& used);

struct order {
  order(std::memory_order wanted, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : where("", file, line) {
    using enum ordering::part;
    if (wanted == std::memory_order_seq_cst) {
      acquires = releases = true;
      total = keeps({file, line, total_order});
      return;
    }
    const bool both = wanted == std::memory_order_acq_rel;
    acquires = (both || wanted == std::memory_order_acquire) && keeps({file, line, acquire});
    releases = (both || wanted == std::memory_order_release) && keeps({file, line, release});
  }
  rl::memory_order checked(bool reads = true, bool writes = true) const {
    if (total) return rl::mo_seq_cst;
    if (acquires && reads) return releases && writes ? rl::mo_acq_rel : rl::mo_acquire;
    return releases && writes ? rl::mo_release : rl::mo_relaxed;
  }
  rl::debug_info where;
  bool acquires;
  bool releases;
  bool total = false;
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

  T load(model::order how) const { return use(how).load(how.checked(true, false), how.where); }
  void store(T value, model::order how) { use(how).store(value, how.checked(false, true), how.where); }
  T fetch_add(T amount, model::order how) { return use(how)(how.where).fetch_add(amount, how.checked()); }
  T fetch_sub(T amount, model::order how) { return use(how)(how.where).fetch_sub(amount, how.checked()); }
  T exchange(T value, model::order how) { return use(how)(how.where).exchange(value, how.checked()); }
  bool compare_exchange_weak(T& expected, T value, model::order how) {
    return use(how).compare_exchange_weak(expected, value, how.checked(), how.where);
  }
  bool compare_exchange_strong(T& expected, T value, model::order how) {
    return use(how).compare_exchange_strong(expected, value, how.checked(), how.where);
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
