#include "tail.hpp"

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <utility>

#include "histogram.hpp"
#include "monotonic.hpp"
#include "percycle/declarations.hpp"

namespace percycle::probe::tail {
namespace {

// The machine is watched for as long as the loop ran, up to this.
constexpr std::uint64_t longest_watch_ns = 200'000'000;

/// One thread's loop.
struct Loop {
  Histogram cycles;
  std::uint64_t start_ns = 0;  // 0 before the first cycle
  std::uint64_t paused_at_ns = 0;
};

std::atomic<bool> seen = false;
std::atomic<bool> timing = false;
std::mutex mutex;
std::list<Loop> loops;
[[gnu::tls_model("initial-exec")]] thread_local Loop* own_loop = nullptr;

// The clock is read twice, so that recording is no part of a cycle.
[[gnu::noinline]] void next_cycle(void* given) {
  const std::uint64_t end_ns = monotonic_ns();
  auto& loop = *static_cast<Loop*>(given);
  if (loop.start_ns != 0) loop.cycles.record(end_ns - loop.start_ns);
  loop.start_ns = monotonic_ns();
}

/// Cycles that all do the same work, so that whatever sets them apart is the machine's doing.
reports::Durations steady_cycles(std::uint64_t readings, std::uint64_t for_ns) {
  Loop loop;
  next_cycle(&loop);
  for (const std::uint64_t end_ns = loop.start_ns + for_ns; loop.start_ns < end_ns; next_cycle(&loop)) {
    for (std::uint64_t reading = 0; reading < readings; ++reading) monotonic_ns();
  }
  reports::Durations durations;
  loop.cycles.add_to(durations);
  return durations;
}

}  // namespace

void begin_call(bool times_each_cycle) {
  seen = false;
  timing = times_each_cycle;
}

void pause() {
  if (own_loop != nullptr) own_loop->paused_at_ns = monotonic_ns();
}

void resume() {
  if (own_loop != nullptr) own_loop->start_ns += monotonic_ns() - own_loop->paused_at_ns;
}

void end_call(reports::Call& call) {
  call.has_each_cycle = seen;
  own_loop = nullptr;
  for (const Loop& loop : std::exchange(loops, {})) loop.cycles.add_to(call.cycle_durations);
  if (call.cycle_durations.empty()) return;

  // The mean, because some clocks move in steps that are about as long as a reading.
  constexpr std::uint64_t short_look_ns = 200'000;
  call.clock_ns = short_look_ns;
  for (int look = 0; look < 5; ++look) {
    double sum = 0;
    double count = 0;
    for (const auto& [ns, cycles] : steady_cycles(0, short_look_ns)) {
      sum += static_cast<double>(ns * cycles);
      count += static_cast<double>(cycles);
    }
    call.clock_ns = std::min(call.clock_ns, sum / count);
  }
  const double readings =
      static_cast<double>(reports::duration_at(call.cycle_durations, 50)) / std::max(call.clock_ns, 1.0);
  call.steady_durations = steady_cycles(
      static_cast<std::uint64_t>(std::clamp(readings - 1, 0.0, 1e6)),
      std::clamp(static_cast<std::uint64_t>(call.loop_seconds * 1e9), short_look_ns, longest_watch_ns));
}

extern "C" [[gnu::visibility("default")]] declarations::cycle_timer percycle_each_cycle_1() {
  seen = true;
  if (!timing) return {nullptr, nullptr};
  const std::lock_guard lock(mutex);
  own_loop = &loops.emplace_back();
  return {next_cycle, own_loop};
}

}  // namespace percycle::probe::tail
