// Keeps the stack flat where user code stands between one job and the next.
#pragma once

#include <coroutine>
#include <utility>

#include "percycle/completion/detail/process.hpp"
#include "percycle/completion/executor.hpp"

namespace percycle::detail {

struct resumption {
  void* frame;
  job* rest;
};

struct nesting {
  int depth = 0;
  job* put_off = nullptr;
};

namespace process {
PERCYCLE_EXPORT inline constinit thread_local resumption* resuming = nullptr;
PERCYCLE_EXPORT inline constinit thread_local nesting nested;
}  // namespace process

/// Resumes a coroutine from a job. Symmetric transfer would do, but g++ makes it a tail call only when it
/// optimises.
[[nodiscard]] inline job* resume(std::coroutine_handle<> coroutine, job* rest) noexcept {
  resumption current{coroutine.address(), rest};
  resumption* const outer = std::exchange(process::resuming, &current);
  coroutine.resume();
  process::resuming = outer;
  return current.rest;
}

/// Runs the continuation of a finished coroutine, after returning to `resume` if that is the caller.
inline void continue_after(void* frame, job& continuation) noexcept {
  resumption* const current = process::resuming;
  if (current == nullptr || current->frame != frame) return continuation.run();
  *current = {nullptr, continuation.before(current->rest)};
}

inline void run_put_off() noexcept {
  while (job* work = process::nested.put_off) {
    process::nested.put_off = work->next;
    work->run();
  }
}

/// Runs jobs that may come back here through user code, as a recursive compose over ready futures does.
/// Beyond a fixed depth they are put off until the enclosing callback returns or blocks.
inline void run_nested(job* list) noexcept {
  constexpr int max_depth = 32;
  nesting& nested = process::nested;
  if (nested.depth == max_depth) {
    job** end = &list;
    while (*end != nullptr) end = &(*end)->next;
    *end = nested.put_off;
    nested.put_off = list;
    return;
  }
  ++nested.depth;
  job::run_all(list);
  run_put_off();
  --nested.depth;
}

}  // namespace percycle::detail
