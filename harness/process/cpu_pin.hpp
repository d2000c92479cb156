#pragma once

#include <sched.h>

namespace percycle::harness {

/// Holds this process, and the workers given to it, on the CPU where it now runs. Workers that take turns
/// there meet the same noise. Start them first: a child inherits the pin.
class CpuPin {
 public:
  CpuPin() {
    sched_getaffinity(0, sizeof before_, &before_);
    CPU_SET(sched_getcpu(), &one_);
    add(0);
  }
  CpuPin(const CpuPin&) = delete;
  ~CpuPin() { sched_setaffinity(0, sizeof before_, &before_); }

  void add(pid_t process) const { sched_setaffinity(process, sizeof one_, &one_); }

 private:
  cpu_set_t before_{};
  cpu_set_t one_{};
};

}  // namespace percycle::harness
