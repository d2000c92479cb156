// One process of a benchmark program, with the agent inside.
#pragma once

#include <string>
#include <vector>

#include "probe/protocol.hpp"
#include "process/child.hpp"
#include "suite/binary.hpp"

namespace percycle::harness {

/// The scenario failed or skipped itself. That costs its own row only.
struct ScenarioEnded : std::runtime_error {
  ScenarioEnded(reports::Status how, const std::string& cause) : std::runtime_error(cause), status(how) {}
  reports::Status status;
};

/// What a pass loads besides the backend.
struct Instruments {
  bool counter = false;
  std::vector<std::string> wrapper = {};
};

class Worker {
 public:
  /// `timeout` is for each request.
  Worker(const Binary& binary, const Allocator& allocator, Seconds timeout,
         const Instruments& instruments = {});

  probe::Reply ask(const probe::Request& request);
  /// Once, before any run. Checks the backend and, if it is loaded, the counter.
  void select(const probe::Scenario& scenario);
  /// `iterations` is for each thread.
  probe::Slice run(std::int64_t iterations);

  pid_t id() const { return child_.id(); }
  std::size_t resident_bytes() const;

 private:
  const allocators::Backend* backend_;
  Seconds timeout_;
  Child child_;
};

}  // namespace percycle::harness
