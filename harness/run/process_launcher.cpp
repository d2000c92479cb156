#include "run/process_launcher.hpp"

#include <algorithm>
#include <csignal>

#include "process/resources.hpp"
#include "process/signals.hpp"
#include "run/tools.hpp"

namespace percycle::harness {
namespace {

using namespace reports;
using Kind = Worker::Kind;

// What valgrind does to a start-up, roughly.
constexpr double valgrind_slowdown = 30;
// A worker fills a few dozen megabytes in this time.
constexpr std::chrono::milliseconds watch_interval{20};
// Of the memory that was free at first, this much stays free.
constexpr double memory_reserve = 0.1;
// Enough for the whole matrix of one plugin, and a few descriptors each.
constexpr std::size_t usual_hosts = 64;
constexpr std::size_t descriptors_per_host = 8;

double seconds_since(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

double own_seconds(const Call& call) { return call.wall_seconds() - call.waiting_seconds; }

}  // namespace

/// One worker, from its launch to its end.
///
/// If its first call is slow and its second is not, the first has loaded something. A copy that was made
/// between the two then becomes the host's source, so that later workers find it loaded.
class ProcessLauncher::Lease final : public Runner {
 public:
  Lease(ProcessLauncher& launcher, const Order& order)
      : launcher_(launcher),
        order_(order),
        target_(launcher.targets_[order.target]),
        fixed_cost_(launcher.fixed_cost_ *
                    (order.instrument == Instrument::instructions ? valgrind_slowdown : 1)),
        handle_(launcher.hosts_, launcher.key_of(order)) {}
  Lease(const Lease&) = delete;

  ~Lease() override {
    if (tenant_) {
      const std::lock_guard lock(launcher_.mutex_);
      healthy_ = healthy_ && !(*tenant_)->evicted;
      launcher_.tenants_.erase(*tenant_);
    }
    if (!healthy_ || home_ == nullptr || is_interrupted()) return;
    Host::Source& source = handle_.hold().*home_;
    Hosts::take(source);
    source = {.worker = nullptr, .has_run = std::move(has_run_)};
    Hosts::park(source, std::move(worker_));
  }

  void begin() {
    if (order_.alone) launcher_.hosts_.end_those_with_claims();
    obtain_worker(handle_.hold());
    if (!order_.alone) {
      const std::lock_guard lock(launcher_.mutex_);
      tenant_ = launcher_.tenants_.insert(launcher_.tenants_.end(), {worker_->id()});
    }
    guarded([&] { select(); });
  }

  Call call(std::int64_t iterations) override {
    return guarded([&] {
      Call call = worker_->ask(run_request(iterations)).call;
      look_for_load(call);
      return call;
    });
  }

  Recording record(std::int64_t iterations) override {
    return guarded([&] {
      if (order_.instrument == Instrument::instructions)
        return record_instructions(*worker_, run_request(iterations), launcher_.workplace_);
      return record_stacks(*worker_, run_request(iterations), target_.binary->file, launcher_.workplace_);
    });
  }

  Origin origin() const override {
    Origin origin = origin_;
    origin.claims = worker_->claims();
    return origin;
  }

 private:
  probe::Request run_request(std::int64_t iterations) const {
    return {.kind = Kind::run, .iterations = iterations, .cpu = order_.cpu};
  }

  // A process in which anything went wrong is not used again. Skipping a scenario is nothing wrong.
  template <class Work>
  std::invoke_result_t<Work> guarded(Work work) try {
    return work();
  } catch (const ScenarioEnded& ended) {
    healthy_ = ended.ending.cause == Cause::skipped && order_.instrument != Instrument::stacks;
    const std::lock_guard lock(launcher_.mutex_);
    if (tenant_ && (*tenant_)->evicted) throw ScenarioEnded({Cause::crowded});
    throw;
  }

  void start(Host& host) const {
    const Clock::time_point start = Clock::now();
    auto worker =
        std::make_unique<Worker>(*target_.binary, target_.allocator, order_.instrument, launcher_.workplace_);
    for (int batch = 0; batch < target_.scenario.batch; ++batch) worker->ask_patiently(Kind::next_batch);
    const probe::Reply state = worker->ask_patiently(Kind::inspect);
    host = {.original = {nullptr, state.forkable},
            .primed = {},
            .start_seconds = seconds_since(start) - state.waited_seconds,
            .claims_from_start = worker->claims()};
    Hosts::park(host.original, std::move(worker));
  }

