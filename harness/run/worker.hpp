// One process of a benchmark program, with the agent inside.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/observations.hpp"
#include "probe/protocol.hpp"
#include "process/child.hpp"
#include "suite/binary.hpp"

namespace percycle::harness {

/// What all workers of a run have in common.
class Workplace {
 public:
  /// `timeout` is for each request.
  explicit Workplace(Seconds timeout);

  Seconds timeout() const { return timeout_; }
  /// For the tools' output.
  fs::path file(const std::string& name) const { return folder_ / name.c_str(); }
  /// See probe/claims.hpp.
  fs::path token() const { return file("token"); }
  /// A process that a scenario left behind may still have it. If that does not end soon, the token is
  /// replaced.
  void wait_for_token() const;

 private:
  Seconds timeout_;
  TemporaryFolder folder_;
};

/// Starts a program with the probe's libraries, and its socket at `channel_descriptor`.
Command command_for(const Binary& binary, const Allocator& allocator, reports::Instrument instrument,
                    const Workplace& workplace);
int channel_descriptor();
/// Throws ScenarioEnded unless the process got its malloc from the allocator that it was given.
void require_backend(const fs::path& malloc_library, const Allocator& allocator);

/// Whatever ends it, or its scenario, is thrown as ScenarioEnded.
class Worker {
 public:
  using Kind = probe::Request::Kind;

  /// Starts the program.
  Worker(const Binary& binary, const Allocator& allocator, reports::Instrument instrument,
         const Workplace& workplace);
  Worker(const Command& command, Seconds timeout);
  /// Makes a copy of one that is forkable.
  Worker(Worker& original, int cpu);

  probe::Reply ask(const probe::Request& request) { return ask(request, timeout_); }
  probe::Reply ask(const probe::Request& request, Seconds timeout);
  /// For what the program does between its benchmarks. That is no scenario's fault, and a short --timeout is
  /// not meant for it.
  probe::Reply ask_patiently(Kind kind) { return ask({kind}, std::max(timeout_, Seconds(10))); }

  pid_t id() const { return child_.id(); }
  bool claims() const { return claims_; }

 private:
  probe::Reply receive(Seconds timeout);

  Seconds timeout_;
  Child child_;
  bool claims_ = false;
};

struct Listing {
  std::vector<reports::Scenario> scenarios;
  std::optional<reports::Ending> cut_short = {};  // the program did not reach its end, so it may have more
};

/// Runs the program to its end, and none of its benchmarks.
Listing list_scenarios(const Binary& binary, const Allocator& allocator, const Workplace& workplace);

}  // namespace percycle::harness
