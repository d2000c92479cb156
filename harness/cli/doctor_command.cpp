#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <functional>

#include "cli/commands.hpp"
#include "cli/measurement.hpp"
#include "cli/output.hpp"
#include "documents/text.hpp"
#include "process/signals.hpp"
#include "run/tools.hpp"

namespace percycle::harness {
namespace {

using reports::Tone;

constexpr std::uint64_t cycles = 1000;

struct WrongAnswer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Measures the scenario in probe/known_answer.cpp on this backend.
reports::Row known_answer(std::string_view allocator,
                          reports::Instrument instrument = reports::Instrument::counter) {
  Options options;
  options.selection = {.files = {probe_file("libpercycle_known_answer.so")},
                       .allocators = {std::string(allocator)}};
  options.goals.instructions = instrument == reports::Instrument::instructions;
  options.goals.time = Goals::Time::none;
  options.goals.cycles = cycles;
  Measurement measurement(options);
  const Catalog catalog = measurement.catalog(options.selection);
  std::vector<Trial> trials = measurement.trials_of(catalog);
  trials.at(0).wants_stacks = instrument == reports::Instrument::stacks;
  const reports::Results results = measurement.run(trials, options.plan(), catalog);
  if (results.interrupted) throw Interrupted();
  const reports::Row& row = results.rows.at(0);
  if (row.status != reports::Status::ok) throw WrongAnswer(row.message);
  if (!row.warnings.empty()) throw WrongAnswer(row.warnings[0]);
  return row;
}

void expect(bool right, const char* what) {
  if (!right) throw WrongAnswer(fmt::format("wrong {} for a known scenario", what));
}

class Checklist {
 public:
  /// A missing optional tool is no failure; one that gives a wrong answer is.
  void check(std::string_view subject, const std::function<std::string()>& examine) {
    try {
      add(subject, {"ok", Tone::good}, examine());
    } catch (const reports::InputError& missing) {
      add(subject, {"missing", Tone::warning}, missing.what());
    } catch (const WrongAnswer& error) {
      add(subject, {"FAILED", Tone::bad}, error.what());
      status = failure;
    }
  }

  void add(std::string_view subject, reports::Cell state, std::string detail) {
    table.groups[0].push_back({{std::string(subject)}, std::move(state), {std::move(detail)}});
  }

  reports::Table table{{{"check"}, {"state"}, {"detail"}}, {{}}};
  ExitStatus status = fine;
};

}  // namespace

ExitStatus doctor_command(const Options&) {
  Checklist list;
  reports::Facts machine = machine_facts();
  list.add("machine", {}, fmt::format("{} CPUs, {}, {}", machine["cpus"], machine["cpu"], machine["system"]));
  list.add("Google Benchmark", {}, own_benchmark_version());
  probe_file("libpercycle_agent.so");  // without our own files, nothing is merely "missing"

  for (const allocators::Backend& backend : allocators::backends) {
    if (!backend.in_all) continue;
    list.check(backend.name, [&] {
      const reports::Counts counts = *known_answer(backend.name).counts;
      expect(counts.allocations == cycles && counts.bytes == 48 * cycles, "counts");
      return "every allocation route is counted once";
    });
  }
  list.check("heaptrack", [&] {
    require_heaptrack();
    expect(known_answer("glibc", reports::Instrument::stacks).profile->stacks.size() == 1, "stacks");
    return "'profile' works";
  });
  list.check("valgrind", [&] {
    require_valgrind();
    const reports::Instructions counted =
        *known_answer("glibc", reports::Instrument::instructions).instructions;
    expect(counted.executed > counted.cycles, "instructions");
    return "--instructions works";
  });

  std::string governor;
  std::ifstream("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor") >> governor;
  if (!governor.empty() && governor != "performance") {
    list.add("CPU frequency", {"varies", Tone::warning},
             "the governor is " + governor + ": ratios hold, nanoseconds drift");
  }
  double load = 0;
  getloadavg(&load, 1);
  list.add("load", load < 1 ? reports::Cell{"ok", Tone::good} : reports::Cell{"busy", Tone::warning},
           fmt::format("{:.2f} over the last minute", load));
  print(render({"", {}, {{.table = list.table}}}, Format::table));
  return list.status;
}

}  // namespace percycle::harness
