// Why a row has no figures, and what a reader should know about those that it has. documents/wording.cpp has
// the English for each.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <utility>

namespace percycle::reports {

/// The comments say what an Ending's `text` and `number` hold.
enum class Cause : std::uint8_t {
  skipped,      // the author's reason
  error,        // SkipWithError's message
  crashed,      // its last words; the signal
  exited,       // its last words; the status
  timeout,      // the seconds allowed
  not_started,  // the system's reason
  not_registered,
  no_loop,
  broken_loop,
  misplaced_pause,
  no_time,
  impossible_declaration,  // its name
  wrong_malloc,            // the library that provides it
  uncountable,             // the allocation function
  tool_failed,             // the tool's name and its words
  crowded,                 // it wanted a file, a port or memory that another worker had
  endless_program,         // the seconds allowed
  region_not_entered,
  region_not_left,
  region_changed_thread,
  impossible_percentile,
  no_each_cycle,           // for a budget of a percentile
  too_few_for_percentile,  // that percentile
  over_percentile_budget,  // that percentile
  over_byte_budget,
  over_allocation_budget,
  over_peak_budget,
};

struct Ending {
  Cause cause = Cause::error;
  std::string text = {};
  double number = 0;
};

/// A scenario failed or skipped itself. That costs its own row only.
struct ScenarioEnded : std::exception {
  explicit ScenarioEnded(Ending how) : ending(std::move(how)) {}
  Ending ending;
};

/// The comments say what a Warning's `number` and `other` hold.
enum class Concern : std::uint8_t {
  empty_loop,
  too_few_iterations,  // the seconds that they take
  pause_overhead,      // its share of the time
  slow_first_cycle,    // its ns; its share of the time
  short_window,        // the seconds that were timed
  waited_for_cpu,      // that share of the time
  launches_disagree,   // the least ns; the most
  shared_process,
  not_steady,  // bytes per cycle of the warm-up; and of each cycle beyond its length
  late_bytes,  // per cycle
  bypassed_counter,
  child_processes,
  no_instructions,  // see `ending`
  other_path,       // the share of its time that callgrind did not see
  no_samples,       // see `ending`
  no_stacks,        // see `ending`
  too_short_to_time,
  overlapping_regions,
  unfinished_entry,
  no_percentiles,
  unchecked_percentile,
};

struct Warning {
  Concern concern;
  double number = 0;
  double other = 0;
  Ending ending = {};
};

}  // namespace percycle::reports
