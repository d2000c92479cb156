// The launcher for real programs. docs/method.md describes when it forks, spawns or shares a process.
#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "run/hosts.hpp"
#include "run/launcher.hpp"
#include "run/region_runs.hpp"
#include "suite/catalog.hpp"

namespace percycle::harness {

class ProcessLauncher final : public Launcher {
 public:
  /// An order's `target` is an index into `targets`. A start-up or a lazy load of `fixed_cost` seconds or
  /// more is not paid again for each worker. The first `lasting_hosts` of each program outlast the rounds.
  ProcessLauncher(std::vector<Target> targets, const Workplace& workplace, RegionRuns& regions,
                  double fixed_cost, int lasting_hosts, std::size_t jobs);

  std::unique_ptr<reports::Runner> launch(const Order& order) override;
  bool would_wait(const Order& order) override { return hosts_.is_held(key_of(order)); }
  void end_round() override { hosts_.end_unused(lasting_hosts_); }

  /// Whether a target's first call loads something that later workers can inherit.
  enum class Need : std::uint8_t { unknown, nothing, load };

 private:
  friend class Lease;

  /// A worker that shares the machine, and can be told to make room.
  struct Tenant {
    pid_t process;
    bool evicted = false;
  };

  Hosts::Key key_of(const Order& order) const;
  void watch(const std::stop_token& stop);
  void make_room();

  std::vector<Target> targets_;
  std::vector<std::atomic<Need>> needs_;
  const Workplace& workplace_;
  RegionRuns& regions_;
  double fixed_cost_;
  int lasting_hosts_;
  Hosts hosts_;
  std::mutex mutex_;
  std::list<Tenant> tenants_;
  std::map<std::size_t, Clock::time_point> first_counted_;
  std::jthread watcher_;
};

}  // namespace percycle::harness
