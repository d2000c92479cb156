// The seam between planning and processes. Tests put a fake behind it.
#pragma once

#include <cstddef>
#include <memory>

#include "model/observations.hpp"

namespace percycle::harness {

struct Order {
  std::size_t target = 0;
  reports::Instrument instrument = reports::Instrument::clock;
  int host = 0;  // workers of different hosts come from different starts of the program
  int cpu = 0;   // on which each call begins
  bool alone = false;
  bool unshared = false;  // its first call must already be as fast as in a process that was not forked
  bool later = false;     // than the second in which the target was first counted
  bool confined = false;  // to its CPU, which is safe only for what has been seen to work alone
};

class Launcher {
 public:
  virtual ~Launcher() = default;
  /// May be called from several threads at once.
  virtual std::unique_ptr<reports::Runner> launch(const Order& order) = 0;
  /// Whether its host is busy, as with a lazy load, so that the CPU had better do something else first.
  virtual bool would_wait(const Order&) { return false; }
  /// A round of launches is over. What it did not use is unlikely to be wanted again.
  virtual void end_round() {}
};

}  // namespace percycle::harness
