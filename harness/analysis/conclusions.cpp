#include "analysis/conclusions.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/calls.hpp"
#include "analysis/complexity.hpp"
#include "analysis/counts.hpp"
#include "analysis/statistics.hpp"
#include "analysis/tails.hpp"
#include "analysis/timing.hpp"
#include "model/storage.hpp"
#include "percycle/declarations.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

void adopt_declarations(Row& row, const Call& call) {
  for (const auto& [name, value] : call.counters) row.counters[valid_utf8(name)] = value;
  for (const auto& [name, unit] : call.units) row.units[valid_utf8(name)] = unit;
  const auto take = [&](const char* name, double least) -> std::optional<double> {
    const auto counter = row.counters.extract(name);
    if (!counter) return std::nullopt;
    if (std::isfinite(counter.mapped()) && counter.mapped() >= least) return counter.mapped();
    throw ScenarioEnded({Cause::impossible_declaration, name});
  };
  row.budget_bytes = take(declarations::budget_bytes, 0);
  row.budget_allocations = take(declarations::budget_allocations, 0);
  row.budget_peak_bytes = take(declarations::budget_peak_bytes, 0);
  row.threshold_percent = take(declarations::threshold, 0);
  row.baseline = take(declarations::baseline, 0).has_value();
  take(declarations::operations, 1);
  std::erase_if(row.counters, [](const auto& counter) {
    return counter.first.starts_with(declarations::budget_percentile);
  });
  row.label = valid_utf8(call.label);
}

void warn_of_calibration(Row& row, const Subject& subject, const Call& typical, const Policy& policy) {
  const std::vector<Call>& calls = subject.seen.calibration;
  if (row.method != Method::long_runs || loop_was_removed(subject, policy)) return;
  const Pace pace = pace_of(calls, subject.scenario, policy);
  const double share = pace.first_cycle_excess() / (typical.real_seconds - typical.waiting_seconds);
  // Where the first cycle is mostly paused, its length says nothing of the time.
  if (share > policy.notable_share && typical.pausing_seconds == 0)
    row.concerns.push_back({Concern::slow_first_cycle, pace.first_seconds * 1e9, share});
}

void warn_of_time(Row& row, const Subject& subject, const Call& typical, const Policy& policy,
                  double empty_loop_ns) {
  const Scenario& scenario = subject.scenario;
  const std::vector<Call>& calibration = subject.seen.calibration;
  const auto warn_above_share = [&](Concern concern, double seconds) {
    const double share = std::min(seconds / typical.real_seconds, 1.0);
    if (share > policy.notable_share) row.concerns.push_back({concern, share});
  };
  if (!scenario.region) warn_above_share(Concern::pause_overhead, typical.pausing_seconds);
  warn_above_share(Concern::waited_for_cpu, typical.waiting_seconds);
  warn_of_calibration(row, subject, typical, policy);
  if (row.time->low && *row.time->high > policy.vague_interval * *row.time->low &&
      !loop_was_removed(subject, policy)) {
    std::vector<double> launches(row.samples.size());
    std::ranges::transform(row.samples, launches.begin(), median);
    const auto [least, most] = std::ranges::minmax(launches);
    if (most > least * (1 + policy.notable_share))
      row.concerns.push_back({Concern::launches_disagree, least, most});
  }
  if (scenario.manual_time || scenario.region) return;

  if (row.method != Method::quick && !calibration.empty() &&
      calibration.back().iterations < policy.most_iterations &&
      calibration.back().loop_seconds < window_of(scenario, policy)) {
    row.concerns.push_back({Concern::short_window, calibration.back().loop_seconds});
  }
  // One pass through the loop stands for as many iterations as a call that was asked for one makes.
  const auto batch = static_cast<double>(calibration.empty() ? scenario.threads : calibration[0].iterations);
  const double pass_ns = std::min(typical.loop_seconds, typical.real_seconds) * 1e9 * batch /
                         static_cast<double>(typical.iterations);
  if (scenario.fixed_iterations > 0 && typical.loop_seconds < policy.shortest_loop) {
    row.concerns.push_back({Concern::too_few_iterations, typical.loop_seconds});
  } else if (pass_ns < policy.empty_loop_factor * empty_loop_ns) {
    row.concerns.push_back({Concern::empty_loop});
  }
}

