#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "profile_sections.hpp"
#include "reports/text.hpp"

namespace percycle::reports {
namespace {

constexpr std::array most_concerning_first{Outcome::failed,      Outcome::undecided, Outcome::improved,
                                           Outcome::added,       Outcome::unchanged, Outcome::shown_only,
                                           Outcome::not_compared};

Tone tone_of(Outcome outcome) {
  return std::array{Tone::faint, Tone::faint, Tone::plain, Tone::plain, Tone::good, Tone::warning, Tone::bad}
      .at(static_cast<std::size_t>(outcome));
}

Cell summary_of(const Verdict& verdict) {
  if (verdict.accepted) return {"ACCEPTED", Tone::good};
  std::vector<std::string> parts;
  for (const Outcome outcome : most_concerning_first) {
    const std::size_t count = verdict.count(outcome);
    if (count > 0)
      parts.push_back(fmt::format("{} {}", count, outcome == Outcome::failed ? "failed" : name_of(outcome)));
  }
  const auto [word, tone] = verdict.count(Outcome::failed) > 0      ? std::pair("FAILED", Tone::bad)
                            : verdict.count(Outcome::undecided) > 0 ? std::pair("UNDECIDED", Tone::warning)
                                                                    : std::pair("PASSED", Tone::good);
  return {fmt::format("{}: {}", word, fmt::join(parts, ", ")), tone};
}

// Times always show: their size is of interest even where they decide nothing.
bool is_news(const Change& change) {
  return change.outcome > Outcome::unchanged || (change.measure == time_measure && !change.after.empty());
}

template <class Filter>
Table table_of(const Verdict& verdict, Filter wanted) {
  using enum Column::Kind;
  Table table{{{"scenario"},
               {"config"},
               {"allocator"},
               {"outcome"},
               {"measure"},
               {"before", number},
               {"after", number},
               {"remark"}}};
  for (const Outcome outcome : most_concerning_first) {
    std::vector<Table::Line> lines;
    for (const Finding& finding : verdict.findings) {
      if (finding.outcome() != outcome) continue;
      for (const Change& change : finding.changes) {
        if (!wanted(change)) continue;
        lines.push_back({{finding.key.scenario},
                         {finding.key.config, Tone::faint},
                         {finding.key.allocator, Tone::faint},
                         {std::string(name_of(change.outcome)), tone_of(change.outcome)},
                         {change.measure},
                         {change.before},
                         {change.after},
                         {change.remark}});
      }
    }
    if (!lines.empty()) table.groups.push_back(std::move(lines));
  }
  return table;
}

// How often each measure was compared, and why else not.
std::vector<Cell> coverage_of(const Verdict& verdict) {
  std::map<std::string, std::size_t> compared;
  std::map<std::string, std::map<std::string, std::size_t>> left_out;
  for (const Finding& finding : verdict.findings) {
    for (const Change& change : finding.changes) {
      if (change.outcome == Outcome::not_compared) {
        ++left_out[change.remark][change.measure];
      } else if (change.outcome == Outcome::shown_only) {
        ++left_out
            ["stored times come from another run, so they are shown but decide nothing (see --stored-times)"]
            [change.measure];
      } else if (change.measure != presence_measure) {
        ++compared[change.measure];
      }
    }
  }
  const auto list = [](const std::map<std::string, std::size_t>& measures) {
    std::vector<std::string> parts;
    parts.reserve(measures.size());
    for (const auto& [measure, rows] : measures)
      parts.push_back(fmt::format("{} ({})", measure, counted(rows, "row")));
    return parts.empty() ? "only whether each scenario still runs" : fmt::to_string(fmt::join(parts, ", "));
  };
  std::vector<Cell> notes{{fmt::format("Compared: {}.", list(compared))}};
  for (const auto& [reason, measures] : left_out) {
    notes.push_back({fmt::format("Not compared: {}: {}.", list(measures), reason), Tone::faint});
  }
  return notes;
}

}  // namespace

Table flat_table(const Verdict& verdict) {
  return table_of(verdict, [](const Change&) { return true; });
}

Document describe(const Verdict& verdict) {
  Section news{.table = table_of(verdict, is_news), .notes = coverage_of(verdict)};
  news.table.drop_empty_columns();
  if (verdict.accepted) news.notes.clear();
  if (verdict.unrelated)
    news.notes.push_back({"No row of the baseline has a counterpart here: is it the right one?"});
  for (const std::string& note : verdict.notes) news.notes.push_back({note});
  Document document{"Percycle gate", summary_of(verdict), {std::move(news)}};
  for (const Finding& finding : verdict.findings) {
    if (!finding.profile || finding.profile->stacks.empty()) continue;
    document.sections.push_back({.heading = "What allocates in " + finding.key.text(),
                                 .listing = stack_listing(*finding.profile, 8),
                                 .flame_graph = finding.profile});
  }
  document.sections.push_back({.heading = "Every comparison", .table = flat_table(verdict), .detail = true});
  return document;
}

}  // namespace percycle::reports
