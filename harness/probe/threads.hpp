// The agent's view of the threads that a scenario starts.
#pragma once

namespace percycle::probe::threads {

/// Whether the program has started any.
bool any_started();

/// Until a process has had a second thread, mutexes and shared_ptr skip their locked instructions.
void leave_single_threaded_mode();

/// While this is on, each new thread begins on the next CPU, and is then free to move. The kernel may start
/// it beside its parent and take many milliseconds to part them, which a long run hides and a slice does not.
void spread_new_ones(bool on);

}  // namespace percycle::probe::threads
