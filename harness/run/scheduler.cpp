#include "run/scheduler.hpp"

#include <utility>

namespace percycle::harness {

Scheduler::Scheduler(std::size_t jobs, std::vector<int> cpus)
    : cpus_(std::move(cpus)), meeting_(static_cast<std::ptrdiff_t>(jobs)) {
  for (std::size_t slot = 1; slot < jobs; ++slot) {
    helpers_.emplace_back([this, slot] {
      for (meeting_.arrive_and_wait(); job_ != nullptr; meeting_.arrive_and_wait()) work(slot);
    });
  }
}

Scheduler::~Scheduler() {
  job_ = nullptr;
  meeting_.arrive_and_wait();
}

void Scheduler::share(std::size_t count, const Job& job) {
  job_ = &job;
  count_ = count;
  next_ = 0;
  meeting_.arrive_and_wait();
  work(0);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Scheduler::work(std::size_t slot) {
  try {
    for (std::size_t index = next_++; index < count_; index = next_++) (*job_)(index, slot);
  } catch (...) {
    next_ = count_;
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
  }
  meeting_.arrive_and_wait();
}

}  // namespace percycle::harness