void warn_of_counts(Row& row, const CountRun& run, const Policy& policy) {
  const Call& counted = *run.counted;
  const std::uint64_t cycles = cycles_in(counted);
  if (counted.totals.late_bytes > 0)
    row.concerns.push_back({Concern::late_bytes, per_cycle(counted.totals.late_bytes, cycles)});
  row.counts->incomplete = counted.totals.late_bytes > 0 || counted.totals.bypassed;
  if (counted.totals.bypassed) row.concerns.push_back({Concern::bypassed_counter});
  if (counted.overlapped) row.concerns.push_back({Concern::overlapping_regions});
  if (counted.lost_an_entry) row.concerns.push_back({Concern::unfinished_entry});
  if (others_worked(counted.other_processes_seconds, counted, policy))
    row.concerns.push_back({Concern::child_processes});
  if (!run.warm_up || run.warm_up->iterations >= counted.iterations) return;

  const double rate = per_cycle(counted.totals.bytes, cycles);
  const double earlier = per_cycle(run.warm_up->totals.bytes, cycles_in(*run.warm_up));
  // Less than a byte a cycle is no difference to speak of.
  if (rate < 1 || std::abs(rate - earlier) <= std::max(1.0, policy.notable_share * rate)) return;
  const double added =
      static_cast<double>(counted.totals.bytes) - static_cast<double>(run.warm_up->totals.bytes);
  row.concerns.push_back({Concern::not_steady, earlier,
                          std::max(added, 0.0) / static_cast<double>(cycles - cycles_in(*run.warm_up))});
}

// The row fails, but keeps its figures.
void enforce_budget(Row& row) {
  const Counts& counts = *row.counts;
  const auto check = [&](std::optional<double> budget, double spent, Cause cause) {
    if (!budget || spent <= *budget) return;
    row.status = Status::failed;
    row.ending = {cause};
  };
  check(row.budget_peak_bytes, static_cast<double>(counts.peak_live_bytes), Cause::over_peak_budget);
  check(row.budget_allocations, per_cycle(counts.allocations, counts.cycles), Cause::over_allocation_budget);
  check(row.budget_bytes, per_cycle(counts.bytes, counts.cycles), Cause::over_byte_budget);
}

// As with bytes, a row that is over its budget keeps its figures.
void add_tail(Row& row, const Subject& subject, const Policy& policy) {
  const Call* const call = latest_call(subject.seen);
  if (call == nullptr) return;
  const bool has_budget = !percentile_budgets(*call).empty();
  if (!can_time_each_cycle(subject.scenario, *call)) {
    if (has_budget) throw ScenarioEnded({Cause::no_each_cycle});
    if (call->has_each_cycle) row.concerns.push_back({Concern::no_percentiles});
    return;
  }
  row.tail = tail_of(subject.seen, policy);
  if (!row.tail && has_budget) row.concerns.push_back({Concern::unchecked_percentile});
  for (const Percentile& point : row.tail ? row.tail->percentiles : std::vector<Percentile>{}) {
    if (point.ns && !point.over_budget()) continue;
    row.status = Status::failed;
    row.ending = {point.ns ? Cause::over_percentile_budget : Cause::too_few_for_percentile, "",
                  point.percent};
  }
}

// valgrind hides some of the processor's features, and a program that asks for them then runs other code.
void add_instructions(Row& row, const Observations& seen, const Policy& policy) {
  const double unseen = seen.spot_check ? unseen_share(*seen.instructions, *seen.spot_check) : 0;
  if (unseen > policy.unseen_share) return row.concerns.push_back({Concern::other_path, unseen});
  row.instructions = seen.instructions->instructions;
  row.instructions->cycles = cycles_in(seen.instructions->call);
}

