#include "process/resources.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <set>
#include <sstream>
#include <string>

namespace percycle::harness {
namespace {

namespace fs = std::filesystem;

/// The number that follows `key` at the start of a line.
std::optional<std::uint64_t> number_in(const fs::path& file, const std::string& key = "") {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (!line.starts_with(key)) continue;
    std::uint64_t number = 0;
    return std::istringstream(line.substr(key.size())) >> number ? std::optional(number) : std::nullopt;
  }
  return std::nullopt;
}

// Ours and those above it, in version 2 of their interface. Each can set a limit.
const std::vector<fs::path>& control_groups() {
  static const std::vector<fs::path> groups = [] {
    std::vector<fs::path> found{"/sys/fs/cgroup"};
    std::ifstream stream("/proc/self/cgroup");
    for (std::string line; std::getline(stream, line);) {
      if (!line.starts_with("0::/")) continue;
      for (const fs::path& name : fs::path(line.substr(4))) found.push_back(found.back() / name);
    }
    return found;
  }();
  return groups;
}

struct Cpus {
  std::vector<int> numbers;
  std::size_t cores = 0;
};

Cpus find_cpus() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::set<std::uint64_t> cores;
  std::vector<int> first;
  std::vector<int> siblings;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    const auto core =
        number_in(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu));
    (cores.insert(core.value_or(cpu)).second ? first : siblings).push_back(cpu);
  }
  first.insert(first.end(), siblings.begin(), siblings.end());
  return {first, cores.size()};
}

// As they were before any pin.
const Cpus& cpus() {
  static const Cpus found = find_cpus();
  return found;
}

}  // namespace

const std::vector<int>& allowed_cpus() { return cpus().numbers; }

CpuPin::CpuPin(const std::vector<int>& cpus) {
  allowed_cpus();
  sched_getaffinity(0, sizeof before_, &before_);
  cpu_set_t chosen{};
  for (const int cpu : cpus) CPU_SET(cpu, &chosen);
  sched_setaffinity(0, sizeof chosen, &chosen);
}

std::size_t usable_cores() {
  std::size_t cores = cpus().cores;
  for (const fs::path& group : control_groups()) {
    std::size_t quota = 0;
    std::size_t period = 0;
    if (std::ifstream(group / "cpu.max") >> quota >> period) cores = std::min(cores, quota / period);
  }
  return std::max<std::size_t>(cores, 1);
}

std::uint64_t available_memory() {
  std::uint64_t bytes = number_in("/proc/meminfo", "MemAvailable:").value_or(UINT64_MAX / 1024) * 1024;
  for (const fs::path& group : control_groups()) {
    // What it holds of files can be given back.
    const std::optional<std::uint64_t> limit = number_in(group / "memory.max");
    if (limit)
      bytes =
          std::min(bytes, *limit - std::min(*limit, number_in(group / "memory.stat", "anon ").value_or(0)));
  }
  return bytes;
}

std::uint64_t open_file_limit() { return sysconf(_SC_OPEN_MAX); }

}  // namespace percycle::harness
