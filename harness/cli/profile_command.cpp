#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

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
        text, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
    return text;
  };
  return safe(unique(safe(
      fmt::format("profile.{}.{}.{}", valid_utf8(key.scenario.substr(0, 120)), key.config, key.allocator))));
}

// Counts of different lengths may differ a little though the code is the same.
bool is_outdated(const Row& stored, const Row& fresh) {
  if (stored.status != fresh.status || stored.message != fresh.message) return true;
  if (!stored.counts || !fresh.counts || stored.counts->totals_vary() || fresh.counts->totals_vary())
    return false;
  const double before = per_cycle(stored.counts->bytes, stored.counts->cycles);
  const double after = per_cycle(fresh.counts->bytes, fresh.counts->cycles);
  return std::abs(after - before) > (stored.counts->cycles == fresh.counts->cycles ? 0 : before / 100);
}

void add_to(Row& stored, const Row& fresh) {
  Row both = fresh.time && !stored.time ? fresh : stored;
  both.counts = stored.counts ? stored.counts : fresh.counts;
  both.instructions = stored.instructions;
  both.profile = fresh.profile ? fresh.profile : stored.profile;
  both.time_profile = fresh.time_profile ? fresh.time_profile : stored.time_profile;
  stored = std::move(both);
}

// No row that the folder held is dropped. One gains the new profile, unless that shows it to be from other
// code.
Results joined(Results earlier, const Results& profiled) {
  if (earlier.rows.empty()) return profiled;
  std::map<RowKey, std::size_t> places;
  for (const Row& row : earlier.rows) places.emplace(row.key, places.size());
  for (const Row& row : profiled.rows) {
    const auto place = places.find(row.key);
    if (place == places.end()) {
      earlier.rows.push_back(row);
    } else if (Row& stored = earlier.rows[place->second]; is_outdated(stored, row)) {
      stored = row;
    } else {
      add_to(stored, row);
    }
  }
  return earlier;
}

}  // namespace

ExitStatus profile_command(const Options& options) {
  if (options.profile_time && options.goals.cycles)
    throw InputError("--cycles sets the length of a count; a time profile samples the long run");
  Measurement measurement(options);
  const Catalog catalog = measurement.catalog(options.selection);
  std::vector<Trial> trials = measurement.trials_of(catalog);
  const auto is_region = [](const Target& target) { return target.scenario.region; };
  if (!options.profile_time && !std::ranges::all_of(catalog.targets, is_region)) require_heaptrack();
  const fs::path folder = options.out.value_or("percycle-profile");
  require_writable_reports(folder);
  const fs::path stored = folder / "results.json";
  Results earlier = fs::exists(stored) ? read_results(stored) : Results{};

  Plan plan = options.plan();
  plan.goals.time = options.profile_time ? Goals::Time::full : Goals::Time::none;
  plan.goals.counts = !options.profile_time;
  plan.goals.tails = false;
  for (Trial& trial : trials) (options.profile_time ? trial.wants_samples : trial.wants_stacks) = true;
  Results results = measurement.run(trials, plan, catalog);

  UniqueNames unique;
  Files files;
  bool has_graph = false;
  std::optional<std::string> last_recording;
  const auto profile_of = options.profile_time ? &Row::time_profile : &Row::profile;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const std::optional<Profile>& profile = results.rows[i].*profile_of;
    if (!profile) continue;
    const std::string stem =
        folder / file_stem(results.rows[i].key, unique).append(options.profile_time ? ".time" : "");
    files[stem + ".folded"] = to_folded_stacks(*profile);
    files[stem + ".svg"] = to_flame_graph(*profile);
    has_graph = has_graph || !profile->stacks.empty();
    if (options.profile_time || trials[i].subject.scenario.region) continue;
    files[stem + ".heaptrack"] = trials[i].subject.seen.stacks.back().heaptrack_file;
    if (!profile->stacks.empty()) last_recording = stem + ".heaptrack";
  }
  std::erase_if(results.rows, [&](const Row& row) { return row.status == Status::ok && !(row.*profile_of); });

  const auto write = [&] {
    files.merge(reports_of(joined(std::move(earlier), results), folder));
    replace_files(files);
  };
  write_then_print(
      write, [&] { return render(results, describe_profiles(results), options.format); }, options.format);
  if (has_graph) tell(fmt::format("The flame graph is in {}.", (folder / "report.html").string()));
  if (last_recording) tell("For heaptrack's own view: heaptrack_print " + *last_recording);
  return status_of(results);
}

}  // namespace percycle::harness
