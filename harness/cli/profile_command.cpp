#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "measure/calibration.hpp"
#include "measure/counting.hpp"
#include "measure/progress.hpp"
#include "measure/stacks.hpp"
#include "reports/render.hpp"
#include "reports/storage.hpp"

namespace percycle::harness {
namespace {

std::string file_stem(const reports::RowKey& key, reports::UniqueNames& unique) {
  const auto safe = [](std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
    return text;
  };
  return safe(
      unique(safe(fmt::format("profile.{}.{}.{}", key.scenario.substr(0, 120), key.config, key.allocator))));
}

// A timed run in the same folder is kept, and gains the profiles. Earlier profiles alone are replaced.
reports::Results joined(reports::Results earlier, const reports::Results& profiled) {
  if (std::ranges::none_of(earlier.rows, [](const reports::Row& row) { return row.time.has_value(); }))
    return profiled;
  for (const reports::Row& row : profiled.rows) {
    const auto same = std::ranges::find(earlier.rows, row.key, &reports::Row::key);
    if (same == earlier.rows.end()) {
      earlier.rows.push_back(row);
    } else {
      same->profile = row.profile;
    }
  }
  return earlier;
}

}  // namespace

ExitStatus profile_command(const Options& options) {
  require_heaptrack();
  const Catalog catalog = make_catalog(options.selection);
  const fs::path folder = options.out.value_or("percycle-profile");
  require_writable_reports(folder);

  const fs::path stored = folder / "results.json";
  reports::Results earlier = fs::exists(stored) ? reports::read_results(stored) : reports::Results{};

  std::vector<Cell> cells = cells_of(catalog, options.selection.timeout);
  reports::UniqueNames unique;
  std::optional<fs::path> last_recording;
  for (Progress progress("profiling", cells.size()); Cell & cell : cells) {
    progress.step(cell.row.key.scenario);
    cell.attempt([&] {
      calibrate(cell, untimed_slices);
      cell.row.samples.clear();
      Recording recording =
          record_stacks(cell, options.passes.cycles.value_or(suitable_cycles(cell, options.passes.patience)));
      const std::string stem = folder / file_stem(cell.row.key, unique);
      reports::replace_file(stem + ".heaptrack", recording.heaptrack_file);
      reports::replace_file(stem + ".folded", reports::to_folded_stacks(recording.profile));
      reports::replace_file(stem + ".svg", reports::to_flame_graph(recording.profile));
      if (!recording.profile.stacks.empty()) last_recording = stem + ".heaptrack";
      cell.row.counts = recording.counts;
      cell.row.profile = std::move(recording.profile);
    });
  }

  const reports::Results results = results_of(cells, catalog);
  write_reports(joined(std::move(earlier), results), folder);
  print(render(results, reports::describe_profiles(results), options.format));
  if (last_recording) {
    fmt::print(stderr, "The flame graph is in {}. For heaptrack's own view: heaptrack_print {}\n",
               (folder / "report.html").string(), last_recording->string());
  }
  return status_of(results);
}

}  // namespace percycle::harness
