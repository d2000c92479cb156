// The unit of work, and what runs it.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>

#include "percycle/completion/detail/inline.hpp"

namespace percycle {

/// Work that is its own queue node, so that scheduling it allocates nothing. Whoever accepts a job calls
/// `run` or `refuse` exactly once, and does not touch it afterwards.
class job {
 public:
  void run() noexcept { run_all(step(nullptr)); }
  /// Tells the job that it will never run; whatever waits for it fails with errc::refused.
  void refuse() noexcept { run_all(step_refused(nullptr)); }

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

/// `execute` accepts the job, or throws and leaves it untouched.
template <class E>
concept executor = requires(E& candidate, job& work) { candidate.execute(work); };

/// Refers to any executor, which must outlive the work that is sent to it.
class executor_ref {
 public:
  executor_ref() = default;
  template <executor E>
    requires(!std::same_as<std::remove_const_t<E>, executor_ref>)
  executor_ref(E& target) noexcept
      : target_(const_cast<std::remove_const_t<E>*>(std::addressof(target))),
        execute_([](void* self, job& work) { static_cast<E*>(self)->execute(work); }) {}

  explicit operator bool() const noexcept { return target_ != nullptr; }
  void execute(job& work) const { execute_(target_, work); }

 private:
  void* target_ = nullptr;
  void (*execute_)(void*, job&) = nullptr;
};

}  // namespace percycle
