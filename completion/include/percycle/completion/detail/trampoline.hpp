// Keeps the stack flat where one coroutine's end resumes the next.
#pragma once

#include <coroutine>

#include "percycle/completion/job.hpp"

namespace percycle::detail {

struct resumption {
  void* frame;
  job* rest;
};

/// Resumes a coroutine from a job. Symmetric transfer would do, but g++ makes it a tail call only when it
/// optimises.
[[nodiscard]] inline job* resume(std::coroutine_handle<> coroutine, job* rest) noexcept {
  resumption current{coroutine.address(), rest};
  const scoped_value resuming(process::this_thread.resuming, &current);
  coroutine.resume();
  return current.rest;
}

/// Runs the continuation of a finished coroutine, after returning to `resume` if that is the caller.
PERCYCLE_INLINE inline void continue_after(void* frame, job* continuation) noexcept {
  if (continuation == nullptr) return;
  resumption* const current = process::this_thread.resuming;
  if (current == nullptr || current->frame != frame) [[unlikely]] {
    return continuation->run();
  }
  *current = {nullptr, continuation->before(current->rest)};
}

/// When what it waits for is being destroyed, a coroutine gets this many failures in a row to clean up with.
/// One that goes on catching them and waiting again is then ended without being resumed.
inline constexpr int rounds_to_clean_up = 8;

/// For the destructor of a loop or a scope. `end_waits` fails the waits that are left, and says whether to go
/// on.
template <class EndWaits>
void wind_down(EndWaits end_waits) noexcept {
  for (int round = 0; round < rounds_to_clean_up; ++round) {
    if (!end_waits()) return;
  }
  const scoped_value last_rounds(process::this_thread.ends_coroutines, true);
  while (end_waits()) {
  }
}

/// The same where another library makes the rounds. A handler keeps one from when it is made.
class refusal_round {
 public:
  template <class Refuse>
  void refuse(Refuse how) const noexcept {
    thread_state& self = process::this_thread;
    const scoped_value next(self.refusal_round, round_ + 1);
    const scoped_value last_rounds(self.ends_coroutines, round_ >= rounds_to_clean_up);
    how();
  }

 private:
  int round_ = process::this_thread.refusal_round;
};

}  // namespace percycle::detail