// The samples slow the call, so they give only the shares of a time that was taken without them.
Profile time_profile_of(const Recording& recording, double ns) {
  double samples = 0;
  for (const Stack& stack : recording.stacks) samples += static_cast<double>(stack.samples);
  return {cycles_in(recording.call), recording.stacks, ns / std::max(samples, 1.0)};
}

Row figures_of(const Subject& subject, const Policy& policy, double empty_loop_ns) {
  const Observations& seen = subject.seen;
  if (seen.ending) throw ScenarioEnded(*seen.ending);
  Row row{.key = subject.key,
          .concerns = seen.warnings,
          .toolchain = subject.toolchain,
          .threaded = seen.concurrent};
  if (seen.origin.shared) row.concerns.push_back({Concern::shared_process});

  const std::vector<const CountRun*> runs = full_runs(seen);
  if (const std::optional<Timing> timing = timing_of(subject, policy)) {
    adopt_declarations(row, timing->typical);
    row.time = timing->real;
    // Reading a thread's CPU clock would cost a region more than most entries take.
    if (!subject.scenario.region) row.cpu_ns = timing->cpu_ns;
    if (timing->typical.first_entry) row.first_ns = own_ns(*timing->typical.first_entry);
    if (subject.scenario.has_unit) row.unit = subject.scenario.unit;
    if (!seen.calibration.empty() && !seen.origin.primed && !subject.scenario.manual_time)
      row.first_ns = own_ns(seen.calibration[0]);
    row.method = timing->method;
    row.long_run_ns = timing->long_run_ns;
    row.samples = timing->samples;
    warn_of_time(row, subject, timing->typical, policy, empty_loop_ns);
  } else if (!runs.empty()) {
    // A rate that was measured with the counter loaded would be a wrong one.
    adopt_declarations(row, *runs[0]->counted);
    row.counters.clear();
    row.units.clear();
  }
  if (is_too_short_to_time(subject, policy)) row.concerns.push_back({Concern::too_short_to_time});
  add_tail(row, subject, policy);
  row.counts = counts_of(subject);
  if (row.counts) {
    warn_of_counts(row, *runs[0], policy);
    enforce_budget(row);
  }
  if (seen.instructions) add_instructions(row, seen, policy);
  if (seen.samples && row.time) row.time_profile = time_profile_of(*seen.samples, row.time->value);
  if (!seen.stacks.empty()) row.profile = {cycles_in(seen.stacks.back().call), seen.stacks.back().stacks};
  return row;
}

}  // namespace

double window_of(const Scenario& scenario, const Policy& policy) {
  return scenario.min_seconds > 0 ? scenario.min_seconds : policy.window;
}

Row conclude(const Subject& subject, const Policy& policy, double empty_loop_ns) try {
  return figures_of(subject, policy, empty_loop_ns);
} catch (const ScenarioEnded& ended) {
  return {.key = subject.key,
          .status = ended.ending.cause == Cause::skipped ? Status::skipped : Status::failed,
          .ending = ended.ending,
          .own_error = ended.ending.cause == Cause::error,
          .toolchain = subject.toolchain};
}

std::vector<ComplexityFit> fit_families(const std::vector<const Subject*>& subjects, const Policy& policy) {
  std::map<std::pair<RowKey, std::string>, std::vector<GrowthPoint>> families;
  for (const Subject* subject : subjects) {
    const Scenario& scenario = subject->scenario;
    if (scenario.complexity.empty() || subject->seen.ending) continue;
    const std::optional<Timing> timing = timing_of(*subject, policy);
    if (!timing || timing->typical.complexity_n <= 0) continue;
    const RowKey family{valid_utf8(scenario.family), subject->key.config, subject->key.allocator};
    families[{family, scenario.complexity}].push_back(
        {timing->typical.complexity_n, timing->typical.complexity_term, timing->real.value});
  }
  std::vector<ComplexityFit> fits;
  for (const auto& [family, points] : families) {
    if (std::optional<ComplexityFit> fit = fit_complexity(points, family.second)) {
      fit->key = family.first;
      fits.push_back(std::move(*fit));
    }
  }
  return fits;
}

}  // namespace percycle::harness
