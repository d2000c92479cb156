// What the gate found.
#pragma once

#include <string>
#include <vector>

#include "reports/results.hpp"

namespace percycle::reports {

/// In rising order of concern.
enum class Outcome : std::uint8_t { not_compared, shown_only, unchanged, added, improved, undecided, failed };
std::string_view name_of(Outcome outcome);

inline constexpr const char* time_measure = "ns/cycle";
/// Whether the scenario exists and runs.
inline constexpr const char* presence_measure = "scenario";

struct Change {
  std::string measure;
  Outcome outcome;
  std::string remark = {};
  std::string before = {};
  std::string after = {};
};

struct Finding {
  RowKey key;
  std::vector<Change> changes = {};
  std::optional<Profile> profile = {};  // where a failing row allocates

  Outcome outcome() const;
};

struct Verdict {
  std::vector<Finding> findings = {};
  std::vector<std::string> notes = {};
  bool unrelated = false;  // none of the baseline's rows has a counterpart
  bool accepted = false;   // the candidate is the baseline from now on

  std::size_t count(Outcome outcome) const;
};

}  // namespace percycle::reports
