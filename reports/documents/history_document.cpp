#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "documents/explanation_section.hpp"
#include "documents/shared_notes.hpp"
#include "documents/text.hpp"
#include "documents/verdict_text.hpp"

namespace percycle::reports {
namespace {

using enum Column::Kind;

const std::vector<Column> comparison_columns{
    {"scenario"}, {"measure"}, {"before", number}, {"after", number}, {"change"}};

Table::Line line_of(const Finding& finding, const Comparison& comparison, const NameRow& name) {
  const ComparisonText text = text_of(comparison, finding);
  const std::optional<double> ratio = comparison.ratio();
  const Tone tone = comparison.outcome == Outcome::failed     ? Tone::bad
                    : comparison.outcome == Outcome::improved ? Tone::good
                                                              : Tone::warning;
  const std::string change = ratio                ? percent_change(*ratio)
                             : text.after.empty() ? text.remark
                                                  : "from nothing";
  return {{name(finding.key)},
          {text.measure},
          {text.before},
          {text.after},
          {comparison.outcome == Outcome::undecided && ratio ? change + ", undecided" : change, tone}};
}

std::string heading_of(const Change& change, const History& history) {
  const Commit& last = history.commits[change.to];
  if (change.to - change.from == 1) return fmt::format("{} {}", short_id(last.id), last.subject);
  return fmt::format("{} the {} from {} to {}", change.is_spread ? "Spread over" : "One of",
                     counted(change.to - change.from, "commit"),
                     short_id(history.commits[change.from + 1].id), short_id(last.id));
}

void add_sections(Document& document, const Change& change, const History& history, const NameRow& name) {
  Section section{.heading = heading_of(change, history), .table = {comparison_columns, {{}}}};
  for (const Finding& finding : change.verdict.findings) {
    for (const Comparison& comparison : finding.comparisons)
      section.table.groups[0].push_back(line_of(finding, comparison, name));
  }
  if (change.is_spread) {
    section.notes.push_back({"Neither half of these commits shows the change by itself."});
  } else if (change.to - change.from > 1) {
    section.notes.push_back(
        {"Only the last of them builds and runs these rows, so they cannot be told apart:"});
    for (std::size_t i = change.from + 1; i <= change.to; ++i)
      section.notes.push_back(
          {fmt::format("{} {}", short_id(history.commits[i].id), history.commits[i].subject)});
  }
  if (!change.is_spread && history.commits[change.to].is_merge)
    section.notes.push_back(
        {"This is a merge, so the cause may be in any commit that it brings in. Give their range to look "
         "further."});
  document.sections.push_back(std::move(section));
  for (const Explanation& explanation : change.verdict.explanations)
    document.sections.push_back(section_of(explanation, name));
}

Section ends_of(const History& history, const NameRow& name) {
  Section section{.heading = "From end to end", .table = {comparison_columns, {{}}}};
  std::size_t unchanged = 0;
  for (const Finding& finding : history.ends.findings) {
    unchanged += static_cast<std::size_t>(finding.outcome() == Outcome::unchanged);
    for (const Comparison& comparison : finding.comparisons) {
      if (comparison.outcome > Outcome::unchanged)
        section.table.groups[0].push_back(line_of(finding, comparison, name));
    }
  }
  if (section.table.groups[0].empty()) section.table.groups.clear();
  if (unchanged > 0)
    section.notes.push_back({fmt::format("Unchanged: {}.", counted(unchanged, "row")), Tone::faint});
  for (const auto& [commit, reason] : history.passed_over)
    section.notes.push_back(
        {fmt::format("Passed over {}: {}", short_id(history.commits[commit].id), reason), Tone::warning});
  if (history.interrupted)
    section.notes.push_back({"The run was interrupted, so steps may be missing.", Tone::bad});
  return section;
}

Chart chart_of(const History& history, const std::map<std::size_t, Reading>& readings, std::string title,
               Quantity quantity) {
  Chart chart{.title = std::move(title), .quantity = quantity, .series = {{}}};
  for (const auto& [commit, reading] : readings) {
    const std::optional<double> value = quantity == Quantity::time ? reading.ns : reading.bytes;
    const auto x = static_cast<double>(commit);
    chart.ticks[x] = short_id(history.commits[commit].id);
    if (value) chart.series[0].points[x] = *value;
  }
  return chart;
}

Section charts_of(const History& history, const std::set<RowKey>& changed, const NameRow& name) {
  Section section{
      .heading = "Over the commits",
      .notes = {{"Each point is a commit that was measured. The lines between them are not.", Tone::faint}},
      .detail = true};
  for (const bool changed_ones : {true, false}) {
    for (const auto& [key, readings] : history.readings) {
      if (changed.contains(key) != changed_ones) continue;
      for (const Quantity quantity : {Quantity::time, Quantity::bytes}) {
        Chart chart = chart_of(history, readings, name(key), quantity);
        if (!chart.series[0].points.empty()) section.charts.push_back(std::move(chart));
      }
    }
  }
  return section;
}

}  // namespace

Document describe(const History& history) {
  const NameRow name = row_names_for(history.ends);
  std::set<RowKey> changed;
  for (const Change& change : history.changes) {
    for (const Finding& finding : change.verdict.findings) changed.insert(finding.key);
  }
  const std::string range = fmt::format("the {} after {}", counted(history.commits.size() - 1, "commit"),
                                        short_id(history.commits[0].id));
  Document document{.title = "Percycle history", .summary_first = true};
  document.summary = history.interrupted ? Cell{"INTERRUPTED", Tone::bad}
                     : changed.empty()
                         ? Cell{"No row's time or bytes changed over " + range, Tone::good}
                         : Cell{fmt::format("{} changed in {}, over {}", counted(changed.size(), "row"),
                                            counted(history.changes.size(), "step"), range),
                                Tone::warning};
  for (const Change& change : history.changes) add_sections(document, change, history, name);
  document.sections.push_back(ends_of(history, name));
  document.sections.push_back(charts_of(history, changed, name));
  return document;
}

}  // namespace percycle::reports
