// A scenario as its author registered it, and what one call of its function gives.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "allocators/counter.hpp"

namespace percycle::reports {

/// In the order of Google Benchmark's.
enum class TimeUnit : std::uint8_t { ns, us, ms, s };

/// How its author wants a counter read.
struct CounterUnit {
  bool rate = false;
  bool inverted = false;
  bool binary = false;  // its prefixes are powers of 1,024
  bool of_cpu = false;  // its seconds are CPU seconds
};

struct Scenario {
  std::string name;
  // Its place, by which another process of the same program finds it again.
  int batch = 0;  // the number of RunSpecifiedBenchmarks calls before its own
  std::string family;
  int occurrence = 0;  // among the families of that name
  int index = 0;       // among the family's argument and thread combinations

  int threads = 1;
  std::int64_t fixed_iterations = 0;  // these four are 0 unless the author set them
  double min_seconds = 0;
  double warm_up_seconds = 0;
  int repetitions = 0;
  bool manual_time = false;
  bool real_time = false;  // its rates are per second of that, not of CPU time
  bool has_unit = false;
  TimeUnit unit = TimeUnit::ns;
  std::string complexity;  // empty unless a fit was asked for

  bool region = false;  // a label of percycle::region, which is its `family`
};

struct Range {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  std::uint64_t width() const { return high - low; }
};

/// A region's totals after its first entries. They compare runs that have made different numbers of entries.
struct Beginning {
  std::uint64_t cycles = 0;
  Range allocations;
  Range bytes;
};

/// How many cycles took each number of nanoseconds.
using Durations = std::map<std::uint64_t, std::uint64_t>;

inline std::uint64_t total_cycles(const Durations& durations) {
  std::uint64_t cycles = 0;
  for (const auto& [ns, count] : durations) cycles += count;
  return cycles;
}

/// The least duration that so many percent of the cycles do not exceed. There must be a cycle.
inline std::uint64_t duration_at(const Durations& durations, double percent) {
  // The margin is for a share such as 99.9%, which a double holds only roughly.
  const double rank = static_cast<double>(total_cycles(durations)) * percent / 100 - 1e-6;
  double cycles = 0;
  for (const auto& [ns, count] : durations) {
    cycles += static_cast<double>(count);
    if (cycles >= rank) return ns;
  }
  return durations.rbegin()->first;
}

/// One call of the benchmark function on each of its threads, or all entries of a region in one run.
struct Call {
  std::int64_t iterations = 0;  // of all threads
  double real_seconds = 0;      // these two as Google Benchmark reports them
  double cpu_seconds = 0;
  double waiting_seconds = 0;  // of the real time, what a thread that never slept spent without a CPU
  double pausing_seconds = 0;  // of the real time, about what PauseTiming and ResumeTiming themselves took
  double loop_seconds = 0;     // pauses included
  double set_up_seconds = 0;   // all else, tear-down included
  double other_threads_seconds = 0;  // CPU time of others during the loop
  double other_processes_seconds = 0;
  std::string label;
  std::map<std::string, double> counters;
  std::map<std::string, CounterUnit> units;  // of those that are no plain numbers
  double complexity_n = 0;
  double complexity_term = 0;  // the author's own function of n, if there is one
  allocators::Totals totals;   // only with the counter loaded

  // Of a loop over each_cycle. All but the first are filled only in the pass that times each cycle.
  bool has_each_cycle = false;
  Durations cycle_durations;
  Durations steady_durations;  // of cycles of the same length that only read the clock
  double clock_ns = 0;

  // Of a region. Its `pausing_seconds` are those of the regions' own clocks, and are not in `real_seconds`.
  std::shared_ptr<const Call> first_entry;
  std::vector<Beginning> beginnings;  // after 1, 2, 4 and so on outermost entries, if one thread made all
  bool on_several_threads = false;
  bool lost_an_entry = false;  // that was open when the program ended
  bool overlapped = false;     // with another region, without one being inside the other

  double wall_seconds() const { return set_up_seconds + loop_seconds; }
};

}  // namespace percycle::reports
