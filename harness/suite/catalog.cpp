#include "suite/catalog.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "model/patterns.hpp"
#include "model/storage.hpp"

namespace percycle::harness {
namespace {

using reports::InputError;

struct Candidate : Program {
  bool named;  // by itself, not through its folder
};

std::vector<Candidate> candidates_of(const Selection& selection) {
  std::vector<std::string> files = selection.files;
  if (files.empty() && selection.programs.empty()) {
    files.push_back(home() / "plugins");
    if (!fs::exists(files[0]))
      throw InputError("this harness has no built-in scenarios: give --plugin or --exec");
  }
  std::vector<Candidate> candidates;
  candidates.reserve(selection.programs.size());
  for (const Program& program : selection.programs) candidates.push_back({program, false});
  std::set<fs::path> seen;
  for (const std::string& name : files) {
    const bool is_folder = fs::is_directory(name);
    const std::vector<fs::path> found = is_folder ? plugins_in(name) : std::vector<fs::path>{name};
    if (found.empty())
      throw InputError(fmt::format(
          "the folder {} holds no plugins (*.so); build them first, or give a CMake project with --project",
          name));
    for (const fs::path& file : found) {
      std::string config = config_of(file);
      if (seen.insert(fs::weakly_canonical(file)).second)
        candidates.push_back({{file, std::move(config)}, !is_folder});
    }
  }
  std::ranges::stable_sort(candidates, {}, [](const Candidate& candidate) {
    return std::pair(std::ranges::find(standard_configs, candidate.config), candidate.config);
  });
  return candidates;
}

// Hand-built files run as they are. Without --config, so do those named one by one.
void keep_configs(std::vector<Candidate>& candidates, const std::vector<std::string>& wanted) {
  std::set<std::string> built;
  for (const Candidate& candidate : candidates) built.insert(candidate.config);
  const bool all_by_hand = built == std::set{std::string(custom_config)};
  const auto refuse = [&](const std::string& config) {
    throw InputError(fmt::format("no plugin was built in the configuration '{}'; --config can be {} or all",
                                 config, fmt::join(built, ", ")));
  };
  for (const std::string& config : wanted) {
    const bool harmless = all_by_hand && std::ranges::count(standard_configs, config) > 0;
    if (config != "all" && !built.contains(config) && !harmless) refuse(config);
  }
  std::erase_if(candidates, [&](const Candidate& candidate) {
    if (candidate.config == custom_config) return false;
    if (wanted.empty()) return !candidate.named && candidate.config != "release" && built.size() > 1;
    return std::ranges::count(wanted, "all") + std::ranges::count(wanted, candidate.config) == 0;
  });
  if (candidates.empty()) refuse("release");
}

struct Listed {
  std::shared_ptr<const Binary> binary;
  std::vector<Allocator> allocators;
  std::vector<reports::Scenario> scenarios;
};

Listed look_into(const Candidate& candidate, const Selection& selection, const std::vector<Allocator>& chosen,
                 const Lister& list) {
  Binary binary = inspect(candidate.file, selection.arguments, candidate.library_path);
  binary.config = candidate.config;
  binary.folder = candidate.folder;
  binary.data = candidate.data;
  std::vector<Allocator> allocators = chosen.empty() ? std::vector{binary.own_allocator} : chosen;
  // A program that links an allocator can be given another, but not glibc's back.
  if (!binary.own_allocator.backend->sonames.empty() && std::ranges::count(selection.allocators, "all") > 0 &&
      allocators.size() > 1)
    allocators.erase(allocators.begin());
  std::vector<reports::Scenario> scenarios = list(binary, allocators.front(), candidate.was_guessed);
  if (scenarios.empty() && !candidate.was_guessed && binary.has_regions) {
    throw InputError(binary.file.string() +
                     " ran to its end and entered no region; if it needs arguments, give them after --");
  }
  if (scenarios.empty() && !candidate.was_guessed) {
    throw InputError(
        binary.file.string() +
        " registers no scenarios: it has no BENCHMARK(), or its --benchmark_filter matches none");
  }
  return {std::make_shared<const Binary>(std::move(binary)), std::move(allocators), std::move(scenarios)};
}

// In a project, a name that several programs use gets the program's name too. A number would change its
// meaning when a program is added.
std::vector<Target> targets_of(const std::vector<Listed>& listings, bool names_programs) {
  std::map<std::string, std::set<fs::path>> users;
  for (const Listed& listed : listings) {
    for (const reports::Scenario& scenario : listed.scenarios)
      users[scenario.name].insert(listed.binary->file.stem());
  }
  std::vector<Target> targets;
  std::map<std::string, reports::UniqueNames> unique_in;
  for (const auto& [binary, allocators, scenarios] : listings) {
    for (const reports::Scenario& scenario : scenarios) {
      const std::string prefix =
          names_programs && users[scenario.name].size() > 1 ? binary->file.stem().string() + ':' : "";
      const std::string name = unique_in[binary->config](reports::valid_utf8(prefix + scenario.name));
      for (const Allocator& allocator : allocators)
        targets.push_back(
            {{name, binary->config, std::string(allocator.backend->name)}, binary, scenario, allocator});
    }
  }
  return targets;
}

/// Scenario names in order of appearance, each group together.
std::vector<std::string> in_groups(const std::vector<Target>& targets) {
  std::map<std::string_view, std::size_t> groups;
  std::set<std::string_view> seen;
  std::vector<std::string> names;
  for (const Target& target : targets) {
    groups.try_emplace(reports::group_of(target.key.scenario), groups.size());
    if (seen.insert(target.key.scenario).second) names.push_back(target.key.scenario);
  }
  std::ranges::stable_sort(names, {},
                           [&](const std::string& name) { return groups[reports::group_of(name)]; });
  return names;
}

// FNV-1a, which unlike std::hash is the same on every machine of a CI matrix.
std::string fingerprint(const std::vector<Target>& targets) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const Target& target : targets) {
    for (const unsigned char byte : target.key.text()) hash = (hash ^ byte) * 0x100000001B3U;
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace

bool Selection::includes(const std::string& scenario) const {
  return reports::matches_any(scenarios, scenario) &&
         (excluded.empty() || !reports::matches_any(excluded, scenario));
}

Catalog make_catalog(const Selection& selection, const Lister& list) {
  const std::vector<Allocator> chosen = allocators_named(selection.allocators);
  std::vector<Candidate> candidates = candidates_of(selection);
  keep_configs(candidates, selection.configs);

  std::vector<Listed> listings;
  listings.reserve(candidates.size());
  for (const Candidate& candidate : candidates)
    listings.push_back(look_into(candidate, selection, chosen, list));
  std::vector<Target> targets = targets_of(listings, !selection.programs.empty());
  if (targets.empty())
    throw InputError(
        "the project's programs register no scenarios: they have no BENCHMARK() and enter no region, or "
        "--benchmark_filter matches none");
  reports::require_matches(selection.scenarios, in_groups(targets));
  std::erase_if(targets, [&](const Target& target) { return !selection.includes(target.key.scenario); });
  if (targets.empty()) throw InputError("--exclude leaves no scenario to measure; narrow it");
  std::erase_if(targets, [&](const Target& target) {
    return !selection.rows.empty() && !selection.rows.contains(target.key);
  });

  std::map<std::string, std::size_t> places;
  for (const std::string& name : in_groups(targets)) places.emplace(name, places.size());
  std::ranges::stable_sort(targets, {}, [&](const Target& target) { return places[target.key.scenario]; });

  // Each shard is a run of neighbours, so that most groups stay on one machine with their baseline.
  Catalog catalog{
      .targets = {}, .of_other_shards = {}, .shard = selection.shard, .revision = selection.revision};
  if (catalog.shard) catalog.shard->suite = fingerprint(targets);
  const reports::Shard shard = selection.shard.value_or(reports::Shard{});
  for (Target& target : targets) {
    if (places[target.key.scenario] * shard.count / places.size() + 1 == shard.index) {
      catalog.targets.push_back(std::move(target));
    } else {
      catalog.of_other_shards.push_back(target.key);
    }
  }
  return catalog;
}

}  // namespace percycle::harness
