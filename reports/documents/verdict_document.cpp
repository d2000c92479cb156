#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "documents/explanation_section.hpp"
#include "documents/shared_notes.hpp"
#include "documents/text.hpp"
#include "documents/verdict_text.hpp"
#include "documents/wording.hpp"
#include "row_details.hpp"

namespace percycle::reports {
namespace {

constexpr std::array most_concerning_first{Outcome::failed,      Outcome::undecided, Outcome::improved,
                                           Outcome::added,       Outcome::unchanged, Outcome::shown_only,
                                           Outcome::not_compared};

Tone tone_of(Outcome outcome) {
  return std::array{Tone::faint, Tone::faint, Tone::plain, Tone::plain, Tone::good, Tone::warning, Tone::bad}
      .at(static_cast<std::size_t>(outcome));
}

std::string overall_change(const Verdict& verdict) {
  double logarithms = 0;
  double rows = 0;
  for (const Finding& finding : verdict.findings) {
    for (const Comparison& comparison : finding.comparisons) {
      if (!comparison.time) continue;
      logarithms += std::log(comparison.time->ratio.value);
      ++rows;
    }
  }
  return rows > 0 ? fmt::format("; time {} (geometric mean)", percent_change(std::exp(logarithms / rows)))
                  : "";
}

Cell summary_of(const Verdict& verdict) {
  if (verdict.acceptance == Verdict::Acceptance::written) return {"ACCEPTED", Tone::good};
  std::vector<std::string> parts;
  for (const Outcome outcome : most_concerning_first) {
    const std::size_t count = verdict.count(outcome);
    if (count > 0)
      parts.push_back(fmt::format("{} {}", count, outcome == Outcome::failed ? "failed" : name_of(outcome)));
  }
  const bool in_doubt = verdict.count(Outcome::undecided) > 0;
  const auto [word, tone] = verdict.interrupted                  ? std::pair("INTERRUPTED", Tone::bad)
                            : verdict.count(Outcome::failed) > 0 ? std::pair("FAILED", Tone::bad)
                            : in_doubt && !verdict.undecided_passes
                                ? std::pair("UNDECIDED", Tone::warning)
                                : std::pair("PASSED", in_doubt ? Tone::warning : Tone::good);
  if (parts.empty()) parts.emplace_back("no rows");
  return {fmt::format("{}: {}{}", word, fmt::join(parts, ", "), overall_change(verdict)), tone};
}

// One line of a table.
struct Item {
  const Finding* finding;
  const Comparison* comparison;
};

// The most concerning first, and among those the largest.
std::vector<Item> items_of(const Verdict& verdict) {
  std::vector<Item> items;
  for (const Finding& finding : verdict.findings) {
    for (const Comparison& comparison : finding.comparisons) items.push_back({&finding, &comparison});
  }
  std::ranges::stable_sort(items, std::greater(), [](const Item& item) {
    const std::optional<double> ratio = item.comparison->ratio();
    return std::pair(item.comparison->outcome, ratio > 0 ? std::abs(std::log(*ratio)) : HUGE_VAL);
  });
  return items;
}

Table table_of(const std::vector<Item>& items) {
  using enum Column::Kind;
  Table table{{{"scenario"},
               {"config"},
               {"allocator"},
               {"outcome"},
               {"measure"},
               {"before", number},
               {"after", number},
               {"remark"}}};
  // What is the same in every line tells nothing.
  const auto varies = [&](std::string RowKey::* part) {
    return std::ranges::any_of(
        items, [&](const Item& item) { return item.finding->key.*part != items[0].finding->key.*part; });
  };
  const bool name_config = varies(&RowKey::config);
  const bool name_allocator = varies(&RowKey::allocator);
  std::optional<Outcome> previous;
  std::set<const Finding*> opened;
  for (const auto [finding, comparison] : items) {
    if (std::exchange(previous, comparison->outcome) != comparison->outcome) table.groups.emplace_back();
    const ComparisonText text = text_of(*comparison, *finding);
    // One line of a row opens, or a page would hold all of it ten times.
    const bool opens = finding->row && opened.insert(finding).second;
    const std::optional<TimeChange>& time = comparison->time;
    const auto value_of = [&](const std::optional<Total>& total, double TimeChange::* ns) {
      return time    ? (*time).*ns
             : total ? std::optional(per_cycle(total->range.low,
                                               info(comparison->metric).per_cycle ? total->cycles : 1))
                     : std::nullopt;
    };
    table.groups.back().push_back(
        {{.text = finding->key.scenario, .details = opens ? details_of(*finding->row) : nullptr},
         {name_config ? finding->key.config : "", Tone::faint},
         {name_allocator ? finding->key.allocator : "", Tone::faint},
         {std::string(name_of(comparison->outcome)), tone_of(comparison->outcome)},
         {text.measure},
         {.text = text.before, .value = value_of(comparison->before, &TimeChange::before_ns)},
         {.text = text.after, .value = value_of(comparison->after, &TimeChange::after_ns)},
         {.text = text.remark, .value = comparison->ratio()}});
  }
  table.drop_empty_columns();
  return table;
}

// The largest few of each outcome. The other rows that need attention are named.
Section news_of(const std::vector<Item>& items, const NameRow& name) {
  constexpr std::size_t most_of_concern = 10;
  constexpr std::size_t most_others = 5;
  std::set<const Comparison*> chosen;
  std::set<const Finding*> named;
  std::map<Outcome, std::size_t> lines;
  std::map<Outcome, std::vector<std::string>, std::greater<>> others;
  // Each row's largest change comes before any row's second.
  for (const bool first_ones : {true, false}) {
    for (const auto [finding, comparison] : items) {
      const Outcome outcome = comparison->outcome;
      // Times are of interest even where they decide nothing.
      if ((outcome <= Outcome::unchanged && !comparison->time) || chosen.contains(comparison)) continue;
      if (first_ones && !named.insert(finding).second) continue;
      if (lines[outcome]++ < (outcome >= Outcome::undecided ? most_of_concern : most_others)) {
        chosen.insert(comparison);
      } else if (first_ones && outcome > Outcome::unchanged) {
        others[outcome].push_back(name(finding->key));
      }
    }
  }
  std::vector<Item> shown;
  std::ranges::copy_if(items, std::back_inserter(shown),
                       [&](const Item& item) { return chosen.contains(item.comparison); });
  Section section{.table = table_of(shown)};
  for (const auto& [outcome, rows] : others) {
    const std::string names =
        outcome >= Outcome::undecided ? fmt::to_string(fmt::join(rows, ", ")) : first_few(rows);
    section.notes.push_back(
        {fmt::format("Also {}: {}.", outcome == Outcome::failed ? "failed" : name_of(outcome), names),
         tone_of(outcome)});
  }
  return section;
}

std::optional<Cell> files_of(const Verdict& verdict) {
  std::set<std::string> files;
  std::size_t paired = 0;
  std::size_t identical = 0;
  for (const Finding& finding : verdict.findings) {
    if (!finding.row || !finding.row->pairing || finding.row->pairing->comparisons == 0) continue;
    const Pairing& pairing = *finding.row->pairing;
    ++paired;
    identical += static_cast<std::size_t>(pairing.identical);
    files.insert(pairing.different_files.begin(), pairing.different_files.end());
  }
  if (paired == 0) return std::nullopt;
  if (identical == paired) return Cell{"The two builds are identical, so nothing was run."};
  if (files.empty()) return Cell{"The files that the two builds load at their start are identical."};
  return Cell{fmt::format(
      "Files that differ between the two builds: {}.{}", fmt::join(files, ", "),
      identical > 0 ? fmt::format(" Those of {} are identical, and were not run.", counted(identical, "row"))
                    : "")};
}

// How often each measure was compared, and why else not.
std::vector<Cell> coverage_of(const Verdict& verdict) {
  std::map<std::string, std::size_t> compared;
  std::map<std::string, std::map<std::string, std::size_t>> left_out;
  for (const Finding& finding : verdict.findings) {
    for (const Comparison& comparison : finding.comparisons) {
      const ComparisonText text = text_of(comparison, finding);
      const std::string measure(info(comparison.metric).title);
      if (comparison.outcome == Outcome::not_compared) {
        ++left_out[text.remark][measure];
      } else if (comparison.outcome == Outcome::shown_only) {
        ++left_out
            ["stored times come from another run, so they are shown but decide nothing (see --stored-times)"]
            [measure];
      } else if (comparison.metric != Metric::presence) {
        ++compared[measure];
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

std::vector<Cell> notes_on(const Verdict& verdict, const NameRow& name) {
  using enum Verdict::Acceptance;
  std::vector<Cell> notes = verdict.acceptance == written ? std::vector<Cell>{} : coverage_of(verdict);
  const auto add_if = [&](bool holds, std::string text) {
    if (holds) notes.push_back({std::move(text)});
  };
  if (verdict.old_revision && verdict.new_revision) {
    const bool same = verdict.old_revision == verdict.new_revision;
    notes.push_back(
        {fmt::format("The old side is {}, and the new side is {}{}.", verdict.old_revision->text(),
                     verdict.new_revision->text(),
                     same ? ", the same commit; to judge that commit, give --against=HEAD~1" : ""),
         same ? Tone::warning : Tone::plain});
  }
  if (const std::optional<Cell> files = files_of(verdict)) notes.push_back(*files);
  for (const auto& [before, after] : verdict.substitutions) {
    if (!before.empty() && !after.empty())
      notes.push_back(
          {fmt::format("The baseline's '{}' is compared with the candidate's '{}'.", before, after),
           Tone::warning});
  }
  if (verdict.other_machine && !overall_change(verdict).empty())
    notes.push_back(
        {"The two sides were measured on different machines, so their times may differ for that reason "
         "alone.",
         Tone::warning});
  SharedNotes warnings;
  for (const Finding& finding : verdict.findings) {
    if (!finding.row) continue;
    for (const std::string& warning : finding.row->warnings) warnings.add(name(finding.key), warning);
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

Document describe(const Verdict& verdict) {
  const std::vector<Item> items = items_of(verdict);
  const NameRow name = row_names_for(verdict);
  Document document{"Percycle gate", summary_of(verdict), {news_of(items, name)}, true};
  for (const Explanation& explanation : verdict.explanations)
    document.sections.push_back(section_of(explanation, name));
  document.sections.push_back({.notes = notes_on(verdict, name)});
  document.sections.push_back({.heading = "Every comparison", .table = table_of(items), .detail = true});
  return document;
}

}  // namespace percycle::reports
