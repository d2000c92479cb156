// Preloaded into every worker: takes the harness's requests.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <string_view>
#include <utility>

#include "claims.hpp"
#include "code_pages.hpp"
#include "forking.hpp"
#include "heap.hpp"
#include "percycle/declarations.hpp"
#include "seam.hpp"
#include "session.hpp"
#include "tail.hpp"
#include "threads.hpp"
#include "window.hpp"
#include "wire.hpp"

namespace percycle::probe {
namespace {

using reports::Cause;

class WorkerAgent final : public Agent {
 public:
  WorkerAgent() : window_(counter_, sampler_) {}

  void serve(Suite& suite) noexcept override {
    if (hung_up_) return;
    if (++batch_ == 0) {
      settle_in();
    } else {
      send_reply();
    }
    const Read read = [](void* buffer, std::size_t size) {
      return std::max<ssize_t>(TEMP_FAILURE_RETRY(::read(session().channel, buffer, size)), 0);
    };
    while (const std::optional<Request> request = receive_message<Request>(read)) {
      reply_ = {};
      if (request->kind == Request::Kind::next_batch) return;
      obey(*request, suite);
      send_reply();
    }
    // Only one with claims has anything to clean up in the rest of its main and in its destructors.
    if (!claims::any()) _exit(0);
    hung_up_ = true;
    threads::stop_resting();
  }

  void on_listing(const Listing& l) override {
    reply_.scenarios.push_back({l.name, batch_, l.address.family, l.address.occurrence, l.address.index,
                                l.threads, l.fixed_iterations, l.min_seconds, l.warm_up_seconds,
                                l.repetitions, l.manual_time, l.real_time, l.unit >= 0,
                                static_cast<reports::TimeUnit>(std::max(l.unit, 0)), l.complexity});
  }

  void on_loop(LoopEvent event, int thread_index) override {
    if (event == LoopEvent::arriving && thread_index == 0 && !tentative_loop_) end_tentative_part();
    window_.on_loop(event, thread_index);
  }

  void on_pause() override {
    window_.pause();
    tail::pause();
  }
  void on_resume() override {
    tail::resume();
    window_.resume();
  }

  void on_counter(const Counter& counter) override {
    reply_.call.counters[counter.name] = counter.value;
    const bool of_cpu = counter.rate && !scenario_.real_time && !scenario_.manual_time;
    if (counter.rate || counter.binary)
      reply_.call.units[counter.name] = {counter.rate, counter.inverted, counter.binary, of_cpu};
  }

  void on_report(const Report& report) override {
    reports::Call& call = reply_.call;
    call.iterations = report.iterations;
    call.real_seconds = report.real_seconds;
    call.cpu_seconds = report.cpu_seconds;
    call.label = report.label;
    call.complexity_n = report.complexity_n;
    call.complexity_term = report.complexity_term;
    if (report.end == Report::End::completed) return;

    std::string_view message = report.message;
    const std::string_view prefix = declarations::skip_prefix;
    const bool declared_skip = message.starts_with(prefix);
    if (declared_skip) message.remove_prefix(prefix.size());
    end(declared_skip || report.end == Report::End::skipped ? Cause::skipped : Cause::error, message);
  }

 private:
  void settle_in() const {
    hide_session_from_children();
    fcntl(session().channel, F_SETFD, FD_CLOEXEC);
    // Counts are the same either way, and the counter is faster without.
    if (counter_ == nullptr) threads::leave_single_threaded_mode();
  }

  void send_reply() {
    reply_.claims = claims::any();
    send_message(session().channel, reply_);
  }

