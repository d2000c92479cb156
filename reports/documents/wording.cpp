#include "documents/wording.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstring>

#include "documents/tail_section.hpp"
#include "documents/text.hpp"
#include "model/storage.hpp"

namespace percycle::reports {
namespace {

std::string over_budget(double spent, const char* unit, double budget) {
  return fmt::format("over budget: {} {} per cycle, where {} is allowed ('harness profile' shows where)",
                     amount(spent), unit, amount(budget));
}

std::string message_of(const Row& row) {
  if (row.ending->cause == Cause::over_byte_budget)
    return over_budget(per_cycle(row.counts->bytes, row.counts->cycles), "B", *row.budget_bytes);
  if (row.ending->cause == Cause::over_allocation_budget) {
    return over_budget(per_cycle(row.counts->allocations, row.counts->cycles), "allocations",
                       *row.budget_allocations);
  }
  if (row.ending->cause == Cause::over_peak_budget) {
    return fmt::format(
        "over budget: a peak of {} B, where {} is allowed ('harness profile' shows what allocates)",
        grouped(row.counts->peak_live_bytes), amount(*row.budget_peak_bytes));
  }
  if (row.ending->cause == Cause::over_percentile_budget) {
    const Percentile point = row.tail->at(row.ending->number);
    return fmt::format("over budget: its {} is {}, where {} is allowed", percentile_name(point.percent),
                       duration(*point.ns), duration(*point.budget_ns));
  }
  return in_words(*row.ending);
}

std::string valgrinds_fault(const Ending& ending) {
  if (ending.cause == Cause::crashed && ending.number == SIGILL)
    return "it has an instruction that valgrind cannot run, such as one of AVX-512; build it without "
           "-march=native";
  const auto says = [&](const char* words) { return ending.text.find(words) != std::string::npos; };
  if (says("debuginfo") || says("dwarf") || says("DWARF"))
    return "valgrind cannot read its debug information, which is probably DWARF 5; build it with -gdwarf-4";
  return "under valgrind it " + in_words(ending);
}

std::string in_words(const Warning& warning) {
  const double number = warning.number;
  switch (warning.concern) {
    case Concern::empty_loop:
      return "no slower than an empty loop: the optimiser has probably removed the work (see "
             "benchmark::DoNotOptimize)";
    case Concern::too_few_iterations:
      return fmt::format(
          "its Iterations() take only {} µs, so much of this time is the clock's own; raise them",
          significant(number * 1e6));
    case Concern::pause_overhead:
      return fmt::format(
          "{} the cost of pausing: PauseTiming and ResumeTiming themselves take about {:.0f}% of this time; "
          "pause less often, with more work in between",
          number >= 0.5 ? "mostly" : "partly", number * 100);
    case Concern::slow_first_cycle:
      return fmt::format("the first cycle of each call takes {}, which is {:.0f}% of this time",
                         duration(number), warning.other * 100);
    case Concern::short_window:
      return fmt::format(
          "timed for only {} s, because the work before or after its loop grows with the loop's length",
          significant(number));
    case Concern::waited_for_cpu:
      return fmt::format(
          "the machine was busy: {:.0f}% of this time was spent waiting for a CPU; measure again when it is "
          "quiet",
          number * 100);
    case Concern::launches_disagree:
      return fmt::format(
          "its launches disagree, from {} to {}, so this time is only a rough one; give it Repetitions(), or "
          "a quieter machine",
          duration(number), duration(warning.other));
    case Concern::shared_process:
      return "ran after other scenarios in one process, as under Google Benchmark alone: its program starts "
             "slowly and holds threads or files, which a fork would lose; select it alone to isolate it";
    case Concern::not_steady:
      return fmt::format(
          "not steady: the shorter warm-up took {} B per cycle and each further cycle added {}, so its "
          "figures depend on a run's length or on what earlier runs left behind",
          significant(number), significant(warning.other));
    case Concern::late_bytes:
      return fmt::format(
          "bytes escaped the count: other threads allocated {} B per cycle after the loop had ended; wait "
          "for the backlog inside the loop",
          significant(number));
    case Concern::bypassed_counter:
      return "bytes may have escaped the count: a library that was loaded with RTLD_DEEPBIND or dlmopen "
             "allocates unseen; load it without that";
    case Concern::child_processes:
      return "a child process works during the loop, and its bytes are not counted; measure its code in a "
             "benchmark of its own";
    case Concern::no_instructions:
      return "instructions were not counted: " + valgrinds_fault(warning.ending);
    case Concern::other_path:
      return fmt::format(
          "instructions were not counted: under valgrind it takes another path, which leaves out {:.0f}% of "
          "its time; valgrind hides AVX-512 and other features from code that asks for them",
          number * 100);
    case Concern::no_samples:
      return "no time profile is shown: it " + in_words(warning.ending);
    case Concern::no_stacks:
      return "no call stack is shown: it " + in_words(warning.ending);
    case Concern::too_short_to_time:
      return "too short to time: reading the clock for its entries, and for the regions inside them, would "
             "take over a tenth of its time; put a region around more work";
    case Concern::overlapping_regions:
      return "its entries overlap other regions, as when a coroutine suspends inside one, so it also owns "
             "whatever its thread did meanwhile; end the region before the co_await";
    case Concern::unfinished_entry:
      return "an entry was still open when the program ended, and is not counted";
    case Concern::no_percentiles:
      return "no percentiles are shown: with UseManualTime or operations, an iteration's length is not a "
             "cycle's";
    case Concern::unchecked_percentile:
      return "the budget of its percentile was not checked, since its cycles were not timed in this run";
  }
  return {};
}

}  // namespace

std::string in_words(const Ending& ending) {
  std::string text = valid_utf8(ending.text);
  const std::string last_words = text.empty() ? "" : ": " + text;
  const auto number = static_cast<int>(ending.number);
  switch (ending.cause) {
    case Cause::skipped:
    case Cause::error:
      return text;
    case Cause::crashed: {
      const char* name = sigabbrev_np(number);
      return fmt::format("crashed with SIG{} ({}){}", name != nullptr ? name : "RT", strsignal(number),
                         last_words);
    }
    case Cause::exited:
      return fmt::format("exited with status {}{}{}", number, number == 0 ? " before it was done" : "",
                         last_words);
    case Cause::timeout:
      return fmt::format("timed out: no answer within {:g} s (see --timeout)", ending.number);
    case Cause::not_started:
      return "could not be started: " + text;
    case Cause::not_registered:
      return "was not registered this time; the program must register the same scenarios in every run";
    case Cause::no_loop:
      return "no benchmark loop was seen; write 'for (auto _ : state)', or call SkipWithError before "
             "returning";
    case Cause::broken_loop:
      return "the benchmark loop did not run exactly once, to its end, on each thread; do not break out of "
             "it or run it twice";
    case Cause::misplaced_pause:
      return "has a misplaced pause, which falsifies its time: each PauseTiming must be inside the loop, and "
             "be followed there by one ResumeTiming";
    case Cause::no_time:
      return "reported no time; with UseManualTime, call SetIterationTime in the loop";
    case Cause::impossible_declaration:
      return "declares an impossible " + text +
             "; give a finite number that is not negative, and at least 1 for operations";
    case Cause::wrong_malloc:
      return "cannot run on this allocator: its malloc comes from " + text +
             "; leave out --allocator, or do not link or preload that";
    case Cause::uncountable:
      return fmt::format(
          "cannot be counted: the program's {} does not take each block from the heap; build it without that "
          "replacement",
          text);
    case Cause::tool_failed:
      return "could not be recorded: " + text;
    case Cause::crowded:
      return "could not run: a process that an earlier scenario left behind still holds a file or a port; "
             "select this row alone";
    case Cause::endless_program:
      return fmt::format(
          "did not end within {:g} s; a program with regions must run to its end (see --timeout)",
          ending.number);
    case Cause::region_not_entered:
      return "was not entered in every run of the program; leave it out with --exclude";
    case Cause::region_not_left:
      return "was still open when the program ended; end the region before calling exit";
    case Cause::region_changed_thread:
      return "ended on another thread than it began on, so its allocations cannot be told from others; end "
             "the region before the co_await";
    case Cause::impossible_percentile:
      return "declares an impossible budget_percentile; give a percentile above 0 and up to 100, and a time "
             "that is not negative";
    case Cause::no_each_cycle:
      return "has a budget for a percentile that cannot be measured; loop over percycle::each_cycle(state), "
             "without UseManualTime or operations";
    case Cause::too_few_for_percentile:
      return fmt::format(
          "has too few cycles to check the budget of its {}; raise --min-time or its Iterations()",
          percentile_name(ending.number));
    case Cause::over_percentile_budget:
    case Cause::over_byte_budget:
    case Cause::over_allocation_budget:
    case Cause::over_peak_budget:
      return "is over its budget";
  }
  return {};
}

void put_into_words(Results& results) {
  for (Row& row : results.rows) {
    if (row.ending) row.message = message_of(row);
    for (const Warning& warning : row.concerns) row.warnings.push_back(in_words(warning));
  }
}

}  // namespace percycle::reports
