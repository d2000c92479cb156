// A program starts once, and its workers are forks of it.
#pragma once

namespace percycle::probe {

/// Whether a fork would be a true and independent copy. It would lose other threads, child processes and
/// timers, and would share open files, shared memory and whatever was claimed.
bool is_forkable();

/// Makes a copy that is the harness's own child, with the socket and the stderr that the harness sends now.
/// Both return.
void fork_for_harness();

/// A fork pays a page fault for its first write to each page, and for its first use of each piece of code,
/// where the original would not. This pays them all now.
void unshare_memory();

}  // namespace percycle::probe
