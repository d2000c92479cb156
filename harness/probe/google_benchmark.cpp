// Everything that depends on Google Benchmark's version or reaches behind its public interface.
//
// The hooks at the end replace some of its functions: by being preloaded, or with PERCYCLE_LINKED_HOOKS
// through the linker's --wrap. Without an agent in the process they only pass each call on.
#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "seam.hpp"

namespace percycle::probe {

// Its namespace changed in 1.9.5.
using Benchmark = std::remove_pointer_t<decltype(std::declval<benchmark::Fixture&>().Arg(0))>;
using Reporter = benchmark::BenchmarkReporter;

// An explicit instantiation may name private members.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EXPOSE(member)                                                 \
  auto& member(Benchmark&);                                            \
  template <auto Pointer>                                              \
  struct Expose_##member {                                             \
    friend auto& member(Benchmark& family) { return family.*Pointer; } \
  };                                                                   \
  template struct Expose_##member<&Benchmark::member##_>
// NOLINTEND(bugprone-macro-parentheses)
EXPOSE(name);
EXPOSE(args);
EXPOSE(thread_counts);
EXPOSE(iterations);
EXPOSE(repetitions);
EXPOSE(min_time);
EXPOSE(min_warmup_time);
EXPOSE(use_manual_time);
EXPOSE(use_real_time);
EXPOSE(use_default_time_unit);
EXPOSE(complexity);
EXPOSE(complexity_lambda);

// NOLINTBEGIN(bugprone-macro-parentheses)
// A hook under the library's mangled name, and the function that it replaces.
#ifdef PERCYCLE_LINKED_HOOKS
// The weak alias takes the calls that shared libraries make, such as benchmark_main. A static Google
// Benchmark overrides it, and is then the original. Otherwise the next library has that.
#define HOOK(Result, hook, parameters, mangled)                                             \
  Result hook parameters __asm__("__wrap_" mangled) __attribute__((used));                  \
  Result exported_##hook parameters __asm__(mangled)                                        \
      __attribute__((weak, alias("__wrap_" mangled), visibility("default")));               \
  Result real_##hook parameters __asm__("__real_" mangled);                                 \
  static auto original_##hook() {                                                           \
    decltype(&hook) volatile real = real_##hook;                                            \
    static const auto original =                                                            \
        real != hook ? real : reinterpret_cast<decltype(&hook)>(dlsym(RTLD_NEXT, mangled)); \
    return original;                                                                        \
  }
__attribute__((used, retain)) static const char mark[] = PERCYCLE_HOOKS_MARK;
#else
#define HOOK(Result, hook, parameters, mangled)              \
  Result hook parameters __asm__(mangled);                   \
  static auto original_##hook() {                            \
    static void* const original = dlsym(RTLD_NEXT, mangled); \
    return reinterpret_cast<decltype(&hook)>(original);      \
  }
#endif
#define ORIGINAL(hook) original_##hook()
// NOLINTEND(bugprone-macro-parentheses)

