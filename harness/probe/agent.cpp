// Preloaded into every worker: takes the harness's requests, and opens and closes the measuring window.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <string_view>

#include "callgrind_window.hpp"
#include "percycle/declarations.hpp"
#include "seam.hpp"
#include "threads.hpp"
#include "wire.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the loader's own
extern "C" void* __tls_get_addr(const std::size_t (*module_and_offset)[2]);

namespace percycle::probe {
namespace {

using Clock = std::chrono::steady_clock;
using allocators::Role;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

rusage thread_usage() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage;
}

// A plugin's thread_local is allocated on first touch, a program's never. Touching them early makes both
// agree.
void touch_thread_locals() {
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void*) {
        const std::size_t first_variable[2] = {module->dlpi_tls_modid, 0};
        if (module->dlpi_tls_modid != 0) __tls_get_addr(&first_variable);
        return 0;
      },
      nullptr);
}

class WorkerAgent final : public Agent {
 public:
  void serve(Suite& suite) noexcept override {
    // The scenario's own children are not measured.
    unsetenv("LD_PRELOAD");
    unsetenv(parent_variable);
    fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
    threads::leave_single_threaded_mode();

    const Read read = [](void* buffer, std::size_t size) {
      return std::max<ssize_t>(TEMP_FAILURE_RETRY(::read(channel_descriptor, buffer, size)), 0);
    };
    while (const std::optional<Request> request = receive_message<Request>(read)) {
      reply_ = {};
      obey(*request, suite);
      send_message(channel_descriptor, reply_);
    }
  }

  void on_listing(const Listing& l) override {
    reply_.scenarios.push_back({l.name, l.address.family, l.address.occurrence, l.address.index, l.threads,
                                l.fixed_iterations, l.min_seconds, l.warm_up_seconds, l.repetitions,
                                l.manual_time, l.complexity});
  }

  void on_loop(LoopEvent event, int thread_index) override {
    switch (event) {
      case LoopEvent::arriving:
        set_role(Role::waiting);
        if (counter_ != nullptr) touch_thread_locals();
        return;
      case LoopEvent::started:
        ++loops_started_;
        // Starting a thread inside the loop is the scenario's own cost.
        threads::spread_new_ones(false);
        if (thread_index == 0) loop_start_ = Clock::now();
        set_role(Role::running);
        return callgrind_.enter();
      case LoopEvent::paused:
        callgrind_.pause();
        return set_role(Role::paused);
      case LoopEvent::resumed:
        set_role(Role::running);
        return callgrind_.resume();
      case LoopEvent::finished:
        callgrind_.leave();
        set_role(Role::waiting);
        if (thread_index == 0) reply_.slice.loop_seconds = seconds_since(loop_start_);
        ++loops_finished_;
        return;
    }
  }

  void on_counter(const char* name, double value) override { reply_.slice.counters[name] = value; }

  void on_report(const Report& report) override {
    Slice& slice = reply_.slice;
    slice.iterations = report.iterations;
    slice.real_seconds = report.real_seconds;
    slice.cpu_seconds = report.cpu_seconds;
    slice.label = report.label;
    slice.complexity_n = report.complexity_n;
    slice.complexity_term = report.complexity_term;
    if (report.end == Report::End::completed) return;

    std::string_view message = report.message;
    const std::string_view prefix = declarations::skip_prefix;
    const bool declared_skip = message.starts_with(prefix);
    if (declared_skip) message.remove_prefix(prefix.size());
    reply_.status =
        declared_skip || report.end == Report::End::skipped ? Reply::Status::skipped : Reply::Status::failed;
    reply_.message = message;
  }

 private:
  void obey(const Request& request, Suite& suite) {
    switch (request.kind) {
      case Request::Kind::list:
        return suite.list();
      case Request::Kind::select:
        return select(request.scenario, suite);
      case Request::Kind::run:
        return run(request.iterations, suite);
      case Request::Kind::prepare_stacks:
        if (const char* error = counter_->prepare_recording(request.library.c_str(), request.file.c_str())) {
          fail(std::string("heaptrack did not start: ") + error);
        }
        return;
      case Request::Kind::start_stacks:
        return counter_->start_recording();
      case Request::Kind::stop_stacks:
        return counter_->stop_recording();
      case Request::Kind::start_instructions:
        return callgrind_.start();
    }
  }

  void select(const Scenario& scenario, Suite& suite) {
    threads_ = scenario.threads;
    if (!suite.select({scenario.family.c_str(), scenario.occurrence, scenario.index})) {
      return fail("was not registered this time; the program must register the same scenarios in every run");
    }
    Dl_info library{};
    dladdr(counter_ != nullptr ? counter_->backend_malloc() : dlsym(RTLD_NEXT, "malloc"), &library);
    reply_.malloc_library = library.dli_fname;
    if (const char* route = counter_ != nullptr ? counter_->self_test() : nullptr) {
      fail(std::string("cannot be counted: the program's ") + route +
           " does not take each block from the heap; build it without that replacement");
    }
  }

  void run(std::int64_t iterations, Suite& suite) {
    loops_started_ = loops_finished_ = 0;
    if (counter_ != nullptr) counter_->take_totals();
    threads::spread_new_ones(true);
    const rusage before = thread_usage();
    const Clock::time_point start = Clock::now();
    suite.run(iterations);
    reply_.slice.wall_seconds = seconds_since(start);
    const rusage after = thread_usage();
    reply_.slice.only_preempted = after.ru_nivcsw > before.ru_nivcsw && after.ru_nvcsw == before.ru_nvcsw;
    set_role(Role::waiting);
    if (counter_ != nullptr) reply_.slice.totals = counter_->take_totals();
    reply_.slice.threaded = threads::any_started();

    if (reply_.status != Reply::Status::ok) return;
    if (loops_started_ == 0) return fail("no benchmark loop was seen");
    if (loops_started_ != threads_ || loops_finished_ != threads_ || reply_.slice.iterations <= 0) {
      fail("the benchmark loop did not run exactly once, to its end, on each thread");
    }
  }

  void set_role(Role role) {
    if (counter_ != nullptr) counter_->set_role(role);
  }

  void fail(std::string message) {
    reply_.status = Reply::Status::failed;
    reply_.message = std::move(message);
  }

  const allocators::Counter* counter_ =
      static_cast<const allocators::Counter*>(dlsym(RTLD_DEFAULT, allocators::counter_symbol));
  CallgrindWindow callgrind_;
  Reply reply_;
  int threads_ = 1;
  std::atomic<int> loops_started_ = 0;
  std::atomic<int> loops_finished_ = 0;
  Clock::time_point loop_start_;
};

bool started_by_harness() {
  const char* parent = std::getenv(parent_variable);
  return parent != nullptr && parent == std::to_string(getppid());
}

[[gnu::constructor]] void die_with_harness() {
  if (started_by_harness()) prctl(PR_SET_PDEATHSIG, SIGKILL);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] Agent* percycle_agent_1() {
  return started_by_harness() ? new WorkerAgent : nullptr;
}

}  // namespace percycle::probe
