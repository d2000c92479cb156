#include "run/region_runs.hpp"

#include <array>

#include "model/storage.hpp"
#include "probe/region_file.hpp"
#include "run/tools.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

// One has no interval, and two give a very wide one.
constexpr int timed_runs = 3;

class RegionRunner final : public Runner {
 public:
  RegionRunner(std::shared_ptr<const RegionRun> run, const RegionRun::Label& label)
      : run_(std::move(run)), label_(label) {}

  Call call(std::int64_t /*iterations*/) override { return label_.call; }
  Recording record(std::int64_t /*iterations*/) override { return label_.recording; }
  Origin origin() const override { return {}; }

 private:
  std::shared_ptr<const RegionRun> run_;
  const RegionRun::Label& label_;
};

/// Nothing if it ends well.
std::optional<Ending> run_program(const Command& command, Seconds timeout) try {
  Child child(command, channel_descriptor());
  child.allow(timeout);
  Ending end = child.run_to_end();
  if (end.cause == Cause::exited && end.number == 0) return std::nullopt;
  return end;
} catch (const ScenarioEnded& ended) {
  Ending end = ended.ending;
  if (end.cause == Cause::timeout) end.cause = Cause::endless_program;
  return end;
}

}  // namespace

std::shared_ptr<const RegionRun> RegionRuns::run(const Binary& binary, const Allocator& allocator,
                                                 const Order& order) {
  const std::lock_guard lock(mutex_);
  auto& known =
      runs_[{binary.file, binary.library_path, allocator.backend, order.instrument, order.host, order.later}];
  if (known) return known;

  const fs::path file = workplace_.file("regions");
  replace_file(file, "");
  fs::resize_file(file, probe::regions::file_bytes);
  Command command = command_for(binary, allocator, order.instrument, workplace_);
  command.environment[probe::regions::file_variable] = file;
  if (order.instrument == Instrument::stacks) command.environment[probe::regions::stacks_variable] = "1";
  command.hears_stdout = true;  // where test frameworks say what failed

  const bool is_slowed = order.instrument == Instrument::stacks || order.instrument == Instrument::sampler;
  const Clock::time_point start = Clock::now();
  const std::optional<Ending> ending =
      run_program(command, workplace_.timeout() * (is_slowed ? tool_patience : 1));
  RegionRun made = read_regions(file, binary.file, order.instrument, Seconds(Clock::now() - start).count());
  if (ending) made.ending = ending;
  return known = std::make_shared<const RegionRun>(std::move(made));
}

std::vector<Scenario> RegionRuns::list(const Binary& binary, const Allocator& allocator) {
  // Another revision may have been built in its place.
  std::erase_if(runs_, [&](const auto& entry) { return entry.first.file == binary.file; });
  const std::shared_ptr<const RegionRun> first = run(binary, allocator, {.instrument = Instrument::counter});
  if (first->ending && first->order.empty()) throw ScenarioEnded(*first->ending);
  std::vector<Scenario> scenarios;
  for (const std::string& label : first->order) {
    Scenario& scenario = scenarios.emplace_back();
    scenario.name = label.empty() ? "(no label)" : label;
    scenario.family = label;
    scenario.region = true;
    // As with Iterations(n), the program chooses the length, and each call needs a process of its own.
    scenario.fixed_iterations = 1;
    scenario.repetitions = timed_runs;
  }
  return scenarios;
}

std::unique_ptr<Runner> RegionRuns::launch(const Target& target, const Order& order) {
  std::shared_ptr<const RegionRun> made = run(*target.binary, target.allocator, order);
  if (made->ending) throw ScenarioEnded(*made->ending);
  const auto found = made->labels.find(target.scenario.family);
  if (found == made->labels.end()) throw ScenarioEnded({Cause::region_not_entered});
  require_backend(made->malloc_library, target.allocator);
  if (found->second.ending) throw ScenarioEnded(*found->second.ending);
  return std::make_unique<RegionRunner>(made, found->second);
}

}  // namespace percycle::harness
