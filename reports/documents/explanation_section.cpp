#include "documents/explanation_section.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "documents/profile_sections.hpp"
#include "documents/shared_notes.hpp"
#include "documents/text.hpp"

namespace percycle::reports {
namespace {

constexpr std::size_t most_shown = 5;

std::string name_of(const Gain& gain) {
  if (gain.line.function == gain.function) return short_name(gain.function);
  return fmt::format("{}, inlined in {}", short_name(gain.line.function), short_name(gain.function));
}

Table table_of(const std::vector<Gain>& gains) {
  using enum Column::Kind;
  Table table{
      {{"ns gained", number}, {"before", number}, {"after", number}, {"function"}, {"its hottest line"}},
      {{}}};
  for (const Gain& gain : gains | std::views::take(most_shown)) {
    table.groups[0].push_back({{"+" + significant(gain.after_ns - gain.before_ns)},
                               {significant(gain.before_ns)},
                               {significant(gain.after_ns)},
                               {name_of(gain)},
                               {place_of(gain.line), Tone::faint}});
  }
  return table;
}

}  // namespace

NameRow row_names_for(const Verdict& verdict) {
  const bool one_build = std::ranges::all_of(verdict.findings, [&](const Finding& finding) {
    return finding.key.config == verdict.findings[0].key.config &&
           finding.key.allocator == verdict.findings[0].key.allocator;
  });
  return [=](const RowKey& key) { return one_build ? key.scenario : key.text(); };
}

Section section_of(const Explanation& explanation, const NameRow& name) {
  const bool of_time = !explanation.gains.empty();
  Section section{
      .heading = (of_time ? "What got slower in " : "What allocates in ") + name(explanation.rows[0]),
      .flame_graph = explanation.profile,
      .compared_with = explanation.old_profile};
  if (of_time) section.table = table_of(explanation.gains);
  if (!of_time) section.listing = stack_listing(explanation.profile, most_shown);
  std::vector<std::string> others;
  for (const RowKey& key : explanation.rows | std::views::drop(1)) others.push_back(name(key));
  if (!others.empty())
    section.notes.push_back({fmt::format("It is the likeliest cause in {}: this one, {}.",
                                         counted(explanation.rows.size(), "row"), first_few(others))});
  return section;
}

std::string listing_of(const Explanation& explanation) {
  if (explanation.gains.empty()) return stack_listing(explanation.profile, most_shown);
  std::string text;
  for (const Gain& gain : explanation.gains | std::views::take(most_shown)) {
    text += printable(fmt::format("+{} ns per cycle in {}  {}", significant(gain.after_ns - gain.before_ns),
                                  name_of(gain), place_of(gain.line))) +
            '\n';
  }
  return text;
}

}  // namespace percycle::reports
