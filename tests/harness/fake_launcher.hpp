// Scenarios as cost curves, behind the launcher's seam. No process runs and no clock is read.
#pragma once

#include <cmath>
#include <functional>
#include <mutex>
#include <random>
#include <vector>

#include "analysis/conclusions.hpp"
#include "cli/driver.hpp"

namespace percycle::harness {

struct Curve {
  /// Of a call of that many iterations, on a machine without noise.
  std::function<double(double)> seconds;
  std::function<std::uint64_t(std::int64_t)> bytes = [](std::int64_t) { return 0; };
  double cold_start = 0;  // on top, in each worker's first call
  double set_up = 0;
  double bias = 0;           // the deviation between hosts
  double jitter = 0;         // and between calls
  double beside_others = 1;  // the factor by which sharing the machine slows it
  double waits = 0;          // this share of any call over 3 ms, for a CPU
  bool has_helper = false;
  reports::Scenario scenario = {};
};

inline Curve steady(double ns) {
  return {[=](double n) { return n * ns * 1e-9; }};
}

class FakeLauncher final : public Launcher {
 public:
  struct Entry {
    Order order;
    std::vector<reports::Call> calls = {};
  };

  FakeLauncher(std::vector<Curve> curves, unsigned seed) : curves_(std::move(curves)), random_(seed) {}

  std::unique_ptr<reports::Runner> launch(const Order& order) override {
    log.push_back({order});
    return std::make_unique<FakeRunner>(*this, log.size() - 1);
  }

  /// Runs one trial: of the last curve, beside the first if there are two.
  Trial run(const Goals& goals = {}) {
    const auto subject = [&](std::size_t index) {
      return reports::Subject{.key = {"a", "b", "c"}, .scenario = curves_[index].scenario, .target = index};
    };
    std::vector<Trial> trials{{subject(curves_.size() - 1)}};
    if (curves_.size() > 1) trials[0].old_build = subject(0);
    Scheduler scheduler(1, {0});
    Progress silent;
    drive(trials, {goals, {{}, Thresholds({}, {})}}, *this, scheduler, silent, random_());
    return trials[0];
  }

  reports::Row measure(const Goals& goals = {}) { return conclude(run(goals).subject, {}); }

  std::vector<Entry> log;

 private:
  class FakeRunner final : public reports::Runner {
   public:
    FakeRunner(FakeLauncher& launcher, std::size_t entry) : launcher_(launcher), entry_(entry) {}
    reports::Call call(std::int64_t iterations) override {
      return launcher_.call(launcher_.log[entry_], iterations);
    }
    reports::Recording record(std::int64_t iterations) override { return {call(iterations)}; }
    reports::Origin origin() const override { return {.launch_seconds = 0.002}; }

   private:
    FakeLauncher& launcher_;
    std::size_t entry_;
  };

  double noise(double deviation) { return std::exp(deviation * std::normal_distribution<double>()(random_)); }

  reports::Call call(Entry& entry, std::int64_t iterations) {
    const std::lock_guard lock(mutex_);
    const Curve& curve = curves_[entry.order.target];
    const double bias =
        biases_.try_emplace({entry.order.target, entry.order.host}, noise(curve.bias)).first->second;
    double own = curve.seconds(static_cast<double>(iterations)) * bias * noise(curve.jitter);
    if (!entry.order.alone && !entry.order.confined) own *= curve.beside_others;
    if (entry.calls.empty()) own += curve.cold_start;

    reports::Call call;
    call.iterations = iterations;
    call.cpu_seconds = own;
    call.waiting_seconds = own > 0.003 ? own * curve.waits / (1 - curve.waits) : 0;
    if (entry.order.confined) call.waiting_seconds = own;
    call.real_seconds = call.loop_seconds = own + call.waiting_seconds;
    call.set_up_seconds = curve.set_up;
    call.other_threads_seconds = curve.has_helper ? own : 0;
    call.totals.bytes = curve.bytes(iterations);
    call.totals.allocations = call.totals.bytes > 0 ? 1 : 0;
    return entry.calls.emplace_back(call);
  }

  std::vector<Curve> curves_;
  std::mutex mutex_;
  std::mt19937 random_;
  std::map<std::pair<std::size_t, int>, double> biases_;
};

}  // namespace percycle::harness
