// The measuring window: what happens around one call of a benchmark function, and around its loop.
#pragma once

#include <atomic>
#include <optional>

#include "activity.hpp"
#include "callgrind_window.hpp"
#include "model/causes.hpp"
#include "model/scenario.hpp"
#include "sampler.hpp"
#include "seam.hpp"

namespace percycle::probe {

class Window {
 public:
  /// Each is null where it is not loaded.
  Window(const allocators::Counter* counter, const Sampler* sampler)
      : counter_(counter),
        set_role_(counter != nullptr   ? counter->set_role
                  : sampler != nullptr ? sampler->set_role
                                       : nullptr) {}

  void start_callgrind() { callgrind_.start(); }

  void begin_call();
  /// Adds to what the library reported. Returns what was wrong with the loop, if anything.
  std::optional<reports::Cause> end_call(const reports::Scenario& scenario, reports::Call& call);

  void on_loop(LoopEvent event, int thread_index);

  // Inline, because each instruction on the loop's side of them is timed and counted.
  void pause() {
    callgrind_.pause();
    set_role(allocators::Role::paused);
    ++pauses_of_this_thread;
  }

  void resume() {
    set_role(allocators::Role::running);
    callgrind_.resume();
  }

 private:
  void wait_for_backlog() const;

  void set_role(allocators::Role role) {
    if (set_role_ != nullptr) set_role_(role);
  }

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local long pauses_of_this_thread = 0;

  const allocators::Counter* counter_;
  void (*set_role_)(allocators::Role);
  CallgrindWindow callgrind_;
  std::atomic<int> loops_started_ = 0;
  std::atomic<int> loops_finished_ = 0;
  std::atomic<bool> misplaced_pause_ = false;

  // Of the first thread.
  double call_start_ = 0;
  double loop_start_ = 0;
  double loop_seconds_ = 0;
  double waited_ = 0;  // for a CPU, outside the loop
  long pauses_ = 0;
  Activity before_;
  Activity after_;
};

}  // namespace percycle::probe
