// A claim is a use of something that two processes could both want: a file that is written, a lock, a port,
// or a child process, which might use any of them.
//
// Only one worker at a time may have claims. Before its first, a worker locks the run's token, and holds it
// to its end. If another has it, the worker stops before it has touched anything, and is run later, alone.
#pragma once

namespace percycle::probe::claims {

bool any();

/// While one exists, nothing is a claim: the agent's own forks and files collide with nothing.
struct Exemption {
  Exemption();
  Exemption(const Exemption&) = delete;
  ~Exemption();
};

}  // namespace percycle::probe::claims
