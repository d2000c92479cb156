// A child process that never outlives its owner.
#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/causes.hpp"

namespace percycle::harness {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Command {
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment = {};  // on top of ours
  std::string input = "/dev/null";
  std::string folder = {};    // in which it runs, if not ours
  std::string log = {};       // a file that receives its stdout and stderr
  bool hears_stdout = false;  // its last words may be there too
};

/// Runs in its own process group, joined to us by a socket. Its stdout is dropped unless that is the socket.
/// Whatever goes wrong with it is thrown as ScenarioEnded.
class Child {
 public:
  /// The ends of its socket and of its stderr.
  using Ends = std::array<int, 2>;

  Child(const Command& command, int socket_descriptor);
  /// For a process that another one makes for us. Follow with `adopt`.
  explicit Child(const std::function<void(const Ends&)>& hand_over);
  Child(const Child&) = delete;
  /// Hangs up, allows for a clean exit, then kills the whole group.
  ~Child();

  void adopt(pid_t id) { id_ = id; }
  pid_t id() const { return id_; }
  int socket() const { return socket_; }

  /// Starts the time limit anew.
  void allow(Seconds time);
  /// How long it may take to exit by itself.
  void allow_for_exit(Seconds time) { patience_ = time; }
  /// Returns 0 once the child has hung up or ended. Throws past the time limit.
  std::size_t read(void* buffer, std::size_t size);
  /// Waits for its end, and tells how it came.
  reports::Ending ending();
  /// The same for one that does not speak to us, within the time limit.
  reports::Ending run_to_end();
  /// Waits without a limit, and calls `meanwhile` several times a second.
  void wait(const std::function<void()>& meanwhile);

 private:
  /// Ends it and throws, after Ctrl-C or past the time limit.
  void keep_to_limits();
  bool has_ended() const;
  bool wait_for_input(int milliseconds);
  void collect_errors();
  std::string last_words() const;
  void finish(Seconds patience);

  pid_t id_ = 0;
  int socket_ = -1;
  int errors_ = -1;
  std::string error_tail_;
  Seconds allowed_{};
  Seconds patience_{1};
  Clock::time_point since_;
  std::optional<int> status_;
};

/// Runs a tool to its end and returns its stdout.
std::string output_of(const Command& command);
/// For a tool that may take hours. Returns whether it succeeded.
bool run_to_end(const Command& command, const std::function<void()>& meanwhile);

}  // namespace percycle::harness
