// From the command line's selection to results, on real processes.
#pragma once

#include <optional>
#include <vector>

#include "cli/options.hpp"
#include "plan/plan.hpp"
#include "project/project.hpp"
#include "run/region_runs.hpp"
#include "run/worker.hpp"
#include "suite/catalog.hpp"

namespace percycle::harness {

class Measurement {
 public:
  explicit Measurement(const Options& options) : options_(options), workplace_(options.timeout) {}

  /// Builds the project first, if there is one.
  Catalog catalog(Selection selection);
  /// One for each target, which this measurement can then launch.
  std::vector<reports::Subject> subjects_of(const Catalog& catalog);
  std::vector<Trial> trials_of(const Catalog& catalog);

  Target& target_of(const reports::Subject& subject) { return targets_[subject.target]; }
  Clock::time_point start() const { return start_; }

  /// Runs the trials, until Ctrl-C or the deadline at most. Gives a row for each.
  reports::Results run(std::vector<Trial>& trials, const Plan& plan, const Catalog& catalog) const;

 private:
  const Options& options_;
  Clock::time_point start_ = Clock::now();
  std::optional<Project> project_;
  Workplace workplace_;
  mutable RegionRuns regions_{workplace_};  // a cache, which the listing begins to fill
  std::vector<Target> targets_;
  std::size_t programs_ = 0;
};

/// Whether the run ended before the row had any figure.
bool is_blank(const reports::Row& row);

/// With its messages in words.
reports::Results results_of(const std::vector<const reports::Subject*>& subjects, const Policy& policy);

}  // namespace percycle::harness
