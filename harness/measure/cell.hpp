// A target while it is measured.
#pragma once

#include <cstdint>
#include <memory>

#include "reports/results.hpp"
#include "suite/catalog.hpp"
#include "suite/worker.hpp"

namespace percycle::harness {

/// How fast a scenario runs, as calibration found it.
struct Pace {
  std::int64_t iterations = 1;  // of a slice
  double loop_seconds = 0;      // of a slice
  double wall_seconds = 0;      // of a slice with its set-up
  double launch_seconds = 0;
  std::size_t resident_bytes = 0;
  std::int64_t batch = 1;  // iterations that one pass through the loop stands for

  double seconds_per_iteration() const { return loop_seconds / static_cast<double>(iterations); }
};

struct Cell {
  Cell(Target what, Seconds time_limit);

  Target target;
  Seconds timeout;
  reports::Row row;
  Pace pace;
  std::int64_t operations = 1;  // cycles per iteration
  double adopted_ns = 0;        // of the slice whose counters the row shows
  double complexity_n = 0;
  double complexity_term = 0;

  bool ok() const { return row.status == reports::Status::ok; }

  /// A new process with this scenario selected.
  std::unique_ptr<Worker> launch(const Instruments& instruments = {}) const;

  /// Takes over the label, the counters and what scenario.hpp declared.
  void adopt(const probe::Slice& slice);
  std::uint64_t cycles_in(const probe::Slice& slice) const { return slice.iterations * operations; }
  double ns_per_cycle(const probe::Slice& slice) const;
  /// For each thread, so that all together make at least `cycles`. The author's Iterations() overrule.
  std::int64_t iterations_for(std::uint64_t cycles) const;
  /// The largest power of ten, up to `most`, that runs within the time.
  std::uint64_t round_cycles(double seconds, std::uint64_t most) const;

  /// Runs a step unless the scenario has ended. If it ends now, the row says why and shows no figures.
  template <class Step>
  void attempt(Step step) {
    try {
      if (ok()) step();
    } catch (const ScenarioEnded& ending) {
      end(ending);
    }
  }

 private:
  void end(const ScenarioEnded& ending);
};

}  // namespace percycle::harness
