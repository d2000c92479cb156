// What the harness and the agent in a worker say to each other. Each request gets one reply.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/causes.hpp"
#include "model/scenario.hpp"

namespace percycle::probe {

/// Holds the harness's process id. The agent sleeps in any process that is not its child.
inline constexpr const char* parent_variable = "PERCYCLE_PARENT";
/// Holds the number of the worker's end of the socket.
inline constexpr const char* channel_variable = "PERCYCLE_CHANNEL";
/// Holds the path of the file whose lock a worker needs for its first claim (see claims.hpp).
inline constexpr const char* token_variable = "PERCYCLE_TOKEN";
/// Holds the user's own LD_PRELOAD, which is all that the scenario's children get.
inline constexpr const char* preload_variable = "PERCYCLE_PRELOAD";

struct Request {
  enum class Kind : std::uint8_t {
    list,
    next_batch,  // answered from the program's next RunSpecifiedBenchmarks, if it has one
    copy_code_pages,
    inspect,
    fork,  // followed by the copy's socket and stderr; the copy answers too, with its id
    select,
    unshare_memory,
    run,
    prepare_stacks,
    start_stacks,
    stop_stacks,
    start_samples,
    stop_samples,
    start_instructions
  };
  Kind kind = Kind::list;
  reports::Scenario scenario = {};
  std::int64_t iterations = 0;
  int cpu = -1;                  // on which to begin
  bool confined = false;         // and to stay, for this call
  double tentative_seconds = 0;  // if set, a call that takes longer is killed, and one that would write stops
  bool tentative_loop = false;   // otherwise that holds only until its loop begins
  bool times_each_cycle = false;
  std::string library = {};
  std::string file = {};
};

struct Reply {
  bool ended = false;
  reports::Ending ending;
  bool claims = false;
  std::vector<reports::Scenario> scenarios;
  bool forkable = false;
  double waited_seconds = 0;  // for a CPU, since the process began
  int process = 0;
  std::string malloc_library;
  reports::Call call;
};

}  // namespace percycle::probe
