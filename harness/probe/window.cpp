#include "window.hpp"

#include <link.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "threads.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the loader's own
extern "C" void* __tls_get_addr(const std::size_t (*module_and_offset)[2]);

namespace percycle::probe {
namespace {

using allocators::Role;
using reports::Cause;

// Long enough for a pool's thread to wake and show that it has a backlog.
constexpr useconds_t backlog_microseconds = 1000;
// A thread that goes on for this many times the loop's length is not working off the loop's jobs.
constexpr double longest_backlog = 10;

double now() { return seconds_on(CLOCK_MONOTONIC); }

// A plugin's thread_local is allocated on first touch, a program's never. Touching them early makes both
// agree.
void touch_thread_locals() {
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void*) {
        const std::size_t first_variable[2] = {module->dlpi_tls_modid, 0};
        if (module->dlpi_tls_modid != 0) __tls_get_addr(&first_variable);
        return 0;
      },
      nullptr);
}

}  // namespace

void Window::begin_call() {
  loops_started_ = loops_finished_ = 0;
  misplaced_pause_ = false;
  set_role(Role::waiting);
  if (counter_ != nullptr) counter_->take_totals();
  threads::spread_new_ones(true);
  waited_ = -seconds_waited_for_cpu();
  call_start_ = now();
}

void Window::on_loop(LoopEvent event, int thread_index) {
  const bool is_first = thread_index == 0;
  switch (event) {
    case LoopEvent::arriving:
      set_role(Role::waiting);
      if (counter_ != nullptr) touch_thread_locals();
      pauses_of_this_thread = 0;
      ++loops_started_;
      if (!is_first) return;
      // Starting a thread inside the loop is the scenario's own cost.
      threads::spread_new_ones(false);
      waited_ += seconds_waited_for_cpu();
      before_ = Activity::now();
      return;
    case LoopEvent::started:
      if (is_first) loop_start_ = now();
      set_role(Role::running);
      return callgrind_.enter();
    case LoopEvent::finished:
      callgrind_.leave();
      return set_role(Role::waiting);
    case LoopEvent::left:
      ++loops_finished_;
      if (!is_first) return;
      loop_seconds_ = now() - loop_start_;
      pauses_ = pauses_of_this_thread;
      after_ = Activity::now();
      waited_ -= seconds_waited_for_cpu();
      return;
    case LoopEvent::misplaced_pause:
      misplaced_pause_ = true;
      return;
  }
}

// So that it can be reported, and does not spill into the next call.
void Window::wait_for_backlog() const {
  const double deadline = now() + longest_backlog * loop_seconds_;
  for (std::uint64_t earlier = counter_->late_bytes();;) {
    usleep(backlog_microseconds);
    if (std::exchange(earlier, counter_->late_bytes()) == counter_->late_bytes() || now() > deadline) return;
  }
}

std::optional<Cause> Window::end_call(const reports::Scenario& scenario, reports::Call& call) {
  const double wall_seconds = now() - call_start_;
  set_role(Role::waiting);
  if (misplaced_pause_) return Cause::misplaced_pause;
  if (loops_started_ == 0) return Cause::no_loop;
  if (loops_started_ != scenario.threads || loops_finished_ != scenario.threads || call.iterations <= 0)
    return Cause::broken_loop;

  call.loop_seconds = loop_seconds_;
  call.set_up_seconds = std::max(wall_seconds - loop_seconds_ - (waited_ + seconds_waited_for_cpu()), 0.0);
  call.other_threads_seconds = after_.other_threads_seconds - before_.other_threads_seconds;
  call.other_processes_seconds = after_.other_processes_seconds - before_.other_processes_seconds;
  if (!scenario.manual_time && scenario.threads == 1 && after_.sleeps == before_.sleeps)
    call.waiting_seconds = std::max(call.real_seconds - call.cpu_seconds, 0.0);
  if (!scenario.manual_time && pauses_ > 0)
    call.pausing_seconds = static_cast<double>(pauses_) * seconds_per_pause();
  if (counter_ == nullptr) return std::nullopt;
  if (__libc_single_threaded == 0) wait_for_backlog();
  call.totals = counter_->take_totals();
  return std::nullopt;
}

}  // namespace percycle::probe
