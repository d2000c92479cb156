#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cli/commands.hpp"
#include "cli/measurement.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "model/storage.hpp"
#include "renderers/render.hpp"
#include "run/tools.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

std::string file_stem(const RowKey& key, UniqueNames& unique) {
  const auto safe = [](std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
    return text;
  };
  return safe(
      unique(safe(fmt::format("profile.{}.{}.{}", key.scenario.substr(0, 120), key.config, key.allocator))));
}

// No row that the folder held is dropped. One that an earlier profile put there is replaced, and any other
// gains the new profile.
Results joined(Results earlier, const Results& profiled) {
  if (earlier.rows.empty()) return profiled;
  std::map<RowKey, std::size_t> places;
  for (const Row& row : earlier.rows) places.emplace(row.key, places.size());
  for (const Row& row : profiled.rows) {
    const auto place = places.find(row.key);
    if (place == places.end()) {
      earlier.rows.push_back(row);
    } else if (Row& same = earlier.rows[place->second]; row.profile) {
      if (!same.time && same.profile && same.status == Status::ok && !same.instructions) same = row;
      same.profile = row.profile;
    }
  }
  return earlier;
}

}  // namespace

ExitStatus profile_command(const Options& options) {
  require_heaptrack();
  Measurement measurement(options);
  std::vector<Trial> trials = measurement.trials_of(measurement.catalog(options.selection));
  const fs::path folder = options.out.value_or("percycle-profile");
  require_writable_reports(folder);
  const fs::path stored = folder / "results.json";
  Results earlier = fs::exists(stored) ? read_results(stored) : Results{};

  Plan plan = options.plan();
  plan.goals.time = Goals::Time::none;
  plan.goals.stacks = Goals::Stacks::all;
  Results results = measurement.run(trials, plan);

  UniqueNames unique;
  std::optional<std::string> last_recording;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Row& row = results.rows[i];
    if (!row.profile) continue;
    const std::string stem = folder / file_stem(row.key, unique);
    replace_file(stem + ".heaptrack", trials[i].subject.seen.stacks.back().heaptrack_file);
    replace_file(stem + ".folded", to_folded_stacks(*row.profile));
    replace_file(stem + ".svg", to_flame_graph(*row.profile));
    if (!row.profile->stacks.empty()) last_recording = stem + ".heaptrack";
  }
  std::erase_if(results.rows, [](const Row& row) { return row.status == Status::ok && !row.profile; });

  write_reports(joined(std::move(earlier), results), folder);
  print(render(results, describe_profiles(results), options.format));
  if (last_recording) {
    tell(fmt::format("The flame graph is in {}. For heaptrack's own view: heaptrack_print {}",
                     (folder / "report.html").string(), *last_recording));
  }
  return status_of(results);
}

}  // namespace percycle::harness
