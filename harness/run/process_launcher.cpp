#include "run/process_launcher.hpp"

#include <algorithm>
#include <csignal>

#include "process/resources.hpp"
#include "run/lease.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

// A worker fills a few dozen megabytes in this time.
constexpr std::chrono::milliseconds watch_interval{20};
// Two moments this far apart lie in different seconds, also for a worker that took a while to start.
constexpr std::chrono::milliseconds another_second{1100};
// Of the memory that was free at first, this much stays free.
constexpr double memory_reserve = 0.1;
// Enough for the whole matrix of one plugin, and a few descriptors each.
constexpr std::size_t usual_hosts = 64;
constexpr std::size_t descriptors_per_host = 8;

}  // namespace

ProcessLauncher::ProcessLauncher(std::vector<Target> targets, const Workplace& workplace, RegionRuns& regions,
                                 double fixed_cost, int lasting_hosts, std::size_t jobs)
    : targets_(std::move(targets)),
      needs_(targets_.size()),
      workplace_(workplace),
      regions_(regions),
      fixed_cost_(fixed_cost),
      lasting_hosts_(lasting_hosts),
      hosts_(std::min<std::size_t>(usual_hosts + jobs, open_file_limit() / descriptors_per_host)),
      watcher_([this](const std::stop_token& stop) { watch(stop); }) {}

Hosts::Key ProcessLauncher::key_of(const Order& order) const {
  const Target& target = targets_[order.target];
  const Instrument loaded = order.instrument == Instrument::stacks ? Instrument::counter : order.instrument;
  return {target.binary.get(), target.allocator.backend, loaded, target.scenario.batch, order.host};
}

std::unique_ptr<Runner> ProcessLauncher::launch(const Order& order) {
  if (order.instrument == Instrument::counter) {
    std::unique_lock lock(mutex_);
    const Clock::time_point first = first_counted_.try_emplace(order.target, Clock::now()).first->second;
    lock.unlock();
    if (order.later) std::this_thread::sleep_until(first + another_second);
  }
  if (targets_[order.target].scenario.region) {
    hosts_.end_those_with_claims();
    return regions_.launch(targets_[order.target], order);
  }
  auto lease = std::make_unique<Lease>(*this, order);
  lease->begin();
  return lease;
}

void ProcessLauncher::watch(const std::stop_token& stop) {
  const auto reserve = static_cast<std::uint64_t>(memory_reserve * static_cast<double>(available_memory()));
  std::mutex idle;
  std::condition_variable_any never;
  for (std::unique_lock lock(idle);
       !never.wait_for(lock, stop, watch_interval, [&] { return stop.stop_requested(); });) {
    hosts_.stop_restless_ones();
    if (available_memory() < reserve) make_room();
  }
}

// The youngest worker has lost the least. Its row is run later, alone.
void ProcessLauncher::make_room() {
  std::unique_lock lock(mutex_);
  if (std::ranges::any_of(tenants_, &Tenant::evicted)) return;
  if (tenants_.size() > 1) {
    tenants_.back().evicted = true;
    kill(tenants_.back().process, SIGKILL);
    return;
  }
  lock.unlock();
  hosts_.end_all();
}

}  // namespace percycle::harness