// CMake reads the mangled names from these lines. Those with standard types differ between C++ libraries.
// clang-format off
HOOK(void, start, (benchmark::State*), "_ZN9benchmark5State16StartKeepRunningEv")
HOOK(void, finish, (benchmark::State*), "_ZN9benchmark5State17FinishKeepRunningEv")
HOOK(void, pause, (benchmark::State*), "_ZN9benchmark5State11PauseTimingEv")
HOOK(void, resume, (benchmark::State*), "_ZN9benchmark5State12ResumeTimingEv")
HOOK(Benchmark*, register_1_7, (Benchmark*), "_ZN9benchmark8internal25RegisterBenchmarkInternalEPNS0_9BenchmarkE")
HOOK(void, reenter, (int, char**), "_ZN9benchmark23MaybeReenterWithoutASLREiPPc")
HOOK(void, profile_with, (void*), "_ZN9benchmark23RegisterProfilerManagerEPNS_15ProfilerManagerE")
HOOK(void, clear, (), "_ZN9benchmark25ClearRegisteredBenchmarksEv")
HOOK(size_t, run, (), "_ZN9benchmark22RunSpecifiedBenchmarksEv")
HOOK(size_t, run_1, (Reporter*), "_ZN9benchmark22RunSpecifiedBenchmarksEPNS_17BenchmarkReporterE")
HOOK(size_t, run_2, (Reporter*, Reporter*), "_ZN9benchmark22RunSpecifiedBenchmarksEPNS_17BenchmarkReporterES1_")
#ifdef _LIBCPP_VERSION
HOOK(Benchmark*, register_1_9_2, (std::unique_ptr<Benchmark>), "_ZN9benchmark8internal25RegisterBenchmarkInternalENSt3__110unique_ptrINS0_9BenchmarkENS1_14default_deleteIS3_EEEE")
HOOK(Benchmark*, register_1_9_5, (std::unique_ptr<Benchmark>), "_ZN9benchmark8internal25RegisterBenchmarkInternalENSt3__110unique_ptrINS_9BenchmarkENS1_14default_deleteIS3_EEEE")
HOOK(size_t, run_filtered, (std::string), "_ZN9benchmark22RunSpecifiedBenchmarksENSt3__112basic_stringIcNS0_11char_traitsIcEENS0_9allocatorIcEEEE")
HOOK(size_t, run_filtered_1, (Reporter*, std::string), "_ZN9benchmark22RunSpecifiedBenchmarksEPNS_17BenchmarkReporterENSt3__112basic_stringIcNS2_11char_traitsIcEENS2_9allocatorIcEEEE")
HOOK(size_t, run_filtered_2, (Reporter*, Reporter*, std::string), "_ZN9benchmark22RunSpecifiedBenchmarksEPNS_17BenchmarkReporterES1_NSt3__112basic_stringIcNS2_11char_traitsIcEENS2_9allocatorIcEEEE")
#else
HOOK(Benchmark*, register_1_9_2, (std::unique_ptr<Benchmark>), "_ZN9benchmark8internal25RegisterBenchmarkInternalESt10unique_ptrINS0_9BenchmarkESt14default_deleteIS2_EE")
HOOK(Benchmark*, register_1_9_5, (std::unique_ptr<Benchmark>), "_ZN9benchmark8internal25RegisterBenchmarkInternalESt10unique_ptrINS_9BenchmarkESt14default_deleteIS2_EE")
#if _GLIBCXX_USE_CXX11_ABI
HOOK(size_t, run_filtered, (std::string), "_ZN9benchmark22RunSpecifiedBenchmarksENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE")
HOOK(size_t, run_filtered_1, (Reporter*, std::string), "_ZN9benchmark22RunSpecifiedBenchmarksEPNS_17BenchmarkReporterENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE")
HOOK(size_t, run_filtered_2, (Reporter*, Reporter*, std::string), "_ZN9benchmark22RunSpecifiedBenchmarksEPNS_17BenchmarkReporterES1_NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE")
#else
HOOK(size_t, run_filtered, (std::string), "_ZN9benchmark22RunSpecifiedBenchmarksESs")
HOOK(size_t, run_filtered_1, (Reporter*, std::string), "_ZN9benchmark22RunSpecifiedBenchmarksEPNS_17BenchmarkReporterESs")
HOOK(size_t, run_filtered_2, (Reporter*, Reporter*, std::string), "_ZN9benchmark22RunSpecifiedBenchmarksEPNS_17BenchmarkReporterES1_Ss")
#endif
#endif
// clang-format on

namespace {

Agent* agent() {
  static Agent* const found = [] {
    auto* get = reinterpret_cast<Agent* (*)()>(dlsym(RTLD_DEFAULT, agent_symbol));
    return get != nullptr ? get() : nullptr;
  }();
  return found;
}

// Registrations are held back, so that a process that runs one scenario does not search them all each time.
struct HeldFamily {
  Benchmark* family;
  std::function<void()> submission;

