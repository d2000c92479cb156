#include "process/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <sstream>
#include <system_error>
#include <utility>

#include "model/results.hpp"
#include "process/resources.hpp"
#include "process/signals.hpp"

namespace percycle::harness {
namespace {

using reports::Cause;
using reports::Ending;
using reports::ScenarioEnded;

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_for(const Command& command) {
  std::map<std::string, std::string> changes = command.environment;
  if (!command.folder.empty()) changes["PWD"] = command.folder;
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains({*entry, strchrnul(*entry, '=')})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

// A worker could not tell an inherited file from one of its own, and would refuse to fork. Another of our
// threads may have one open just now.
void close_all_but(int kept, posix_spawn_file_actions_t& files) {
  for (int descriptor = STDERR_FILENO + 1; descriptor < kept; ++descriptor)
    posix_spawn_file_actions_addclose(&files, descriptor);
  posix_spawn_file_actions_addclosefrom_np(&files, std::max(kept, STDERR_FILENO) + 1);
}

// These are the machine's faults, not a scenario's.
void refuse_if_exhausted(int error) {
  if (error == EMFILE || error == ENFILE || error == EBADF) {
    throw reports::InputError(
        fmt::format("too many open files: the limit is {}; raise it with 'ulimit -n'", open_file_limit()));
  }
  if (error == EAGAIN) throw reports::InputError("too many processes: raise the limit with 'ulimit -u'");
  if (error == ENOMEM) throw std::bad_alloc();
}

}  // namespace

Child::Child(const std::function<void(const Ends&)>& hand_over) {
  catch_interrupts();
  std::array<int, 2> sockets{-1, -1};
  std::array<int, 2> pipe{-1, -1};
  try {
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0 ||
        pipe2(pipe.data(), O_CLOEXEC) != 0) {
      refuse_if_exhausted(errno);
      throw std::system_error(errno, std::generic_category(), "cannot connect to a child process");
    }
    hand_over({sockets[1], pipe[1]});
  } catch (...) {
    for (const int descriptor : {sockets[0], sockets[1], pipe[0], pipe[1]}) close(descriptor);
    throw;
  }
  close(sockets[1]);
  close(pipe[1]);
  socket_ = sockets[0];
  errors_ = pipe[0];
  fcntl(errors_, F_SETFL, O_NONBLOCK);
}

Child::Child(const Command& command, int socket_descriptor)
    : Child([&](const Ends& ends) {
        // A child inherits the CPUs of the thread that starts it.
        const CpuPin everywhere(allowed_cpus());
        posix_spawn_file_actions_t files;
        posix_spawn_file_actions_init(&files);
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, command.input.c_str(), O_RDONLY, 0);
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
        posix_spawn_file_actions_adddup2(&files, ends[1], STDERR_FILENO);
        if (command.hears_stdout) posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&files, ends[0], socket_descriptor);
        close_all_but(socket_descriptor, files);
        if (!command.log.empty()) {
          posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, command.log.c_str(), O_WRONLY | O_APPEND,
                                           0);
          posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
        }
        if (!command.folder.empty()) posix_spawn_file_actions_addchdir_np(&files, command.folder.c_str());
        posix_spawnattr_t attributes;
        posix_spawnattr_init(&attributes);
        sigset_t ours_only;
        sigemptyset(&ours_only);
        sigaddset(&ours_only, SIGPIPE);
        posix_spawnattr_setsigdefault(&attributes, &ours_only);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

        const int error =
            posix_spawn(&id_, command.arguments.front().c_str(), &files, &attributes,
                        pointers_to(command.arguments).data(), pointers_to(environment_for(command)).data());
        posix_spawnattr_destroy(&attributes);
        posix_spawn_file_actions_destroy(&files);
        refuse_if_exhausted(error);
        if (error != 0)
          throw ScenarioEnded(
              {Cause::not_started, fmt::format("{}: {}", command.arguments.front(), std::strerror(error))});
      }) {}

Child::~Child() {
  finish(is_interrupted() ? std::min(patience_, Seconds(1)) : patience_);
  close(socket_);
  if (errors_ >= 0) close(errors_);
}

void Child::allow(Seconds time) {
  allowed_ = time;
  since_ = Clock::now();
}

