// Measuring, listing and reporting.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/statistics.hpp"
#include "cli/commands.hpp"
#include "cli/gate.hpp"
#include "cli/measurement.hpp"
#include "cli/output.hpp"
#include "documents/text.hpp"
#include "model/patterns.hpp"
#include "model/storage.hpp"
#include "run/tools.hpp"

namespace percycle::harness {
namespace {

void deliver(const reports::Results& results, const Options& options) {
  const auto write = [&] {
    if (!options.out) return;
    const reports::Files files = reports_of(results, *options.out, options.reference);
    // The folder's own results, shown again, still belong with its verdict and its profiles.
    std::error_code absent;
    const bool is_same_run = std::ranges::any_of(options.results_files, [&](const std::string& file) {
      return fs::equivalent(file, *options.out / "results.json", absent);
    });
    is_same_run ? reports::replace_files(files) : replace_run(*options.out, files);
  };
  const auto text = [&] {
    return render(results, reports::describe(results, options.reference), options.format, options.reference);
  };
  write_then_print(write, text, options.format);
}

template <class Item>
std::vector<std::string> names_in(const std::vector<Item>& items) {
  std::vector<std::string> names(items.size());
  std::ranges::transform(items, names.begin(), [](const Item& item) { return item.key.scenario; });
  return names;
}

void require_reference(const std::string& reference, const std::vector<std::string>& names) {
  const auto is_it = [&](const std::string& name) {
    return name == reference || name.starts_with(reference + '/');
  };
  if (reference.empty() || std::ranges::any_of(names, is_it)) return;
  throw reports::InputError(
      fmt::format("--relative-to={}: no selected row has that name, or that name up to a '/'; 'harness list' "
                  "shows the names",
                  reference));
}

}  // namespace

ExitStatus run_command(const Options& options) {
  if (options.goals.instructions) require_valgrind();
  Measurement measurement(options);
  const Catalog catalog = measurement.catalog(options.selection);
  require_reference(options.reference, names_in(catalog.targets));
  require_writable_reports(options.out);
  std::vector<Trial> trials = measurement.trials_of(catalog);
  reports::Results results = measurement.run(trials, options.plan(), catalog);
  std::erase_if(results.rows, is_blank);
  deliver(results, options);
  return status_of(results);
}

ExitStatus list_command(const Options& options) {
  std::string names;
  const std::string* previous = nullptr;
  const Catalog catalog = Measurement(options).catalog(options.selection);
  for (const Target& target : catalog.targets) {
    if (previous == nullptr || *previous != target.key.scenario)
      names += reports::printable(target.key.scenario) + '\n';
    previous = &target.key.scenario;
  }
  print(names);
  return fine;
}

ExitStatus report_command(const Options& options) {
  reports::Results results = reports::read_and_merge(options.results_files);
  estimate_missing_times(results);
  reports::require_matches(options.selection.scenarios, names_in(results.rows));
  const std::size_t dropped = std::erase_if(
      results.rows, [&](const reports::Row& row) { return !is_selected(row.key, options.selection); });
  if (results.rows.empty())
    throw reports::InputError(
        "the selection leaves no row; widen --scenario, --exclude, --config or --allocator");
  std::error_code absent;
  for (const std::string& file : options.results_files) {
    if (dropped > 0 && options.out && fs::equivalent(file, *options.out / "results.json", absent))
      throw reports::InputError("--out would replace " + file +
                                " with only some of its rows; choose another folder");
  }
  std::erase_if(results.fits,
                [&](const reports::ComplexityFit& fit) { return !is_selected(fit.key, options.selection); });
  require_reference(options.reference, names_in(results.rows));
  require_writable_reports(options.out);
  deliver(results, options);
  return fine;
}

}  // namespace percycle::harness
