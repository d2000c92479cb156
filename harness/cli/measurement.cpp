#include "cli/measurement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <random>

#include "analysis/conclusions.hpp"
#include "cli/driver.hpp"
#include "documents/wording.hpp"
#include "process/resources.hpp"
#include "process/signals.hpp"
#include "run/process_launcher.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

double empty_loop_ns() {
  constexpr int iterations = 100'000;
  Seconds best = Seconds::max();
  for (int attempt = 0; attempt < 9; ++attempt) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < iterations; ++i) asm volatile("" : "+r"(i));
    best = std::min<Seconds>(best, Clock::now() - start);
  }
  return best.count() * 1e9 / iterations;
}

std::vector<Scenario> list(const Binary& binary, const Allocator& allocator, bool was_guessed,
                           const Workplace& workplace, RegionRuns& regions) try {
  if (binary.has_regions) return regions.list(binary, allocator);
  Listing listing = list_scenarios(binary, allocator, workplace);
  if (listing.cut_short) {
    tell(fmt::format(
        "harness: warning: after RunSpecifiedBenchmarks, {} {}; any later batch of benchmarks is missing",
        binary.file.string(), in_words(*listing.cut_short)));
  }
  return std::move(listing.scenarios);
} catch (const ScenarioEnded& ended) {
  if (was_guessed && ended.ending.cause == Cause::exited) {
    tell(
        fmt::format("harness: warning: {0} is left out, because it {1}; if it needs arguments, give "
                    "--target={0} -- ARGUMENTS",
                    binary.file.filename().string(), in_words(ended.ending)));
    return {};
  }
  const bool mismatch = ended.ending.text.find("undefined symbol: _ZN9benchmark") != std::string::npos;
  throw InputError(fmt::format(
      "{} {}: it {}{}", binary.has_regions ? "no region was entered by" : "cannot list the scenarios of",
      binary.file.string(), in_words(ended.ending),
      mismatch
          ? "; version mismatch: this harness was built against Google Benchmark " + own_benchmark_version()
      : ended.ending.cause == Cause::exited ? "; if it needs arguments, give them after --"
                                            : ""));
}

}  // namespace

Catalog Measurement::catalog(Selection selection) {
  VisibleProgress progress;
  if (options_.project) {
    allocators_named(selection.allocators);
    if (!project_) project_.emplace(*options_.project);
    selection = project_->build(std::move(selection),
                                {std::bind_front(&Progress::show, &progress),
                                 [](const std::string& text) { tell("harness: warning: " + text); }});
    start_ = Clock::now();
  }
  return make_catalog(selection, [&](const Binary& binary, const Allocator& allocator, bool was_guessed) {
    const auto is_other = [](const std::string& config) {
      return config != custom_config && config != "all";
    };
    if (binary.config == custom_config && std::ranges::any_of(selection.configs, is_other)) {
      tell(
          fmt::format("harness: warning: --config cannot apply to {}, which runs as it was built; --project "
                      "builds a CMake project in each configuration",
                      binary.file.filename().string()));
    }
    progress.show("listing", 0, 1, binary.file.filename().string());
    if (binary.has_regions && (options_.goals.instructions || options_.goals.cycles)) {
      throw InputError(
          fmt::format("{} cannot apply to the regions of {}, which runs to its own end; leave it out",
                      options_.goals.cycles ? "--cycles" : "--instructions", binary.file.string()));
    }
    return list(binary, allocator, was_guessed, workplace_, regions_);
  });
}

std::vector<Subject> Measurement::subjects_of(const Catalog& catalog) {
  struct Group {
    std::size_t number;
    std::size_t size = 0;
  };
  std::map<std::tuple<const Binary*, const allocators::Backend*, int>, Group> programs;
  const auto program_of = [&](const Target& target) -> Group& {
    const auto [place, is_new] = programs.try_emplace(
        {target.binary.get(), target.allocator.backend, target.scenario.batch}, Group{programs_});
    programs_ += static_cast<std::size_t>(is_new);
    return place->second;
  };
  for (const Target& target : catalog.targets) ++program_of(target).size;

  std::vector<Subject> subjects;
  subjects.reserve(catalog.targets.size());
  for (const Target& target : catalog.targets) {
    Facts toolchain = target.binary->toolchain;
    if (!target.allocator.library.empty()) toolchain["allocator"] = target.allocator.library.filename();
    const Group& program = program_of(target);
    subjects.push_back(
        {target.key, target.scenario, std::move(toolchain), targets_.size(), program.number, program.size});
    targets_.push_back(target);
  }
  return subjects;
}

std::vector<Trial> Measurement::trials_of(const Catalog& catalog) {
  std::vector<Trial> trials;
  for (Subject& subject : subjects_of(catalog)) trials.push_back({std::move(subject)});
  return trials;
}

Results Measurement::run(std::vector<Trial>& trials, const Plan& plan, const Catalog& catalog) const {
  const Policy& policy = plan.rules.policy;
  const std::size_t jobs = std::clamp<std::size_t>(trials.size(), 1, options_.jobs.value_or(usable_cores()));
  try {
    VisibleProgress progress;
    Scheduler scheduler(jobs, allowed_cpus());
    ProcessLauncher launcher(targets_, workplace_, regions_, policy.fixed_cost, policy.fewest_hosts, jobs);
    drive(trials, plan, launcher, scheduler, progress, std::random_device()());
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): what the trials have seen is reported
  }

  std::vector<const Subject*> subjects(trials.size());
  std::ranges::transform(trials, subjects.begin(), [](const Trial& trial) { return &trial.subject; });
  Results results = results_of(subjects, policy);
  results.shard = catalog.shard;
  results.revision = catalog.revision;
  results.interrupted = has_had_signal();
  return results;
}

bool is_blank(const Row& row) { return row.status == Status::ok && !row.time && !row.counts; }

Results results_of(const std::vector<const Subject*>& subjects, const Policy& policy) {
  const double empty_loop = empty_loop_ns();
  Results results{.machines = {machine_facts()}, .fits = fit_families(subjects, policy)};
  for (const Subject* subject : subjects) results.rows.push_back(conclude(*subject, policy, empty_loop));
  put_into_words(results);
  return results;
}

}  // namespace percycle::harness
