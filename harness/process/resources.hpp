// What this process may use of the machine, inside a container too.
#pragma once

#include <sched.h>

#include <cstdint>
#include <vector>

namespace percycle::harness {

/// The CPUs that we may run on. Those that share a core with an earlier one come last.
const std::vector<int>& allowed_cpus();
/// How many workers can run at once without slowing each other: one for each core, within the CPU quota.
std::size_t usable_cores();

/// Holds this thread on those CPUs for as long as it exists.
class CpuPin {
 public:
  explicit CpuPin(const std::vector<int>& cpus);
  CpuPin(const CpuPin&) = delete;
  ~CpuPin() { sched_setaffinity(0, sizeof before_, &before_); }

 private:
  cpu_set_t before_{};
};

std::uint64_t available_memory();
std::uint64_t open_file_limit();

}  // namespace percycle::harness