  void obtain_worker(Host& host) {
    // An Iterations(n) function needs a process in which it has not been called.
    if (target_.scenario.fixed_iterations > 0 && host.newest().has_run.contains(order_.target))
      Hosts::take(host.newest());
    if (!host.newest().worker) start(host);
    Host::Source& source = host.newest();
    has_run_ = source.has_run;
    has_run_.insert(order_.target);
    origin_ = {.start_seconds = host.start_seconds,
               .primed = !source.has_run.empty(),
               .shared = !source.forkable && has_run_.size() > 1,
               .claims_from_start = host.claims_from_start};

    is_fork_ = source.forkable;
    if (is_fork_) {
      const Clock::time_point start = Clock::now();
      try {
        worker_ = std::make_unique<Worker>(*source.worker, order_.cpu);
      } catch (const ScenarioEnded&) {
        Hosts::take(source);
        throw;
      }
      origin_.launch_seconds = seconds_since(start);
    } else if (&source == &host.primed || host.start_seconds >= fixed_cost_) {
      home_ = &source == &host.primed ? &Host::primed : &Host::original;
      worker_ = Hosts::take(source);
      return;
    } else {
      origin_.launch_seconds = host.start_seconds;
      worker_ = Hosts::take(source);
    }
    // Others wait for a host's first worker, lest they all load the same data.
    if (std::exchange(host.tried, true)) handle_.release();
  }

  void select() {
    if (is_fork_ && order_.unshared) worker_->ask_patiently(Kind::unshare_memory);
    const fs::path library =
        worker_->ask({.kind = Kind::select, .scenario = target_.scenario, .cpu = order_.cpu}).malloc_library;
    if (!library.filename().string().starts_with(target_.allocator.backend->file_prefix))
      throw ScenarioEnded({Cause::wrong_malloc, library});
    if (order_.instrument == Instrument::stacks) prepare_stacks(*worker_, launcher_.workplace_);
  }

  void look_for_load(const Call& call) {
    if (++calls_ > 2 || home_ != nullptr) return;
    if (calls_ == 1 && own_seconds(call) >= fixed_cost_ && order_.instrument != Instrument::stacks) {
      first_seconds_ = own_seconds(call);
      if (!worker_->ask_patiently(Kind::inspect).forkable) return;
      copy_ = std::make_unique<Worker>(*worker_, order_.cpu);
      if (order_.unshared) worker_->ask_patiently(Kind::unshare_memory);
      return;
    }
    if (first_seconds_ >= fixed_cost_ + 2 * own_seconds(call))
      return keep_load(first_seconds_ - own_seconds(call));
    copy_.reset();
    handle_.release();
  }

  void keep_load(double seconds) {
    origin_.start_seconds += seconds;
    Host& host = handle_.hold();
    host.start_seconds = std::max(host.start_seconds, origin_.start_seconds);
    if (!copy_) {
      home_ = &Host::primed;
      return;
    }
    Hosts::take(host.primed);
    host.primed = {std::move(copy_), true, has_run_};
    handle_.release();
  }

  ProcessLauncher& launcher_;
  Order order_;
  const Target& target_;
  double fixed_cost_;
  Hosts::Handle handle_;
  std::unique_ptr<Worker> worker_;
  std::optional<std::list<Tenant>::iterator> tenant_;
  Origin origin_;
  std::set<std::size_t> has_run_;
  bool is_fork_ = false;
  bool healthy_ = true;
  Host::Source Host::* home_ = nullptr;  // where a process that cannot be forked waits for the next worker

  int calls_ = 0;
  double first_seconds_ = 0;
  std::unique_ptr<Worker> copy_;
};

ProcessLauncher::ProcessLauncher(std::vector<Target> targets, const Workplace& workplace, double fixed_cost,
                                 int lasting_hosts, std::size_t jobs)
    : targets_(std::move(targets)),
      workplace_(workplace),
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