  void obey(const Request& request, Suite& suite) {
    if (request.cpu >= 0) threads::rest_on(cpu_ = request.cpu);
    switch (request.kind) {
      case Request::Kind::list:
        return suite.list();
      case Request::Kind::next_batch:
        return;
      case Request::Kind::copy_code_pages:
        return copy_code_pages();
      case Request::Kind::inspect:
        reply_.forkable = is_forkable();
        reply_.waited_seconds = seconds_waited_for_cpu();
        return;
      case Request::Kind::fork:
        fork_for_harness();
        reply_.process = getpid();
        return;
      case Request::Kind::select:
        return select(request.scenario, suite);
      case Request::Kind::unshare_memory:
        return unshare_memory();
      case Request::Kind::run:
        return run(request, suite);
      case Request::Kind::prepare_stacks:
        return prepare_stacks(request);
      case Request::Kind::start_stacks:
        return counter_->start_recording();
      case Request::Kind::stop_stacks: {
        const claims::Exemption exemption;
        return counter_->stop_recording();
      }
      case Request::Kind::start_samples:
        return sampler_->start(nullptr);
      case Request::Kind::stop_samples: {
        const claims::Exemption exemption;
        return sampler_->stop(request.file.c_str());
      }
      case Request::Kind::start_instructions:
        return window_.start_callgrind();
    }
  }

  void select(const reports::Scenario& scenario, Suite& suite) {
    const bool is_first = std::exchange(scenario_, scenario).name.empty();
    if (!suite.select({scenario.family.c_str(), scenario.occurrence, scenario.index}))
      return end(Cause::not_registered);
    Dl_info library{};
    dladdr(counter_ != nullptr ? counter_->backend_malloc() : dlsym(RTLD_NEXT, "malloc"), &library);
    reply_.malloc_library = library.dli_fname;
    if (counter_ == nullptr && is_first) level_heap();
    if (const char* route = counter_ != nullptr ? counter_->self_test() : nullptr)
      end(Cause::uncountable, route);
  }

  void run(const Request& request, Suite& suite) {
    if (request.tentative_seconds > 0) begin_tentative_part(request);
    claims::begin_call(fuse_.has_value());
    if (!request.confined) threads::stop_resting();
    tail::begin_call(request.times_each_cycle);
    window_.begin_call();
    suite.run(request.iterations);
    end_tentative_part();
    claims::end_call();
    const std::optional<Cause> fault = window_.end_call(scenario_, reply_.call);
    tail::end_call(reply_.call);
    threads::rest_on(cpu_);
    if (fault && !reply_.ended) end(*fault);
  }

  void begin_tentative_part(const Request& request) {
    tentative_loop_ = request.tentative_loop;
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGKILL;
    timer_create(CLOCK_MONOTONIC, &event, &fuse_.emplace());
    const auto ns = std::llround(request.tentative_seconds * 1e9);
    const itimerspec once{{}, {ns / 1'000'000'000, ns % 1'000'000'000}};
    timer_settime(*fuse_, 0, &once, nullptr);
  }

  void end_tentative_part() {
    if (!fuse_) return;
    timer_delete(*std::exchange(fuse_, std::nullopt));
    claims::end_tentative_part();
  }

  void prepare_stacks(const Request& request) {
    const claims::Exemption exemption;
    if (const char* error = counter_->prepare_recording(request.library.c_str(), request.file.c_str()))
      end(Cause::tool_failed, std::string("heaptrack: ") + error);
  }

  void end(Cause cause, std::string_view text = "") {
    reply_.ended = true;
    reply_.ending = {cause, std::string(text)};
  }

  const allocators::Counter* counter_ =
      static_cast<const allocators::Counter*>(dlsym(RTLD_DEFAULT, allocators::counter_symbol));
  const Sampler* sampler_ = static_cast<const Sampler*>(dlsym(RTLD_DEFAULT, sampler_symbol));
  Window window_;
  Reply reply_;
  reports::Scenario scenario_;
  int batch_ = -1;
  int cpu_ = 0;
  std::optional<timer_t> fuse_;
  bool tentative_loop_ = false;
  bool hung_up_ = false;
};

[[gnu::constructor]] void die_with_harness() {
  if (session().harness != 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] Agent* percycle_agent_3() {
  return session().harness != 0 ? new WorkerAgent : nullptr;
}

}  // namespace percycle::probe
