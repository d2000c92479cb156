#include "run/lease.hpp"

#include <csignal>
#include <utility>

#include "process/signals.hpp"
#include "run/tools.hpp"

namespace percycle::harness {
namespace {

using namespace reports;
using Kind = Worker::Kind;
using Need = ProcessLauncher::Need;

// What valgrind does to a start-up, roughly.
constexpr double valgrind_slowdown = 30;

double seconds_since(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

double own_seconds(const Call& call) { return call.wall_seconds() - call.waiting_seconds; }

}  // namespace

Lease::Lease(ProcessLauncher& launcher, const Order& order)
    : launcher_(launcher),
      order_(order),
      target_(launcher.targets_[order.target]),
      need_(launcher.needs_[order.target]),
      fixed_cost_(launcher.fixed_cost_ *
                  (order.instrument == Instrument::instructions ? valgrind_slowdown : 1)),
      handle_(launcher.hosts_, launcher.key_of(order)) {}

Lease::~Lease() {
  leave_tenancy();
  if (!healthy_ || home_ == nullptr || is_interrupted()) return;
  Host::Source& source = handle_.hold().*home_;
  Hosts::take(source);
  source = {.worker = nullptr, .has_run = std::move(has_run_)};
  Hosts::park(source, std::move(worker_));
}

void Lease::leave_tenancy() {
  if (!tenant_) return;
  const std::lock_guard lock(launcher_.mutex_);
  healthy_ = healthy_ && !(*tenant_)->evicted;
  launcher_.tenants_.erase(*std::exchange(tenant_, std::nullopt));
}

// A process in which anything went wrong is not used again. Skipping a scenario is nothing wrong.
template <class Work>
std::invoke_result_t<Work> Lease::guarded(Work work) try {
  return work();
} catch (const ScenarioEnded& ended) {
  healthy_ = ended.ending.cause == Cause::skipped && order_.instrument != Instrument::stacks;
  const std::lock_guard lock(launcher_.mutex_);
  if (tenant_ && (*tenant_)->evicted) throw ScenarioEnded({Cause::crowded});
  throw;
}

void Lease::begin() {
  if (order_.alone) launcher_.hosts_.end_those_with_claims();
  obtain_worker(handle_.hold());
  if (!order_.alone) {
    const std::lock_guard lock(launcher_.mutex_);
    tenant_ = launcher_.tenants_.insert(launcher_.tenants_.end(), {worker_->id()});
  }
  guarded([&] { select(); });
}

Call Lease::call(std::int64_t iterations) {
  std::optional<Call> call = tentative_ ? try_without_load(iterations) : std::nullopt;
  return guarded([&] {
    if (!call) call = worker_->ask(run_request(iterations)).call;
    look_for_load(*call);
    return *call;
  });
}

Recording Lease::record(std::int64_t iterations) {
  return guarded([&] {
    const Workplace& workplace = launcher_.workplace_;
    if (order_.instrument == Instrument::instructions)
      return record_instructions(*worker_, run_request(iterations), workplace);
    const auto record = order_.instrument == Instrument::sampler ? record_samples : record_stacks;
    return record(*worker_, run_request(iterations), target_.binary->file, workplace);
  });
}

Call Lease::time_each_cycle(std::int64_t iterations) {
  probe::Request request = run_request(iterations);
  request.times_each_cycle = true;
  return guarded([&] { return worker_->ask(request).call; });
}

Origin Lease::origin() const {
  Origin origin = origin_;
  origin.claims = worker_ && worker_->claims();
  return origin;
}

probe::Request Lease::run_request(std::int64_t iterations) const {
  return {.kind = Kind::run, .iterations = iterations, .cpu = order_.cpu, .confined = order_.confined};
}

void Lease::start(Host& host) const {
  const Clock::time_point start = Clock::now();
  auto worker =
      std::make_unique<Worker>(*target_.binary, target_.allocator, order_.instrument, launcher_.workplace_);
  for (int batch = 0; batch < target_.scenario.batch; ++batch) worker->ask_patiently(Kind::next_batch);
  if (order_.instrument == Instrument::clock || order_.instrument == Instrument::sampler)
    worker->ask_patiently(Kind::copy_code_pages);
  const probe::Reply state = worker->ask_patiently(Kind::inspect);
  host.original = {nullptr, state.forkable};
  host.start_seconds = seconds_since(start) - state.waited_seconds;
  host.claims_from_start = worker->claims();
  Hosts::park(host.original, std::move(worker));
}

Host::Source& Lease::choose_source(Host& host) {
  // An Iterations(n) function needs a process in which it has not been called.
  const auto is_spent = [&](const Host::Source& source) {
    return target_.scenario.fixed_iterations > 0 && source.has_run.contains(order_.target);
  };
  const bool is_primed = host.primed.worker && !is_spent(host.primed);
  // One with claims has the token, which the original might want, so the two cannot both be alive.
  const bool has_token = host.primed.worker && host.primed.worker->claims();
  if (is_primed && (need_ == Need::load || (has_token && need_ == Need::unknown))) return host.primed;
  if (has_token) Hosts::take(host.primed);
  tentative_ = is_primed && need_ == Need::unknown;
  if (is_spent(host.original)) Hosts::take(host.original);
  if (order_.alone && !(host.original.worker && host.original.worker->claims()))
    launcher_.workplace_.wait_for_token();
  if (!host.original.worker) start(host);
  tentative_ = tentative_ && (host.original.forkable || host.start_seconds < fixed_cost_);
  return host.original;
}

void Lease::obtain_worker(Host& host) {
  Host::Source& source = choose_source(host);
  const bool is_primed = &source == &host.primed;
  has_run_ = source.has_run;
  has_run_.insert(order_.target);
  origin_ = {.start_seconds = host.start_seconds + (is_primed ? host.load_seconds : 0),
             .primed = !source.has_run.empty(),
             .shared = !source.forkable && has_run_.size() > 1,
             .claims_from_start = host.claims_from_start || source.worker->claims()};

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
  } else {
    worker_ = Hosts::take(source);
    if (is_primed || host.start_seconds >= fixed_cost_) {
      home_ = is_primed ? &Host::primed : &Host::original;
      return;
    }
    origin_.launch_seconds = host.start_seconds;
  }
  // Others wait for a host's first worker, and for one that is about to load, lest they all load the same
  // data.
  const bool will_load = need_ == Need::load && !is_primed;
  if (std::exchange(host.tried, true) && !will_load) handle_.release();
}

void Lease::select() {
  if (is_fork_ && order_.unshared) worker_->ask_patiently(Kind::unshare_memory);
  require_backend(
      worker_->ask({.kind = Kind::select, .scenario = target_.scenario, .cpu = order_.cpu}).malloc_library,
      target_.allocator);
  if (order_.instrument == Instrument::stacks) prepare_stacks(*worker_, launcher_.workplace_);
}

// Returns nothing if it has had to change to the primed source.
std::optional<Call> Lease::try_without_load(std::int64_t iterations) {
  tentative_ = false;
  probe::Request request = run_request(iterations);
  request.tentative_seconds = fixed_cost_;
  // A load inside the loop of an Iterations(n) function is what its author wants timed.
  request.tentative_loop = target_.scenario.fixed_iterations == 0;
  try {
    Call call = guarded([&] { return worker_->ask(request).call; });
    need_ = Need::nothing;
    return call;
  } catch (const ScenarioEnded& ended) {
    const Ending& end = ended.ending;
    const bool was_stopped = end.cause == Cause::crashed && end.number == SIGKILL;
    if (end.cause != Cause::crowded && !was_stopped) throw;
  }
  need_ = Need::load;
  leave_tenancy();
  worker_.reset();
  healthy_ = true;
  begin();
  return std::nullopt;
}

void Lease::look_for_load(const Call& call) {
  if (++calls_ > 2 || home_ != nullptr) return;
  if (calls_ == 2) return settle_load(own_seconds(call));

  const bool is_fixed = target_.scenario.fixed_iterations > 0;
  const double slow_part = is_fixed ? call.set_up_seconds : own_seconds(call);
  if (slow_part < fixed_cost_ || need_ == Need::nothing || order_.instrument == Instrument::stacks) {
    if (!origin_.primed && slow_part < fixed_cost_) need_ = Need::nothing;
    return settle_load(0);
  }
  first_seconds_ = slow_part;
  if (worker_->ask_patiently(Kind::inspect).forkable) copy_ = std::make_unique<Worker>(*worker_, order_.cpu);
  if (is_fixed) try_second_call(call);
  if (order_.unshared) worker_->ask_patiently(Kind::unshare_memory);
}

// Its author expects no second call, so that is made in a fork, and whatever becomes of it is no fault.
void Lease::try_second_call(const Call& first) {
  double seconds = first_seconds_;
  try {
    probe::Request request = run_request(target_.scenario.fixed_iterations);
    request.tentative_seconds = first.wall_seconds();
    request.tentative_loop = true;
    if (copy_) seconds = Worker(*worker_, order_.cpu).ask(request).call.set_up_seconds;
  } catch (const ScenarioEnded&) {
    copy_.reset();
  }
  settle_load(seconds);
}

void Lease::settle_load(double second_seconds) {
  calls_ = 2;
  const double load = first_seconds_ - second_seconds;
  if (load >= fixed_cost_ + second_seconds) {
    need_ = Need::load;
    origin_.start_seconds += load;
    Host& host = handle_.hold();
    host.load_seconds = origin_.start_seconds - host.start_seconds;
    if (!copy_) {
      home_ = &Host::primed;
      return;
    }
    Hosts::take(host.primed);
    host.primed = {std::move(copy_), true, has_run_};
  } else if (first_seconds_ > 0 && !origin_.primed) {
    need_ = Need::nothing;
  }
  copy_.reset();
  handle_.release();
}

}  // namespace percycle::harness
