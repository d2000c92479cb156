#include "profile_sections.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "documents/text.hpp"

namespace percycle::reports {
namespace {

std::string place_of(const Frame& frame) {
  return frame.line == 0 ? frame.file : fmt::format("{}:{}", frame.file, frame.line);
}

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
  if (own->function == "operator()") site.own.function += " in " + short_name(stack.frames.back().function);
  return site;
}

}  // namespace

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
  for (const auto& [site, sum] : sites) {
    section.table.groups[0].push_back({{amount(per_cycle(sum.bytes, profile.cycles))},
                                       {amount(per_cycle(sum.allocations, profile.cycles))},
                                       {short_name(site.own.function)},
                                       {place_of(site.own)},
                                       {site.through, Tone::faint}});
  }
  section.table.drop_empty_columns();
  section.notes.push_back(
      {fmt::format("Total: {} B in {} over {}, or {} B per cycle.", grouped(total.bytes),
                   counted(total.allocations, "allocation"), counted(profile.cycles, "cycle"),
                   amount(per_cycle(total.bytes, profile.cycles)))});
  section.flame_graph = profile;
  return section;
}

Document describe_profiles(const Results& results) {
  Document document{"Percycle profile"};
  for (const Row& row : results.rows) {
    Section section =
        row.profile ? profile_section(row.key, *row.profile) : Section{.heading = row.key.text()};
    if (row.profile && row.profile->stacks.size() > 1) section.listing = stack_listing(*row.profile, 5);
    if (row.status != Status::ok) {
      section.notes.push_back({fmt::format("{}: {}", name_of(row.status), row.message), Tone::bad});
    }
    document.sections.push_back(std::move(section));
  }
  return document;
}

}  // namespace percycle::reports
