// A child process that never outlives its owner.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace percycle::harness {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Thrown by any wait once SIGINT, SIGTERM or SIGHUP has come. They are caught from the first child on.
struct Interrupted : std::exception {};

/// The child ended, or did not answer in time. The text says how, with its last words.
struct ChildError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr std::string_view timed_out = "timed out";

struct Command {
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment = {};  // on top of ours
  std::string input = "/dev/null";
};

/// Runs in its own process group, joined to us by a socket. Its stdout is dropped unless that is the socket.
class Child {
 public:
  Child(const Command& command, int socket_descriptor);
  Child(const Child&) = delete;
  /// Hangs up, allows a moment for a clean exit, then kills the whole group.
  ~Child();

  pid_t id() const { return id_; }
  int socket() const { return socket_; }

  /// Starts the time limit anew.
  void allow(Seconds time);
  /// Returns 0 once the child has hung up or ended. Throws past the time limit.
  std::size_t read(void* buffer, std::size_t size);
  /// Waits for its end, and returns what was wrong with it, if anything.
  std::optional<std::string> failure();
  std::string last_words() const;

 private:
  bool has_ended() const;
  bool wait_for_input(int milliseconds);
  void collect_errors();
  void finish(Seconds patience);

  pid_t id_ = 0;
  int socket_ = -1;
  int errors_ = -1;
  std::string error_tail_;
  Seconds allowed_{};
  Clock::time_point since_;
  std::optional<int> status_;
};

/// Runs a tool to its end and returns its stdout.
std::string output_of(const Command& command);

}  // namespace percycle::harness
