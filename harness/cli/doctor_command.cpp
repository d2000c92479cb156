#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <functional>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "measure/counting.hpp"
#include "measure/instructions.hpp"
#include "measure/stacks.hpp"
#include "reports/text.hpp"

namespace percycle::harness {
namespace {

using reports::Tone;

/// The scenario in probe/known_answer.cpp, on this backend.
Cell known_answer(std::string_view allocator) {
  Selection selection;
  selection.files = {probe_file("libpercycle_known_answer.so")};
  selection.allocators = {std::string(allocator)};
  return {make_catalog(selection).targets.at(0), selection.timeout};
}

void expect(bool right, const char* what) {
  if (!right)
    throw ScenarioEnded(reports::Status::failed, fmt::format("wrong {} for a known scenario", what));
}

class Checklist {
 public:
  /// A missing optional tool is no failure; one that gives a wrong answer is.
  void check(std::string_view subject, const std::function<std::string()>& examine) {
    try {
      add(subject, {"ok", Tone::good}, examine());
    } catch (const reports::InputError& missing) {
      add(subject, {"missing", Tone::warning}, missing.what());
    } catch (const ScenarioEnded& error) {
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
  constexpr std::uint64_t cycles = 1000;
  Checklist list;
  reports::Facts machine = machine_facts();
  list.add("machine", {}, fmt::format("{} CPUs, {}, {}", machine["cpus"], machine["cpu"], machine["system"]));
  list.add("Google Benchmark", {}, own_benchmark_version());
  known_answer("glibc");  // without our own files, nothing is merely "missing"

  for (const allocators::Backend& backend : allocators::backends) {
    list.check(backend.name, [&] {
      Cell cell = known_answer(backend.name);
      count(cell, cycles);
      expect(cell.row.counts->allocations == cycles && cell.row.counts->bytes == 48 * cycles, "counts");
      return "every allocation route is counted once";
    });
  }
  list.check("heaptrack", [&] {
    expect(record_stacks(known_answer("glibc"), cycles).profile.stacks.size() == 1, "stacks");
    return "'profile' works";
  });
  list.check("valgrind", [&] {
    expect(run_under_callgrind(known_answer("glibc"), cycles, {}).total("Ir") > cycles, "instructions");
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
  print(render({"", {}, {{.table = list.table}}}, "table"));
  return list.status;
}

}  // namespace percycle::harness