std::size_t Child::read(void* buffer, std::size_t size) {
  for (;;) {
    if (is_interrupted()) keep_to_limits();
    if (wait_for_input(100)) return std::max<ssize_t>(recv(socket_, buffer, size, 0), 0);
    // A process that it started may still hold the socket open.
    if (has_ended() && !wait_for_input(0)) return 0;
    keep_to_limits();
  }
}

Ending Child::ending() {
  finish(Seconds(1));
  if (!status_) return {Cause::not_started, "its program could not fork"};
  const bool exited = WIFEXITED(*status_);
  return {exited ? Cause::exited : Cause::crashed, last_words(),
          static_cast<double>(exited ? WEXITSTATUS(*status_) : WTERMSIG(*status_))};
}

Ending Child::run_to_end() {
  // A program may close its socket, or leave it to a child, long before or after its own end.
  for (pollfd errors{errors_, POLLIN, 0}; !has_ended(); errors.fd = errors_) {
    keep_to_limits();
    if (poll(&errors, 1, errors_ >= 0 ? 10 : 1) > 0) collect_errors();
  }
  return ending();
}

void Child::keep_to_limits() {
  const bool interrupted = is_interrupted();
  if (!interrupted && Clock::now() - since_ <= allowed_) return;
  finish(Seconds(0));
  if (interrupted) throw Interrupted();
  throw ScenarioEnded({Cause::timeout, "", allowed_.count()});
}

void Child::wait(const std::function<void()>& meanwhile) {
  for (int naps = 1; !has_ended(); ++naps) {
    if (is_interrupted()) {
      // A build tool's compilers are in groups of their own, which only it can stop.
      kill(-id_, SIGTERM);
      finish(Seconds(5));
      throw Interrupted();
    }
    usleep(5000);
    if (naps % 50 == 0) meanwhile();
  }
}

std::string Child::last_words() const {
  std::vector<std::string> lines;
  std::istringstream tail(error_tail_);
  for (std::string line; std::getline(tail >> std::ws, line);) lines.push_back(line.substr(0, 400));
  if (lines.size() > 3) lines.erase(lines.begin(), lines.end() - 3);
  return fmt::to_string(fmt::join(lines, "; "));
}

bool Child::has_ended() const {
  siginfo_t info{};
  return id_ != 0 && (waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0);
}

bool Child::wait_for_input(int milliseconds) {
  std::array<pollfd, 2> watched{{{socket_, POLLIN, 0}, {errors_, POLLIN, 0}}};
  poll(watched.data(), watched.size(), milliseconds);
  if (watched[1].revents != 0) collect_errors();
  return watched[0].revents != 0;
}

void Child::collect_errors() {
  std::array<char, 1U << 16U> buffer;
  const ssize_t count = errors_ < 0 ? -1 : ::read(errors_, buffer.data(), buffer.size());
  if (count == 0) close(std::exchange(errors_, -1));
  if (count <= 0) return;
  error_tail_.append(buffer.data(), count);
  error_tail_.erase(0, error_tail_.size() - std::min<std::size_t>(error_tail_.size(), 4096));
}

void Child::finish(Seconds patience) {
  if (status_ || id_ == 0) return;
  shutdown(socket_, SHUT_WR);
  for (const auto start = Clock::now(); Clock::now() - start < patience && !has_ended();) {
    // The socket closes just before the process ends.
    if (wait_for_input(10)) usleep(50);
  }
  // Until it is reaped, the group's id cannot be anyone else's.
  kill(-id_, SIGKILL);
  kill(id_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id_, &status_.emplace(), 0));
  // Its orphans have become ours, and may hold what the next worker wants.
  while (TEMP_FAILURE_RETRY(waitpid(-id_, nullptr, 0)) > 0) {
  }
  collect_errors();
}

std::string output_of(const Command& command) {
  Child child(command, STDOUT_FILENO);
  child.allow(std::chrono::minutes(10));
  std::string output;
  std::array<char, 1U << 16U> buffer;
  while (const std::size_t count = child.read(buffer.data(), buffer.size()))
    output.append(buffer.data(), count);
  if (const Ending end = child.ending(); end.cause != Cause::exited || end.number != 0)
    throw ScenarioEnded(end);
  return output;
}

bool run_to_end(const Command& command, const std::function<void()>& meanwhile) {
  // The log takes the socket's place.
  Child child(command, STDOUT_FILENO);
  child.wait(meanwhile);
  const Ending end = child.ending();
  return end.cause == Cause::exited && end.number == 0;
}

}  // namespace percycle::harness
