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
  error_on_both_sides,
  runs_now,
  identical,
  unfinished,
  nothing_compared,
  // Of a figure.
  baseline_has_none,
  candidate_has_none,
  inherited_load,
  varies,
  other_length,
  same_beginning,
  single_entry,
  other_call,
  other_toolchain,
  depends_on_schedule,
  // Of times.
  no_old_build,
  not_timed,
  too_noisy,
  rare_cost,
  moved,
  moved_though_aligned,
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

  /// After over before, where both have a figure and the first is not 0.
  std::optional<double> ratio() const;
};

struct Finding {
  RowKey key;
  std::vector<Comparison> comparisons = {};
  std::optional<Row> row = {};  // the candidate's

  Outcome outcome() const;
};

/// What one function costs on each side, in ns per cycle, without the user's functions that it calls.
struct Gain {
  std::string function;
  Frame line;  // that gained the most in it, perhaps in a function that was inlined
  double before_ns = 0;
  double after_ns = 0;
};

/// One cause, with the rows that it affects.
struct Explanation {
  std::vector<RowKey> rows;                 // the first is the one that was profiled
  Profile profile;                          // of bytes, the likeliest stack comes first
  std::optional<Profile> old_profile = {};  // these two for time
  std::vector<Gain> gains = {};
};

/// A configuration or an allocator that stands for one of another name.
struct Substitution {
  std::string before;
  std::string after;
};

struct Verdict {
  std::vector<Finding> findings = {};
  std::vector<Explanation> explanations = {};
  std::vector<Substitution> substitutions = {};
  bool other_machine = false;  // and times from both decide
  bool undecided_passes = false;
  bool unrelated = false;  // none of the baseline's rows has a counterpart
  bool quick = false;
  bool interrupted = false;
  enum class Acceptance : std::uint8_t { not_asked, refused, written } acceptance = Acceptance::not_asked;
  std::string baseline = {};
  std::optional<Revision> old_revision = {};
  std::optional<Revision> new_revision = {};

  std::size_t count(Outcome outcome) const;
};

}  // namespace percycle::reports
