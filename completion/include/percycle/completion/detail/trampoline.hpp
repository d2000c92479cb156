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

/// For the destructor of a loop or a scope. `end_waits` fails the waits that are left, and says whether more
/// may have come. A coroutine gets some rounds to clean up in. One that goes on catching the failure and
/// waiting again is then ended without being resumed.
template <class EndWaits>
void wind_down(EndWaits end_waits) noexcept {
  constexpr int rounds_to_clean_up = 8;
  for (int round = 0; round < rounds_to_clean_up; ++round) {
    if (!end_waits()) return;
  }
  const scoped_value last_round(process::this_thread.ends_coroutines, true);
  end_waits();
}

}  // namespace percycle::detail
