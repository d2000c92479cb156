#include "forking.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "activity.hpp"
#include "claims.hpp"
#include "session.hpp"
#include "wire.hpp"

namespace percycle::probe {
namespace {

namespace fs = std::filesystem;

struct Mapping {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  std::string access;  // "rwxp", with - for what is not allowed and s if it is shared
};

std::vector<Mapping> mappings() {
  std::vector<Mapping> all;
  std::ifstream lines("/proc/self/maps");
  for (std::string line; std::getline(lines, line);) {
    char* rest = nullptr;
    const std::uintptr_t begin = std::strtoull(line.c_str(), &rest, 16);
    const std::uintptr_t end = std::strtoull(rest + 1, &rest, 16);
    // The kernel's own pages, such as [vdso], are no part of the program.
    if (line.find(" [v") == std::string::npos) all.push_back({begin, end, std::string(rest + 1, 4)});
  }
  return all;
}

// A thread that has been joined stays listed until it gets a CPU again.
bool is_alive(const fs::directory_entry& thread) {
  constexpr unsigned exiting = 4;  // PF_EXITING
  std::string status;
  std::getline(std::ifstream(thread.path() / "stat"), status, '\0');
  // After the name come the state, five other numbers and the flags.
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  for (int field = 0; field < 6; ++field) fields >> skipped;
  unsigned flags = 0;
  return fields >> flags && (flags & exiting) == 0;
}

std::ptrdiff_t threads() {
  return std::ranges::count_if(fs::directory_iterator("/proc/self/task"), is_alive);
}

// The harness gives a worker no others. Those above the limit are valgrind's own.
bool has_opened_files() {
  const long limit = sysconf(_SC_OPEN_MAX);
  const auto is_its_own = [&](const fs::directory_entry& entry) {
    const int descriptor = std::stoi(entry.path().filename());
    std::error_code closed;
    const fs::path file = fs::read_symlink(entry.path(), closed);
    const bool has_no_position = file == "/dev/null" || file == "/dev/urandom" || file == "/dev/random";
    const bool is_this_listing = file.string().starts_with("/proc/") && file.filename() == "fd";
    return descriptor > STDERR_FILENO && descriptor != session().channel && descriptor < limit &&
           !has_no_position && !is_this_listing;
  };
  return std::ranges::any_of(fs::directory_iterator("/proc/self/fd"), is_its_own);
}

bool has_timers() {
  for (const int kind : {ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF}) {
    itimerval timer{};
    if (getitimer(kind, &timer) == 0 && timerisset(&timer.it_value)) return true;
  }
  return std::ifstream("/proc/self/timers").peek() != std::ifstream::traits_type::eof();
}

// Pages that were never used stay so: their first use is the scenario's own cost.
template <class Touch>
void each_resident_page(const Mapping& mapping, Touch touch) {
  const std::size_t page = getpagesize();
  std::array<unsigned char, 4096> resident{};
  for (std::uintptr_t start = mapping.begin; start < mapping.end; start += resident.size() * page) {
    const std::size_t pages = std::min(resident.size(), (mapping.end - start) / page);
    if (mincore(reinterpret_cast<void*>(start), pages * page, resident.data()) != 0) return;
    for (std::size_t i = 0; i < pages; ++i) {
      if ((resident[i] & 1U) != 0) touch(reinterpret_cast<volatile char*>(start + i * page));
    }
  }
}

void become_worker(const std::array<int, 2>& descriptors) {
  setpgid(0, 0);
  dup3(descriptors[0], session().channel, O_CLOEXEC);
  dup2(descriptors[1], STDERR_FILENO);
}

}  // namespace

bool is_forkable() {
  const auto is_shared = [](const Mapping& mapping) {
    return mapping.access[1] == 'w' && mapping.access[3] == 's';
  };
  return !claims::any() && threads() == 1 && !has_children() && !has_timers() && !has_opened_files() &&
         std::ranges::none_of(mappings(), is_shared);
}

// The copy is a grandchild whose parent ends at once. The harness, as a subreaper, then inherits it, and so
// learns how it ends.
void fork_for_harness() {
  const std::array<int, 2> descriptors = receive_descriptors(session().channel);
  const claims::Exemption exemption;
  const pid_t middle = fork();
  if (middle == 0) {
    const pid_t parent = getpid();
    if (fork() != 0) _exit(0);
    become_worker(descriptors);
    while (getppid() == parent) usleep(10);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
  } else if (middle > 0) {
    TEMP_FAILURE_RETRY(waitpid(middle, nullptr, 0));
  }
  for (const int descriptor : descriptors) close(descriptor);
}

void unshare_memory() {
  for (const Mapping& mapping : mappings()) {
    if (mapping.access.starts_with("rw")) {
      each_resident_page(mapping, [](volatile char* byte) { __atomic_fetch_or(byte, 0, __ATOMIC_RELAXED); });
    } else if (mapping.access.starts_with("r-x")) {
      each_resident_page(mapping,
                         [](const volatile char* byte) { [[maybe_unused]] const char read = *byte; });
    }
  }
}

}  // namespace percycle::probe
