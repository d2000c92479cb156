// Measuring, listing and reporting.
#include <fmt/format.h>

#include "analysis/statistics.hpp"
#include "cli/commands.hpp"
#include "cli/measurement.hpp"
#include "cli/output.hpp"
#include "documents/text.hpp"
#include "model/storage.hpp"
#include "run/tools.hpp"

namespace percycle::harness {
namespace {

void deliver(const reports::Results& results, const Options& options) {
  write_then_print([&] { write_reports(results, options.out); },
                   render(results, reports::describe(results), options.format));
}

}  // namespace

ExitStatus run_command(const Options& options) {
  if (options.goals.instructions) require_valgrind();
  Measurement measurement(options);
  const Catalog catalog = measurement.catalog(options.selection);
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
  require_writable_reports(options.out);
  deliver(results, options);
  return fine;
}

}  // namespace percycle::harness
