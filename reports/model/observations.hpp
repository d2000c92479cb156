// All that running a scenario has shown. harness/run produces it, and harness/analysis draws the conclusions.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/causes.hpp"
#include "model/results.hpp"
#include "model/scenario.hpp"

namespace percycle::reports {

/// What a worker has loaded. Each disturbs the others' figures, so a pass has just one.
enum class Instrument : std::uint8_t { clock, counter, stacks, instructions, sampler };

/// What a worker cost, and what it inherited.
struct Origin {
  double start_seconds = 0;   // the program's start-up and lazy loads, which other workers share
  double launch_seconds = 0;  // what each worker costs
  bool primed = false;        // a scenario's first call had run in its memory, for the sake of a lazy load
  bool shared = false;        // other scenarios had run in its process, which cannot be forked
  bool claims = false;        // it has used a file, a port or the like that a second worker would want too
  bool claims_from_start = false;
};

/// A sample that fell into the user's own code. Addresses are as in its file.
struct Hit {
  std::string function;
  std::optional<std::uint64_t> function_address;  // none without a symbol
  std::uint64_t address = 0;
  std::uint64_t weight = 0;
};

/// A call under heaptrack, callgrind or the sampler.
struct Recording {
  Call call;
  Instructions instructions = {};  // without `cycles`
  std::vector<Stack> stacks = {};
  std::string heaptrack_file = {};  // as heaptrack's own tools read it
  std::vector<Hit> hits = {};
  std::set<std::uint64_t> executed = {};  // the addresses that callgrind ran
};

/// One process with one scenario selected. Whatever ends the scenario is thrown as ScenarioEnded.
class Runner {
 public:
  virtual ~Runner() = default;
  /// `iterations` is for each thread.
  virtual Call call(std::int64_t iterations) = 0;
  /// The same, with the worker's tool listening.
  virtual Recording record(std::int64_t iterations) = 0;
  /// The same, timing each cycle of a loop over each_cycle.
  virtual Call time_each_cycle(std::int64_t iterations) { return call(iterations); }
  virtual Origin origin() const = 0;
};

/// The timed calls of one worker. Workers from one `host` share an address layout, and so a bias.
struct Launch {
  int host = 0;
  std::vector<Call> calls = {};
  bool paired = false;  // beside a launch of another build
};

/// The calls of one worker with the counter, in this order. A brief run lacks the last.
struct CountRun {
  std::optional<Call> cold = {};
  std::optional<Call> warm_up = {};
  std::optional<Call> counted = {};
  std::uint64_t wanted_cycles = 0;
  bool primed = false;
  bool later = false;       // than the second of the first
  bool first_call = false;  // of an Iterations(n) function
};

struct Observations {
  std::optional<Ending> ending = {};
  std::vector<Call> calibration = {};  // ever longer calls in one worker, from one iteration on
  std::vector<Launch> long_runs = {};  // with Iterations(n), the calls of that length
  std::vector<Launch> slices = {};
  std::vector<Launch> interleaved = {};  // long runs that shared one CPU with the other build's
  std::vector<Call> tails = {};          // in which each cycle was timed
  std::vector<CountRun> counts = {};
  std::optional<Recording> instructions = {};
  std::optional<Recording> spot_check = {};  // a few samples, to see that callgrind took the same path
  std::optional<Recording> samples = {};
  std::optional<Recording> timed_instructions = {};  // over the cycles of a paired slice
  std::vector<Recording> stacks = {};                // the last one holds
  std::vector<Warning> warnings = {};
  Origin origin = {};       // the worst of all workers
  bool concurrent = false;  // another thread or process has worked during its loop
  bool crowded = false;     // it could not run beside other workers
};

/// One scenario of one build on one allocator, while it is measured.
struct Subject {
  RowKey key;
  Scenario scenario;
  Facts toolchain = {};
  std::size_t target = 0;      // by which the launcher knows it
  std::size_t program = 0;     // the same for the subjects that share a start-up
  std::size_t suite_size = 1;  // their number
  Observations seen = {};
};

}  // namespace percycle::reports
