#include "run/hosts.hpp"

#include <algorithm>
#include <csignal>
#include <ctime>
#include <utility>
#include <vector>

namespace percycle::harness {
namespace {

constexpr double restless_seconds = 0.001;

double cpu_seconds_of(const Worker& worker) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(worker.id(), &clock) == 0) clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

bool has_claims(const Host& host) {
  return (host.original.worker && host.original.worker->claims()) ||
         (host.primed.worker && host.primed.worker->claims());
}

void stop_if_restless(Host::Source& source) {
  if (!source.worker || source.forkable || source.stopped) return;
  source.stopped = cpu_seconds_of(*source.worker) - source.cpu_seconds > restless_seconds;
  if (source.stopped) kill(-source.worker->id(), SIGSTOP);
}

}  // namespace

Hosts::Handle::Handle(Hosts& hosts, const Key& key) : hosts_(hosts) {
  std::uint64_t oldest = UINT64_MAX;
  {
    const std::lock_guard lock(hosts.mutex_);
    entry_ = &hosts.entries_[key];
    ++entry_->users;
    entry_->last_use = ++hosts.uses_;
    if (hosts.entries_.size() <= hosts.most_) return;
    for (const auto& [its_key, entry] : hosts.entries_) {
      if (entry.users == 0) oldest = std::min(oldest, entry.last_use);
    }
  }
  hosts.end_if([&](const Key&, const Entry& entry) { return entry.last_use == oldest; });
}

Hosts::Handle::~Handle() {
  release();
  const std::lock_guard lock(hosts_.mutex_);
  --entry_->users;
}

Host& Hosts::Handle::hold() {
  std::unique_lock lock(hosts_.mutex_);
  hosts_.released_.wait(lock, [&] { return holding_ || !entry_->held; });
  holding_ = entry_->held = true;
  return entry_->host;
}

void Hosts::Handle::release() {
  if (!std::exchange(holding_, false)) return;
  const std::lock_guard lock(hosts_.mutex_);
  entry_->held = false;
  hosts_.released_.notify_all();
}

bool Hosts::is_held(const Key& key) {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(key);
  return entry != entries_.end() && entry->second.held;
}

// Whoever returns from this knows that no host is still on its way out, with the token.
template <class Condition>
void Hosts::end_if(Condition condition) {
  const std::lock_guard one_at_a_time(ending_);
  std::vector<Host> ended;
  {
    const std::lock_guard lock(mutex_);
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const bool ends = entry->second.users == 0 && condition(entry->first, entry->second);
      if (ends) ended.push_back(std::move(entry->second.host));
      entry = ends ? entries_.erase(entry) : std::next(entry);
    }
  }
  for (Host& host : ended) {
    take(host.primed);
    take(host.original);
  }
}

void Hosts::end_those_with_claims() {
  end_if([](const Key&, const Entry& entry) { return has_claims(entry.host); });
}

void Hosts::end_all() {
  end_if([](const Key&, const Entry&) { return true; });
}

void Hosts::end_unused(int first_number) {
  const std::uint64_t before = std::exchange(uses_before_round_, uses_);
  end_if([&](const Key& key, const Entry& entry) {
    return key.number >= first_number && entry.last_use <= before;
  });
}

void Hosts::stop_restless_ones() {
  const std::lock_guard lock(mutex_);
  for (auto& [key, entry] : entries_) {
    if (entry.held) continue;
    stop_if_restless(entry.host.original);
    stop_if_restless(entry.host.primed);
  }
}

void Hosts::park(Host::Source& source, std::unique_ptr<Worker> worker) {
  source.cpu_seconds = cpu_seconds_of(*worker);
  source.worker = std::move(worker);
}

std::unique_ptr<Worker> Hosts::take(Host::Source& source) {
  if (std::exchange(source.stopped, false)) kill(-source.worker->id(), SIGCONT);
  return std::move(source.worker);
}

}  // namespace percycle::harness
