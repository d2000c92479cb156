// Hands out the CPUs.
#pragma once

#include <atomic>
#include <barrier>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace percycle::harness {

/// Its threads last as long as it does, because a worker dies with the thread that started it.
class Scheduler {
 public:
  /// Slot n has the nth CPU. With more jobs than CPUs, they go round.
  Scheduler(std::size_t jobs, std::vector<int> cpus);
  Scheduler(const Scheduler&) = delete;
  ~Scheduler();

  using Job = std::function<void(std::size_t index, std::size_t slot)>;

  /// Runs the job for each index, in order, on all slots at once. The first exception ends that, and is
  /// thrown on. The caller is slot 0, so whatever it does between two such calls has the machine to itself.
  void share(std::size_t count, const Job& job);

  int cpu_of(std::size_t slot) const { return cpus_[slot % cpus_.size()]; }

 private:
  void work(std::size_t slot);

  std::vector<int> cpus_;
  std::barrier<> meeting_;
  const Job* job_ = nullptr;
  std::size_t count_ = 0;
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::vector<std::jthread> helpers_;
};

}  // namespace percycle::harness
