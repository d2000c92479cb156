// The unit of work, and how a thread runs any number of them on a bounded stack.
#pragma once

#include <utility>

#include "percycle/completion/detail/inline.hpp"
#include "percycle/completion/detail/this_thread.hpp"

namespace percycle {

/// Work that is its own queue node, so that scheduling it allocates nothing. Whoever accepts a job calls
/// `run` or `refuse` exactly once, and does not touch it afterwards.
class job {
 public:
  void run() noexcept;
  /// Tells the job that it will never run; whatever waits for it fails with errc::refused.
  void refuse() noexcept;

  /// Runs a list. A job does not call the jobs that it makes ready but puts them on the list, so the stack
  /// stays flat however long a chain is.
  PERCYCLE_INLINE static void run_all(job* list) noexcept {
    while (list != nullptr) list = list->step(list->next);
  }

  job* before(job* rest) noexcept {
    next = rest;
    return this;
  }

  /// For the use of whoever holds the job.
  job* next = nullptr;

 protected:
  job() = default;
  ~job() = default;

  /// Does the work, and returns `rest` with the jobs that became ready in front of it.
  virtual job* step(job* rest) noexcept = 0;
  virtual job* step_refused(job* rest) noexcept { return step(rest); }
};

namespace detail {

/// First in, first out.
class job_queue {
 public:
  bool empty() const noexcept { return first_ == nullptr; }
  void push(job& work) noexcept {
    (first_ == nullptr ? first_ : last_->next) = work.before(nullptr);
    last_ = &work;
  }
  job* take_all() noexcept { return std::exchange(first_, nullptr); }

 private:
  job* first_ = nullptr;
  job* last_ = nullptr;
};

[[gnu::noinline]] inline void put_off(job* list) noexcept {
  thread_state& self = process::this_thread;
  (self.first_put_off == nullptr ? self.first_put_off : self.last_put_off->next) = list;
  while (list->next != nullptr) list = list->next;
  self.last_put_off = list;
}

[[gnu::noinline]] inline void run_each_put_off() noexcept {
  while (job* const work = process::this_thread.first_put_off) {
    process::this_thread.first_put_off = work->next;
    job::run_all(work->before(nullptr));
  }
}

PERCYCLE_INLINE inline void run_put_off() noexcept {
  if (process::this_thread.first_put_off != nullptr) [[unlikely]] {
    run_each_put_off();
  }
}

PERCYCLE_INLINE inline bool may_nest() noexcept {
  constexpr int max_depth = 64;
  return process::this_thread.depth < max_depth;
}

/// Counts one level of completions, and runs at its end those that were too deep for it.
struct nesting {
  PERCYCLE_INLINE nesting() noexcept { ++process::this_thread.depth; }
  nesting(const nesting&) = delete;
  PERCYCLE_INLINE ~nesting() {
    run_put_off();
    --process::this_thread.depth;
  }
};

/// Runs jobs from a call that users' code makes, and that those jobs may make again. Beyond a fixed depth
/// they are put off until the enclosing callback returns or blocks.
PERCYCLE_INLINE inline void run_nested(job* list) noexcept {
  if (list == nullptr) return;
  if (!may_nest()) [[unlikely]] {
    return put_off(list);
  }
  const nesting level;
  job::run_all(list);
}

/// The same, where there seldom are any.
PERCYCLE_INLINE inline void run_nested_if_any(job* list) noexcept {
  if (list != nullptr) [[unlikely]] {
    [](job* some) __attribute__((noinline)) { run_nested(some); }(list);
  }
}

/// Runs a job and all that follows from it, at any depth.
PERCYCLE_INLINE inline void run_to_end(job& work) noexcept {
  job::run_all(work.before(nullptr));
  run_put_off();
}

}  // namespace detail

inline void job::run() noexcept { detail::run_nested(before(nullptr)); }
inline void job::refuse() noexcept { detail::run_nested(step_refused(nullptr)); }

}  // namespace percycle
