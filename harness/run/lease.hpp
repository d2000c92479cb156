// One worker, from its launch to its end.
//
// If its first call is slow and its second is not, the first has loaded something. A copy that was made
// between the two then becomes the host's primed source. Only rows that need a load are forked from that one:
// a row whose need is not known tries the original first, and gives up as soon as it turns out to be slow
// there.
#pragma once

#include <optional>

#include "run/process_launcher.hpp"

namespace percycle::harness {

class Lease final : public reports::Runner {
 public:
  Lease(ProcessLauncher& launcher, const Order& order);
  Lease(const Lease&) = delete;
  ~Lease() override;

  void begin();

  reports::Call call(std::int64_t iterations) override;
  reports::Recording record(std::int64_t iterations) override;
  reports::Call time_each_cycle(std::int64_t iterations) override;
  reports::Origin origin() const override;

 private:
  template <class Work>
  std::invoke_result_t<Work> guarded(Work work);
  probe::Request run_request(std::int64_t iterations) const;

  void start(Host& host) const;
  Host::Source& choose_source(Host& host);
  void obtain_worker(Host& host);
  void select();
  void leave_tenancy();

  std::optional<reports::Call> try_without_load(std::int64_t iterations);
  void look_for_load(const reports::Call& call);
  void try_second_call(const reports::Call& first);
  void settle_load(double second_seconds);

  ProcessLauncher& launcher_;
  Order order_;
  const Target& target_;
  std::atomic<ProcessLauncher::Need>& need_;
  double fixed_cost_;
  Hosts::Handle handle_;
  std::unique_ptr<Worker> worker_;
  std::optional<std::list<ProcessLauncher::Tenant>::iterator> tenant_;
  reports::Origin origin_;
  std::set<std::size_t> has_run_;
  bool is_fork_ = false;
  bool healthy_ = true;
  bool tentative_ = false;
  Host::Source Host::* home_ = nullptr;  // where a process that cannot be forked waits for the next worker

  int calls_ = 0;
  double first_seconds_ = 0;
  std::unique_ptr<Worker> copy_;
};

}  // namespace percycle::harness