  void submit() {
    if (submission) std::exchange(submission, nullptr)();
  }
};

std::vector<HeldFamily>& held() {
  static std::vector<HeldFamily> families;
  return families;
}

Benchmark* hold(Benchmark* family, std::function<void()> submit) {
  if (agent() == nullptr) {
    submit();
  } else {
    held().push_back({family, std::move(submit)});
  }
  return family;
}

Benchmark* hold(std::unique_ptr<Benchmark> owner, Benchmark* (*original)(std::unique_ptr<Benchmark>)) {
  Benchmark* family = owner.release();
  return hold(family, [=] { original(std::unique_ptr<Benchmark>(family)); });
}

// 1.8 replaced error_occurred, and added skips that are no errors.
template <class Run>
auto end_of(const Run& run) -> decltype(run.error_occurred, std::pair<Report::End, const char*>()) {
  return {run.error_occurred ? Report::End::error : Report::End::completed, run.error_message.c_str()};
}
template <class Run>
auto end_of(const Run& run) -> decltype(run.skipped, std::pair<Report::End, const char*>()) {
  using Skipped = decltype(run.skipped);
  if (run.skipped == Skipped::NotSkipped) return {Report::End::completed, ""};
  return {run.skipped == Skipped::SkippedWithError ? Report::End::error : Report::End::skipped,
          run.skip_message.c_str()};
}

// The library pauses and resumes inside its own start and finish, which some builds route through the hooks.
enum class Phase : std::uint8_t { outside, library, running, paused };
__attribute__((tls_model("initial-exec"))) thread_local Phase phase = Phase::outside;
__attribute__((tls_model("initial-exec"))) thread_local Agent* listener = nullptr;

// Gives a family's settings new values, and the old ones back at its end.
class Changes {
 public:
  Changes() = default;
  Changes(const Changes&) = delete;
  ~Changes() { undo(); }

  template <class Setting, class Value>
  void set(Setting& setting, Value value) {
    undo_.emplace_back([&setting, old = std::exchange(setting, std::move(value))] { setting = old; });
  }

  void undo() {
    for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
  }

 private:
  std::vector<std::function<void()>> undo_;
};

// Matches every name. Given ".", the library would copy its whole list again for each family.
constexpr const char* everything = "^";

class Registry final : public Suite, private Reporter {
 public:
  explicit Registry(std::string filter) : filter_(std::move(filter)) {
    // Whatever the program's own arguments say, nothing else is run or written.
    benchmark::RegisterMemoryManager(nullptr);
    set_flags("--benchmark_list_tests=false");
    SetOutputStream(&output_);
    SetErrorStream(&ignored_);
    // The library studies the machine on first use. Forks then need not.
    benchmark::CPUInfo::Get();
    benchmark::SystemInfo::Get();
  }

  void list() override {
    for (HeldFamily& entry : held()) entry.submit();
    set_flags("--benchmark_list_tests=true");
    const bool wants_all = filter_.empty() || filter_ == "all" || filter_ == ".";
    const std::vector<std::string> wanted_lines = listed(wants_all ? everything : filter_);
    const std::set<std::string> wanted(wanted_lines.begin(), wanted_lines.end());

    // With each family named by its number, the library's own list tells which lines are whose.
    Changes renaming;
    std::vector<std::string> names;
    std::vector<int> occurrences;
    std::map<std::string, int> seen;
    for (const HeldFamily& entry : held()) {
      names.push_back(name(*entry.family));
      occurrences.push_back(seen[names.back()]++);
      renaming.set(name(*entry.family), std::to_string(names.size() - 1));
    }
    std::vector<int> listed_so_far(names.size());
    for (const std::string& line : listed(everything)) {
      std::size_t digits = 0;
      const std::size_t number = std::stoul(line, &digits);
      const std::string full_name = names[number] + line.substr(digits);
      const int index = listed_so_far[number]++;
      // A name with line breaks was listed in pieces.
      if (wanted.count(full_name.substr(0, full_name.find('\n'))) == 0) continue;
      announce(*held()[number].family, full_name, {names[number].c_str(), occurrences[number], index});
    }
  }

