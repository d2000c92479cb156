// What the library knows about the calling thread. It is one object, because a shared object pays a call for
// each thread_local that it reaches.
#pragma once

#include <utility>

#include "percycle/completion/detail/process.hpp"

namespace percycle {

class job;
class run_loop;

namespace detail {

struct resumption;

struct thread_state {
  resumption* resuming = nullptr;  // the coroutine that a job is resuming
  int depth = 0;                   // completions that are running inside each other
  job* first_put_off = nullptr;    // those that were too deep, in order
  job* last_put_off = nullptr;
  const run_loop* loop = nullptr;  // the one that is ticking
  const run_loop* closing_loop = nullptr;
  bool closes_a_scope = false;
  bool is_timer_thread = false;
  int refusal_round = 0;
  bool ends_coroutines = false;  // see wind_down
};

namespace process {
PERCYCLE_EXPORT inline constinit thread_local thread_state this_thread;
}

/// Gives a variable another value until the end of the scope.
template <class T>
class scoped_value {
 public:
  scoped_value(T& variable, T value) noexcept
      : variable_(variable), before_(std::exchange(variable, value)) {}
  scoped_value(const scoped_value&) = delete;
  ~scoped_value() { variable_ = before_; }

 private:
  T& variable_;
  T before_;
};

}  // namespace detail
}  // namespace percycle
