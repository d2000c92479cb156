#include "activity.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

// Nothing here may allocate: it runs between a scenario's set-up and its loop, and must leave the heap as it
// is.
namespace percycle::probe {
namespace {

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
}

bool is_child(idtype_t kind, pid_t process) {
  siginfo_t ignored{};
  return waitid(kind, process, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// A worker leads a process group, which its descendants inherit unless they leave it.
double seconds_of_live_descendants() {
  double seconds = 0;
  const pid_t self = getpid();
  const int folder = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  alignas(dirent64) std::array<char, 8192> entries{};
  for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;) {
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[offset]);
      offset += entry->d_reclen;
      const pid_t process = std::atoi(entry->d_name);
      clockid_t clock = 0;
      if (process > 0 && process != self && (getpgid(process) == self || is_child(P_PID, process)) &&
          clock_getcpuclockid(process, &clock) == 0)
        seconds += seconds_on(clock);
    }
  }
  close(folder);
  return seconds;
}

}  // namespace

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

Activity Activity::now() {
  rusage ended{};
  rusage own{};
  getrusage(RUSAGE_CHILDREN, &ended);
  const double live = has_children() ? seconds_of_live_descendants() : 0;
  getrusage(RUSAGE_THREAD, &own);
  const double process = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  return {process - seconds_on(CLOCK_THREAD_CPUTIME_ID),
          live + seconds_of(ended.ru_utime) + seconds_of(ended.ru_stime), own.ru_nvcsw};
}

bool has_children() { return is_child(P_ALL, 0); }

double seconds_waited_for_cpu() {
  // Nanoseconds on a CPU, nanoseconds waiting for one, and the number of turns.
  std::array<char, 128> text{};
  const int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const ssize_t size = read(file, text.data(), text.size() - 1);
  close(file);
  char* rest = nullptr;
  std::strtoull(text.data(), &rest, 10);
  return size > 0 ? static_cast<double>(std::strtoull(rest, nullptr, 10)) * 1e-9 : 0;
}

double seconds_per_pause() {
  double least = 1;
  for (int attempt = 0; attempt < 32; ++attempt) {
    const double start = seconds_on(CLOCK_MONOTONIC);
    seconds_on(CLOCK_THREAD_CPUTIME_ID);
    least = std::min(least, seconds_on(CLOCK_MONOTONIC) - start);
  }
  return least;
}

}  // namespace percycle::probe
