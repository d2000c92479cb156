// What the harness and the agent in a worker say to each other. Each request gets one reply.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "allocators/counter.hpp"

namespace percycle::probe {

/// The worker's end of the socket.
inline constexpr int channel_descriptor = 200;
/// Holds the harness's process id. The agent sleeps in any process that is not its child.
inline constexpr const char* parent_variable = "PERCYCLE_PARENT";

/// An owning `Listing` (see seam.hpp).
struct Scenario {
  std::string name;
  std::string family;
  int occurrence = 0;
  int index = 0;
  int threads = 1;
  std::int64_t fixed_iterations = 0;
  double min_seconds = 0;
  double warm_up_seconds = 0;
  int repetitions = 0;
  bool manual_time = false;
  std::string complexity;
};

/// One call of the benchmark function on each of its threads.
struct Slice {
  std::int64_t iterations = 0;
  double real_seconds = 0;  // as Google Benchmark reports them
  double cpu_seconds = 0;
  double loop_seconds = 0;      // the first thread's loop, pauses included
  double wall_seconds = 0;      // set-up and tear-down included
  bool threaded = false;        // the scenario has started a thread, now or earlier
  bool only_preempted = false;  // it lost its CPU to another process, and never slept
  std::string label;
  std::map<std::string, double> counters;
  double complexity_n = 0;
  double complexity_term = 0;
  allocators::Totals totals;  // only with the counter loaded
};

struct Request {
  enum class Kind : std::uint8_t {
    list,
    select,
    run,
    prepare_stacks,
    start_stacks,
    stop_stacks,
    start_instructions
  };
  Kind kind = Kind::list;
  Scenario scenario = {};
  std::int64_t iterations = 0;
  std::string library = {};
  std::string file = {};
};

struct Reply {
  enum class Status : std::uint8_t { ok, skipped, failed } status = Status::ok;
  std::string message;
  std::vector<Scenario> scenarios;
  std::string malloc_library;
  Slice slice;
};

}  // namespace percycle::probe
