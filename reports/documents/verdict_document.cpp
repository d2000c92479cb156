#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "documents/shared_notes.hpp"
#include "documents/text.hpp"
#include "documents/verdict_text.hpp"
#include "documents/wording.hpp"
#include "profile_sections.hpp"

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
  if (verdict.acceptance == Verdict::Acceptance::written) return {"ACCEPTED", Tone::good};
  std::vector<std::string> parts;
  for (const Outcome outcome : most_concerning_first) {
    const std::size_t count = verdict.count(outcome);
    if (count > 0)
      parts.push_back(fmt::format("{} {}", count, outcome == Outcome::failed ? "failed" : name_of(outcome)));
  }
  const auto [word, tone] = verdict.interrupted                     ? std::pair("INTERRUPTED", Tone::bad)
                            : verdict.count(Outcome::failed) > 0    ? std::pair("FAILED", Tone::bad)
                            : verdict.count(Outcome::undecided) > 0 ? std::pair("UNDECIDED", Tone::warning)
                                                                    : std::pair("PASSED", Tone::good);
  return {fmt::format("{}: {}", word, fmt::join(parts, ", ")), tone};
}

// Times always show: their size is of interest even where they decide nothing.
bool is_news(const Comparison& comparison) {
  return comparison.outcome > Outcome::unchanged || comparison.time;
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
      for (const Comparison& comparison : finding.comparisons) {
        if (!wanted(comparison)) continue;
        const ComparisonText text = text_of(comparison, finding);
        lines.push_back({{finding.key.scenario},
                         {finding.key.config, Tone::faint},
                         {finding.key.allocator, Tone::faint},
                         {std::string(name_of(comparison.outcome)), tone_of(comparison.outcome)},
                         {text.measure},
                         {text.before},
                         {text.after},
                         {text.remark}});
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
    for (const Comparison& comparison : finding.comparisons) {
      const ComparisonText text = text_of(comparison, finding);
      if (comparison.outcome == Outcome::not_compared) {
        ++left_out[text.remark][text.measure];
      } else if (comparison.outcome == Outcome::shown_only) {
        ++left_out
            ["stored times come from another run, so they are shown but decide nothing (see --stored-times)"]
            [text.measure];
      } else if (comparison.metric != Metric::presence) {
        ++compared[text.measure];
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

std::vector<Cell> notes_on(const Verdict& verdict) {
  using enum Verdict::Acceptance;
  std::vector<Cell> notes = verdict.acceptance == written ? std::vector<Cell>{} : coverage_of(verdict);
  const auto add_if = [&](bool holds, std::string text) {
    if (holds) notes.push_back({std::move(text)});
  };
  SharedNotes warnings;
  for (const Finding& finding : verdict.findings) {
    if (!finding.row) continue;
    for (const std::string& warning : finding.row->warnings) warnings.add(finding.key.text(), warning);
  }
  warnings.append_to(notes, Tone::warning);
  add_if(verdict.quick, quick_note);
  add_if(verdict.interrupted, "The run was interrupted. Only the rows that were finished are shown.");
  add_if(verdict.unrelated, "No row of the baseline has a counterpart here: is it the right one?");
  add_if(verdict.acceptance == written, fmt::format("Wrote {}.", verdict.baseline));
  add_if(verdict.acceptance == refused, "Nothing was accepted, because a scenario failed or did not finish.");
  return notes;
}

}  // namespace

Table flat_table(const Verdict& verdict) {
  return table_of(verdict, [](const Comparison&) { return true; });
}

Document describe(const Verdict& verdict) {
  Section news{.table = table_of(verdict, is_news), .notes = notes_on(verdict)};
  news.table.drop_empty_columns();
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
