// Where a worker's threads begin.
#pragma once

namespace percycle::probe::threads {

/// Holds this thread on one CPU while it waits for the harness, which waits there too. Waking another CPU
/// disturbs the first milliseconds of a call, most of all in a virtual machine.
void rest_on(int cpu);
/// Sets it free before any of the program's code runs, since what that starts would inherit the confinement.
void stop_resting();

/// Until a process has had a second thread, mutexes and shared_ptr skip their locked instructions.
void leave_single_threaded_mode();

/// While this is on, each new thread begins on the next CPU, and is then free to move. The kernel may start
/// it beside its parent and take many milliseconds to part them, which a long run hides and a slice does not.
void spread_new_ones(bool on);

}  // namespace percycle::probe::threads
