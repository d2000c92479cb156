#include "process/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <sstream>
#include <system_error>
#include <utility>

namespace percycle::harness {
namespace {

std::atomic<bool> interrupted = false;

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains({*entry, strchrnul(*entry, '=')})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaction(signal, &action, nullptr);
  // If our own parent ignored it, children would vanish before we learn how they ended.
  std::signal(SIGCHLD, SIG_DFL);
}

}  // namespace

Child::Child(const Command& command, int socket_descriptor) {
  catch_interrupts();
  std::array<int, 2> sockets{};
  std::array<int, 2> pipe{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0 ||
      pipe2(pipe.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot connect to a child process");
  }
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, command.input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, pipe[1], STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, sockets[1], socket_descriptor);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  const int error = posix_spawn(&id_, command.arguments.front().c_str(), &files, &attributes,
                                pointers_to(command.arguments).data(),
                                pointers_to(environment_with(command.environment)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(sockets[1]);
  close(pipe[1]);
  socket_ = sockets[0];
  errors_ = pipe[0];
  if (error != 0) {
    close(socket_);
    close(errors_);
    throw ChildError(fmt::format("cannot start {}: {}", command.arguments.front(), std::strerror(error)));
  }
  fcntl(errors_, F_SETFL, O_NONBLOCK);
}

Child::~Child() {
  finish(Seconds(interrupted ? 0 : 1));
  close(socket_);
  if (errors_ >= 0) close(errors_);
}

void Child::allow(Seconds time) {
  allowed_ = time;
  since_ = Clock::now();
}

std::size_t Child::read(void* buffer, std::size_t size) {
  for (;;) {
    if (interrupted) throw Interrupted();
    if (wait_for_input(100)) return std::max<ssize_t>(recv(socket_, buffer, size, 0), 0);
    // A process that it started may still hold the socket open.
    if (has_ended() && !wait_for_input(0)) return 0;
    if (Clock::now() - since_ > allowed_) {
      finish(Seconds(0));
      throw ChildError(
          fmt::format("{}: no answer within {:g} s (see --timeout)", timed_out, allowed_.count()));
    }
  }
}

std::optional<std::string> Child::failure() {
  finish(Seconds(1));
  if (*status_ == 0) return std::nullopt;
  if (WIFEXITED(*status_)) return fmt::format("exited with status {}{}", WEXITSTATUS(*status_), last_words());
  const int signal = WTERMSIG(*status_);
  const char* name = sigabbrev_np(signal);
  return fmt::format("crashed with SIG{} ({}){}", name != nullptr ? name : "RT", strsignal(signal),
                     last_words());
}

std::string Child::last_words() const {
  std::vector<std::string> lines;
  std::istringstream tail(error_tail_);
  for (std::string line; std::getline(tail >> std::ws, line);) lines.push_back(line.substr(0, 400));
  if (lines.size() > 3) lines.erase(lines.begin(), lines.end() - 3);
  return lines.empty() ? "" : fmt::format(": {}", fmt::join(lines, "; "));
}

bool Child::has_ended() const {
  siginfo_t info{};
  return waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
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
  if (status_) return;
  shutdown(socket_, SHUT_WR);
  for (const auto start = Clock::now(); Clock::now() - start < patience && !has_ended();) {
    // The socket closes just before the process ends.
    if (wait_for_input(10)) usleep(50);
  }
  // Until it is reaped, the group's id cannot be anyone else's.
  kill(-id_, SIGKILL);
  kill(id_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id_, &status_.emplace(), 0));
  collect_errors();
}

std::string output_of(const Command& command) {
  Child child(command, STDOUT_FILENO);
  child.allow(std::chrono::minutes(10));
  std::string output;
  std::array<char, 1U << 16U> buffer;
  while (const std::size_t count = child.read(buffer.data(), buffer.size()))
    output.append(buffer.data(), count);
  if (const auto failure = child.failure()) throw ChildError(*failure);
  return output;
}

}  // namespace percycle::harness
