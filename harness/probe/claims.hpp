// A claim is a use of something that two processes could both want: a file that is written, a lock, a port,
// or a child process, which might use any of them. Appending is none, since any number can do it.
//
// Only one worker at a time may have claims. Before its first, a worker locks the run's token, and holds it
// to its end. A call that reads a file shares the lock, so that nobody writes meanwhile. If the lock is
// taken, the worker stops before it has touched anything, and is run later, alone.
#pragma once

namespace percycle::probe::claims {

bool any();

/// A tentative call may be killed at any moment, so it stops rather than write anything.
void begin_call(bool tentative);
void end_tentative_part();
void end_call();

/// While one exists, nothing is a claim: the agent's own forks and files collide with nothing.
struct Exemption {
  Exemption();
  Exemption(const Exemption&) = delete;
  ~Exemption();
};

}  // namespace percycle::probe::claims
