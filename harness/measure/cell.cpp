#include "measure/cell.hpp"

#include <algorithm>
#include <cmath>

#include "percycle/declarations.hpp"
#include "reports/storage.hpp"

namespace percycle::harness {

using reports::Status;

Cell::Cell(Target what, Seconds time_limit)
    : target(std::move(what)),
      timeout(time_limit),
      row{.key = target.key, .toolchain = target.binary->toolchain} {
  if (!target.allocator.library.empty()) row.toolchain["allocator"] = target.allocator.library.filename();
}

std::unique_ptr<Worker> Cell::launch(const Instruments& instruments) const {
  auto worker = std::make_unique<Worker>(*target.binary, target.allocator, timeout, instruments);
  worker->select(target.scenario);
  return worker;
}

void Cell::adopt(const probe::Slice& slice) {
  row.counters.clear();
  for (const auto& [name, value] : slice.counters) row.counters[reports::valid_utf8(name)] = value;
  const auto declared = [&](const char* name, double least) -> std::optional<double> {
    const auto counter = row.counters.extract(name);
    if (!counter) return std::nullopt;
    if (std::isfinite(counter.mapped()) && counter.mapped() >= least) return counter.mapped();
    throw ScenarioEnded(Status::failed, std::string("declares an impossible ") + name);
  };
  row.budget_bytes = declared(declarations::budget_bytes, 0);
  row.budget_allocations = declared(declarations::budget_allocations, 0);
  row.threshold_percent = declared(declarations::threshold, 0);
  row.baseline = declared(declarations::baseline, 0).has_value();
  operations = std::llround(declared(declarations::operations, 1).value_or(1));
  row.label = reports::valid_utf8(slice.label);
  row.threaded = row.threaded || slice.threaded;
  complexity_n = slice.complexity_n;
  complexity_term = slice.complexity_term;
}

double Cell::ns_per_cycle(const probe::Slice& slice) const {
  if (!std::isfinite(slice.real_seconds) || slice.real_seconds <= 0) {
    throw ScenarioEnded(Status::failed,
                        "reported no time; with UseManualTime, call SetIterationTime in the loop");
  }
  // Time spent waiting for a CPU is the neighbours' cost, not the scenario's.
  const bool waited =
      slice.only_preempted && !slice.threaded && !target.scenario.manual_time && slice.cpu_seconds > 0;
  return (waited ? std::min(slice.cpu_seconds, slice.real_seconds) : slice.real_seconds) * 1e9 /
         static_cast<double>(cycles_in(slice));
}

std::int64_t Cell::iterations_for(std::uint64_t cycles) const {
  if (target.scenario.fixed_iterations > 0) return target.scenario.fixed_iterations;
  const std::uint64_t step = operations * target.scenario.threads;
  return static_cast<std::int64_t>((cycles + step - 1) / step);
}

std::uint64_t Cell::round_cycles(double seconds, std::uint64_t most) const {
  const double each =
      pace.seconds_per_iteration() / static_cast<double>(operations * target.scenario.threads);
  while (most > 1 && static_cast<double>(most) * each > seconds) most /= 10;
  return most;
}

void Cell::end(const ScenarioEnded& ending) {
  row = {.key = row.key,
         .status = ending.status,
         .message = reports::valid_utf8(ending.what()),
         .toolchain = row.toolchain};
}

}  // namespace percycle::harness
