// A scenario as its author registered it, and what one call of its function gives.
#pragma once

#include <cstdint>
#include <map>
#include <string>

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
};

/// One call of the benchmark function on each of its threads.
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

  double wall_seconds() const { return set_up_seconds + loop_seconds; }
};

}  // namespace percycle::reports
