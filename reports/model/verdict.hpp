// What the gate found, in numbers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/metrics.hpp"
#include "model/results.hpp"

namespace percycle::reports {

/// In rising order of concern.
enum class Outcome : std::uint8_t { not_compared, shown_only, unchanged, added, improved, undecided, failed };

/// Why a comparison came out as it did, where its figures do not say so themselves.
enum class Reason : std::uint8_t {
  figures,
  // Of the scenario's presence.
  scenario_failed,
  vanished,
  not_in_baseline,
  newly_skipped,
  skipped_on_both_sides,
  runs_now,
  nothing_compared,
  // Of a figure.
  baseline_has_none,
  candidate_has_none,
  only_recorded,
  varies,
  other_length,
  other_call,
  other_toolchain,
  depends_on_schedule,
  // Of times.
  no_old_build,
  not_timed,
  other_run,
  loop_removed,
  too_noisy,
  interrupted,
};

struct TimeChange {
  double before_ns = 0;
  double after_ns = 0;
  Estimate ratio = {};
  double threshold = 0;  // a fraction
};

struct Comparison {
  Metric metric;
  Outcome outcome;
  Reason reason = Reason::figures;
  std::optional<Total> before = {};
  std::optional<Total> after = {};
  std::optional<TimeChange> time = {};
};

struct Finding {
  RowKey key;
  std::vector<Comparison> comparisons = {};
  std::optional<Row> row = {};          // the candidate's
  std::optional<Profile> profile = {};  // where a failing row allocates, the likeliest stack first

  Outcome outcome() const;
};

struct Verdict {
  std::vector<Finding> findings = {};
  bool unrelated = false;  // none of the baseline's rows has a counterpart
  bool quick = false;
  bool interrupted = false;
  enum class Acceptance : std::uint8_t { not_asked, refused, written } acceptance = Acceptance::not_asked;
  std::string baseline = {};

  std::size_t count(Outcome outcome) const;
};

}  // namespace percycle::reports
