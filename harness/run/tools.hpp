// heaptrack, callgrind and the sampler: where they are, and how a call is recorded with each.
#pragma once

#include <string>
#include <vector>

#include "run/worker.hpp"

namespace percycle::harness {

/// A recorded call may take this many times the timeout.
inline constexpr int tool_patience = 10;

struct Heaptrack {
  fs::path library;
  fs::path interpreter;
};

bool has_valgrind();
/// Both throw, naming the package, if the tool cannot be used.
Heaptrack require_heaptrack();
fs::path require_valgrind();

/// What goes in front of a worker's command.
std::vector<std::string> callgrind_command(const Workplace& workplace);
reports::Recording record_instructions(Worker& worker, const probe::Request& run, const Workplace& workplace);

reports::Recording record_samples(Worker& worker, const probe::Request& run, const fs::path& binary,
                                  const Workplace& workplace);

/// Loading heaptrack disturbs the process, so it comes before the warm-up.
void prepare_stacks(Worker& worker, const Workplace& workplace);
/// The stacks' totals are checked against the counter's. `binary` is the scenario's file.
reports::Recording record_stacks(Worker& worker, const probe::Request& run, const fs::path& binary,
                                 const Workplace& workplace);

}  // namespace percycle::harness
