// Has callgrind write one dump for each stretch in which any loop runs. Switching collection off would not
// do: callgrind counts system calls regardless.
#pragma once

#include <atomic>

#ifdef PERCYCLE_HAS_CALLGRIND
#include <valgrind/callgrind.h>
#else  // valgrind is optional; the harness then finds no dumps and says so
#define CALLGRIND_START_INSTRUMENTATION (void)0
#define CALLGRIND_ZERO_STATS (void)0
#define CALLGRIND_DUMP_STATS (void)0
#define CALLGRIND_TOGGLE_COLLECT (void)0
#endif

namespace percycle::probe {

class CallgrindWindow {
 public:
  void start() {
    active_ = true;
    CALLGRIND_START_INSTRUMENTATION;
  }

  void enter() {
    if (active_ && add_running(1) == 1) CALLGRIND_ZERO_STATS;
  }

  void leave() {
    if (active_ && add_running(-1) == 0) CALLGRIND_DUMP_STATS;
  }

  // Collection is per thread: it hides a paused thread's work while other loops go on.
  void pause() {
    leave();
    if (active_) CALLGRIND_TOGGLE_COLLECT;
  }

  void resume() {
    if (active_) CALLGRIND_TOGGLE_COLLECT;
    enter();
  }

 private:
  // A locked instruction would be counted. None is needed: valgrind switches threads only at a jump.
  int add_running(int change) {
    const int running = running_.load(std::memory_order_relaxed) + change;
    running_.store(running, std::memory_order_relaxed);
    return running;
  }

  bool active_ = false;
  std::atomic<int> running_ = 0;
};

}  // namespace percycle::probe
