#include "process/signals.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace percycle::harness {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<bool> interrupted = false;
std::atomic<Clock::time_point> end_of_time = Clock::time_point::max();

}  // namespace

void prepare_streams() {
  // Otherwise the next file that we open would take its place. A closed stdout must still refuse writes.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
  std::signal(SIGPIPE, SIG_IGN);
  // If our own parent ignored it, children would vanish before we learn how they ended.
  std::signal(SIGCHLD, SIG_DFL);
}

void catch_interrupts() {
  struct sigaction action{};
  sigaction(SIGHUP, nullptr, &action);
  const bool under_nohup = action.sa_handler == SIG_IGN;
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (signal != SIGHUP || !under_nohup) sigaction(signal, &action, nullptr);
  }
}

void set_deadline(Clock::time_point deadline) { end_of_time = deadline; }
bool is_interrupted() { return interrupted || Clock::now() >= end_of_time.load(); }
bool has_had_signal() { return interrupted; }

}  // namespace percycle::harness
