#include "profile_sections.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "documents/text.hpp"

namespace percycle::reports {
namespace {

struct Site {
  Frame own;            // the innermost of the user's frames
  std::string through;  // what it calls
  auto operator<=>(const Site&) const = default;
};

Site site_of(const Stack& stack) {
  if (stack.frames.empty()) return {{"(unknown)"}, ""};
  const auto own = std::ranges::find_if(stack.frames, &Frame::users);
  if (own == stack.frames.end()) return {stack.frames.front(), ""};
  Site site{*own, own == stack.frames.begin() ? "" : short_name(std::prev(own)->function)};
  // A lambda has no name of its own.
  if (own->function == "operator()")
    site.own.function = "operator() in " + short_name(stack.frames.back().function);
  return site;
}

constexpr std::size_t most_sites = 40;

void ask_for_lines(Section& section, const Profile& profile) {
  const auto has_line = [](const Stack& stack) {
    return !stack.frames.empty() && own_frame(stack)->users && own_frame(stack)->line > 0;
  };
  if (std::ranges::none_of(profile.stacks, has_line))
    section.notes.push_back(
        {"Your code has no debug information: rebuild with -g to see files and lines.", Tone::warning});
}

}  // namespace

std::string place_of(const Frame& frame) {
  return frame.line == 0 ? frame.file.str() : fmt::format("{}:{}", frame.file.str(), frame.line);
}

std::string stack_listing(const Profile& profile, std::size_t most) {
  std::string text;
  for (std::size_t i = 0; i < std::min(most, profile.stacks.size()); ++i) {
    const Stack& stack = profile.stacks[i];
    text += fmt::format("{} B in {} allocation{} per cycle\n", amount(per_cycle(stack.bytes, profile.cycles)),
                        amount(per_cycle(stack.allocations, profile.cycles)),
                        stack.allocations == profile.cycles ? "" : "s");
    const bool has_own = std::ranges::any_of(stack.frames, &Frame::users);
    for (const Frame& frame : stack.frames) {
      if (has_own && !frame.users) continue;
      text += printable(fmt::format("    {}  {}", short_name(frame.function), place_of(frame))) + '\n';
    }
    if (const Site site = site_of(stack); !site.through.empty()) {
      text += fmt::format("    (allocated inside {})\n", printable(site.through));
    }
  }
  if (profile.stacks.size() > most) text += fmt::format("and {} more\n", profile.stacks.size() - most);
  return text;
}

Section profile_section(const RowKey& key, const Profile& profile) {
  Section section{.heading = "Where the bytes come from: " + key.text()};
  if (profile.stacks.empty()) {
    section.notes.push_back(
        {fmt::format("It allocates nothing: no allocations in {}.", counted(profile.cycles, "cycle")),
         Tone::good});
    return section;
  }

  std::map<Site, Stack> by_site;
  Stack total;
  for (const Stack& stack : profile.stacks) {
    for (Stack* sum : {&by_site[site_of(stack)], &total}) {
      sum->allocations += stack.allocations;
      sum->bytes += stack.bytes;
    }
  }
  std::vector<std::pair<Site, Stack>> sites(by_site.begin(), by_site.end());
  std::ranges::stable_sort(sites, std::greater(), [](const auto& site) { return site.second.bytes; });

  using enum Column::Kind;
  section.table = {{{"B/cycle", number}, {"allocs/cycle", number}, {"function"}, {"line"}, {"through"}},
                   {{}}};
  for (const auto& [site, sum] : sites | std::views::take(most_sites)) {
    section.table.groups[0].push_back({{amount(per_cycle(sum.bytes, profile.cycles))},
                                       {amount(per_cycle(sum.allocations, profile.cycles))},
                                       {short_name(site.own.function)},
                                       {place_of(site.own)},
                                       {site.through, Tone::faint}});
  }
  section.table.drop_empty_columns();
  if (sites.size() > most_sites)
    section.notes.push_back({fmt::format(
        "These are the largest of {} call sites; the folded stacks have all.", grouped(sites.size()))});
  ask_for_lines(section, profile);
  section.notes.push_back(
      {fmt::format("Total: {} B in {} over {}, or {} B per cycle.", grouped(total.bytes),
                   counted(total.allocations, "allocation"), counted(profile.cycles, "cycle"),
                   amount(per_cycle(total.bytes, profile.cycles)))});
  section.flame_graph = profile;
  return section;
}

Section time_section(const RowKey& key, const Profile& profile) {
  constexpr std::size_t most_functions = 12;
  constexpr std::size_t most_lines = 3;
  using Costs = std::vector<std::pair<Site, double>>;
  std::map<Interned, std::map<Site, double>> functions;
  double total = 0;
  std::uint64_t samples = 0;
  for (const Stack& stack : profile.stacks) {
    Site site = site_of(stack);
    site.own.inlined = false;
    functions[site.own.function][site] += profile.per_cycle(stack);
    total += profile.per_cycle(stack);
    samples += stack.samples;
  }
  std::vector<std::pair<double, Costs>> ranked;
  for (const auto& [function, sites] : functions) {
    auto& [ns, costs] = ranked.emplace_back(0, Costs(sites.begin(), sites.end()));
    for (const auto& [site, cost] : sites) ns += cost;
    std::ranges::stable_sort(costs, std::greater(), &Costs::value_type::second);
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& function) { return function.first; });

  using enum Column::Kind;
  Section section{.heading = "Where the time goes: " + key.text(),
                  .table = {{{"ns/cycle", number},
                             {"share", number},
                             {"function"},
                             {"of which", number},
                             {"line"},
                             {"through"}},
                            {{}}}};
  for (const auto& [ns, costs] : ranked | std::views::take(most_functions)) {
    for (const auto& [site, cost] : costs | std::views::take(most_lines)) {
      const bool is_first = &site == &costs[0].first;
      section.table.groups[0].push_back({{is_first ? nanoseconds(ns) : ""},
                                         {is_first ? fmt::format("{:.1f}%", 100 * ns / total) : ""},
                                         {is_first ? short_name(site.own.function) : ""},
                                         {nanoseconds(cost)},
                                         {place_of(site.own)},
                                         {site.through, Tone::faint}});
    }
  }
  if (samples == 0)
    return {.heading = section.heading,
            .notes = {{"Its loop is too short to be sampled: raise its Iterations()."}}};
  section.table.drop_empty_columns();
  ask_for_lines(section, profile);
  section.notes.push_back({fmt::format("Total: {} ns per cycle, shared out by {}.", nanoseconds(total),
                                       counted(samples, "sample"))});
  section.flame_graph = profile;
  return section;
}

Document describe_profiles(const Results& results) {
  Document document{"Percycle profile"};
  for (const Row& row : results.rows) {
    Section section = row.time_profile ? time_section(row.key, *row.time_profile)
                      : row.profile    ? profile_section(row.key, *row.profile)
                                       : Section{.heading = row.key.text()};
    for (const std::string& warning : row.warnings) section.notes.push_back({warning, Tone::warning});
    if (row.profile && row.profile->stacks.size() > 1) section.listing = stack_listing(*row.profile, 5);
    if (row.status != Status::ok) {
      section.notes.push_back({fmt::format("{}: {}", name_of(row.status), row.message), Tone::bad});
    }
    document.sections.push_back(std::move(section));
  }
  return document;
}

}  // namespace percycle::reports
