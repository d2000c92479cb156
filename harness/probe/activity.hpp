// Who has used a CPU, as the kernel tells it.
#pragma once

#include <ctime>

namespace percycle::probe {

double seconds_on(clockid_t clock);

/// Totals so far, of which only differences mean anything.
struct Activity {
  double other_threads_seconds = 0;
  double other_processes_seconds = 0;
  long sleeps = 0;  // of this thread

  static Activity now();
};

bool has_children();

/// How long this thread has been ready to run without having a CPU. 0 if the kernel keeps no such figure.
double seconds_waited_for_cpu();

/// About what a PauseTiming and a ResumeTiming add to the time: a reading of each of the library's clocks.
double seconds_per_pause();

}  // namespace percycle::probe