  bool select(const Address& address) override {
    selection_.undo();
    int occurrence = 0;
    const auto entry = std::find_if(held().begin(), held().end(), [&](const HeldFamily& candidate) {
      return name(*candidate.family) == address.family && occurrence++ == address.occurrence;
    });
    if (entry == held().end()) return false;
    selected_ = entry->family;
    auto& threads = thread_counts(*selected_);
    auto& arguments = args(*selected_);
    const std::size_t argument_index = address.index / std::max<std::size_t>(threads.size(), 1);
    if (argument_index >= std::max<std::size_t>(arguments.size(), 1)) return false;
    if (!arguments.empty()) selection_.set(arguments, std::vector(1, arguments[argument_index]));
    if (!threads.empty()) selection_.set(threads, std::vector(1, threads_of(*selected_, address.index)));
    selection_.set(repetitions(*selected_), 1);
    selection_.set(min_time(*selected_), 0);
    selection_.set(min_warmup_time(*selected_), 0);
    selection_.set(complexity(*selected_), benchmark::oNone);
    entry->submit();
    // The library cannot forget one family, but it passes over those that are named so.
    for (HeldFamily& other : held()) {
      if (!other.submission && other.family != selected_) selection_.set(name(*other.family), "DISABLED_");
    }
    return true;
  }

  void run(std::int64_t count) override {
    phase = Phase::outside;
    iterations(*selected_) = count;
    ORIGINAL(run_filtered_2)(this, nullptr, everything);
  }

 private:
  static void set_flags(const char* listing) {
    std::array<const char*, 6> flags{
        "percycle", listing, "--benchmark_out=", "--benchmark_min_warmup_time=0", "--benchmark_dry_run=false",
        nullptr};
    int count = flags.size() - 1;
    benchmark::Initialize(&count, const_cast<char**>(flags.data()));
  }

  static int threads_of(Benchmark& family, int index) {
    const auto& threads = thread_counts(family);
    return threads.empty() ? 1 : threads[index % threads.size()];
  }

  static void announce(Benchmark& family, const std::string& full_name, const Address& address) {
    // In the order of benchmark::BigO.
    constexpr std::array forms{"", "(1)", "N", "N^2", "N^3", "lgN", "NlgN", "auto", "f(N)"};
    const bool has_unit = !use_default_time_unit(family) || family.GetTimeUnit() != benchmark::kNanosecond;
    const int unit = has_unit ? family.GetTimeUnit() : -1;
    agent()->on_listing({full_name.c_str(), address, threads_of(family, address.index), iterations(family),
                         min_time(family), min_warmup_time(family), repetitions(family),
                         use_manual_time(family), use_real_time(family), unit, forms.at(complexity(family))});
  }

  std::vector<std::string> listed(const std::string& filter) {
    output_ = std::stringstream();
    ORIGINAL(run_filtered_2)(this, nullptr, filter);
    std::vector<std::string> lines;
    for (std::string line; std::getline(output_, line);) lines.push_back(line);
    return lines;
  }

  bool ReportContext(const Context&) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      for (const auto& [title, counter] : run.counters) {
        using Theirs = benchmark::Counter;
        agent()->on_counter({title.c_str(), counter.value, (counter.flags & Theirs::kIsRate) != 0,
                             (counter.flags & Theirs::kInvert) != 0, counter.oneK == Theirs::kIs1024});
      }
      const auto [end, message] = end_of(run);
      auto* term = complexity_lambda(*selected_);
      agent()->on_report({run.iterations, run.real_accumulated_time, run.cpu_accumulated_time,
                          run.report_label.c_str(), end, message, static_cast<double>(run.complexity_n),
                          term != nullptr ? term(run.complexity_n) : 0});
    }
  }

  std::string filter_;
  std::stringstream output_;
  std::stringstream ignored_;
  Benchmark* selected_ = nullptr;
  Changes selection_;
};

