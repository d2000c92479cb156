// What to run next, given what has been seen so far. Nothing here reads a clock or starts a process.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/compare.hpp"
#include "model/observations.hpp"

namespace percycle::harness {

/// What a command wants to know.
struct Goals {
  enum class Time : std::uint8_t { none, quick, full } time = Time::full;
  std::optional<std::uint64_t> cycles = {};
  bool instructions = false;
  bool has_valgrind = false;
  bool counts = true;
  bool tails = true;
  bool pairs_regions = false;      // each launch runs both programs to their ends, so it must be asked for
  bool times_failed_rows = false;  // whose counts have decided the verdict already
  enum class Purpose : std::uint8_t { table, verdict, baseline } purpose = Purpose::table;
  std::optional<double> max_time = {};  // for one row's paired timing
  std::size_t comparisons = 1;          // rows of the whole suite, in all shards
  std::size_t cpus = 1;
};

/// One row of a run, with what it is compared with.
struct Trial {
  reports::Subject subject;
  std::optional<reports::Subject> old_build = {};
  std::optional<reports::Row> stored = {};
  bool wants_stacks = false;
  bool wants_samples = false;
  bool closed = false;  // it gets no more counts and no more timing
};

/// A later stage begins when no row has an earlier one left, so that rows are timed in rounds.
enum class Stage : std::uint8_t { measuring, confirming, timing, recording };

/// What one worker does.
struct Part {
  reports::Subject* subject;
  std::int64_t iterations = 0;
  int calls = 1;  // in each turn
};

/// One launch: a worker for each part.
struct Step {
  enum class Kind : std::uint8_t {
    calibrate,
    count,
    brief_count,
    instructions,
    stacks,
    slices,
    long_run,
    interleaved,
    tail,
    spot_check,
    samples,
    timed_instructions
  } kind;
  std::vector<Part> parts;
  int host = 0;        // which start of the program the workers come from
  bool alone = false;  // nothing else may run meanwhile
  Stage stage = Stage::measuring;
  int remaining = 1;  // launches that the row is expected to need in this stage, this one included

  double seconds = 0;        // that a calibration must cover; or, if set, that callgrind may take
  std::uint64_t cycles = 0;  // to count or to record
  bool second_call = false;  // of an Iterations(n) function, as its baseline was counted
  bool later = false;        // than the second of the first count
  int turns = 1;
  bool paired = false;
  bool essential = true;  // if not, a failure costs the row only this step's figures

  reports::Instrument instrument() const;
  /// Where a timed step's launches are kept.
  std::vector<reports::Launch> reports::Observations::* launches() const;
};

struct Plan {
  Goals goals;
  Rules rules;

  /// Nothing if the trial is complete; two steps for builds that cannot be alive together. `slot` is the
  /// number of the scheduler's CPU that is free.
  std::vector<Step> next_steps(Trial& trial, std::size_t slot) const;
};

/// Whether it may not share the machine: it needs the other CPUs, or wants what another worker has.
bool needs_solitude(const reports::Subject& subject);

/// How many starts of its program the suite can afford, from `fewest` to `wanted`.
int hosts_for(const reports::Subject& subject, int fewest, int wanted, const Plan& plan);
/// The host of a row's nth launch. The first two hosts always exist, so they come first.
int nth_host(int first, std::size_t n, int hosts);

}  // namespace percycle::harness