size_t serve(std::string filter) {
  Registry registry(std::move(filter));
  agent()->serve(registry);
  return 1;
}

size_t serve() { return serve(benchmark::GetBenchmarkFilter()); }

// With its assertions off, the library would add the time since the last resume once more.
bool refuses_misplaced(const benchmark::State* state) {
  if (phase == Phase::library || agent() == nullptr) return false;
  agent()->on_loop(LoopEvent::misplaced_pause, state->thread_index());
  return true;
}

}  // namespace

void start(benchmark::State* state) {
  listener = agent();
  if (listener == nullptr) return ORIGINAL(start)(state);
  phase = Phase::library;
  listener->on_loop(LoopEvent::arriving, state->thread_index());
  ORIGINAL(start)(state);
  phase = Phase::running;
  listener->on_loop(LoopEvent::started, state->thread_index());
}

void finish(benchmark::State* state) {
  if (listener == nullptr) return ORIGINAL(finish)(state);
  listener->on_loop(LoopEvent::finished, state->thread_index());
  if (std::exchange(phase, Phase::library) == Phase::paused) {
    listener->on_loop(LoopEvent::misplaced_pause, state->thread_index());
    // The library may assert that its clock runs, unless the scenario was skipped.
    if (!state->error_occurred()) ORIGINAL(resume)(state);
  }
  ORIGINAL(finish)(state);
  phase = Phase::outside;
  listener->on_loop(LoopEvent::left, state->thread_index());
}

void pause(benchmark::State* state) {
  if (phase == Phase::running) {
    listener->on_pause();
    phase = Phase::paused;
  } else if (refuses_misplaced(state)) {
    return;
  }
  ORIGINAL(pause)(state);
}

void resume(benchmark::State* state) {
  if (phase != Phase::paused && refuses_misplaced(state)) return;
  ORIGINAL(resume)(state);
  if (phase != Phase::paused) return;
  phase = Phase::running;
  listener->on_resume();
}

Benchmark* register_1_7(Benchmark* family) {
  return hold(family, [=] { ORIGINAL(register_1_7)(family); });
}
Benchmark* register_1_9_2(std::unique_ptr<Benchmark> family) {
  return hold(std::move(family), ORIGINAL(register_1_9_2));
}
Benchmark* register_1_9_5(std::unique_ptr<Benchmark> family) {
  return hold(std::move(family), ORIGINAL(register_1_9_5));
}

// From 1.9.4, BENCHMARK_MAIN starts itself again with fixed addresses. A plugin cannot be started, and every
// launch would have the same bias.
void reenter(int argc, char** argv) {
  if (agent() == nullptr) ORIGINAL(reenter)(argc, argv);
}

// From 1.8.5, a ProfilerManager has each function called once more.
void profile_with(void* manager) {
  if (agent() == nullptr) ORIGINAL(profile_with)(manager);
}

void clear() {
  held().clear();
  ORIGINAL(clear)();
}

size_t run() { return agent() ? serve() : ORIGINAL(run)(); }
size_t run_1(Reporter* display) { return agent() ? serve() : ORIGINAL(run_1)(display); }
size_t run_2(Reporter* display, Reporter* file) { return agent() ? serve() : ORIGINAL(run_2)(display, file); }
size_t run_filtered(std::string filter) {
  return agent() ? serve(std::move(filter)) : ORIGINAL(run_filtered)(std::move(filter));
}
size_t run_filtered_1(Reporter* display, std::string filter) {
  return agent() ? serve(std::move(filter)) : ORIGINAL(run_filtered_1)(display, std::move(filter));
}
size_t run_filtered_2(Reporter* display, Reporter* file, std::string filter) {
  return agent() ? serve(std::move(filter)) : ORIGINAL(run_filtered_2)(display, file, std::move(filter));
}

}  // namespace percycle::probe
