// Measuring, listing and reporting.
#include <fmt/core.h>

#include "analysis/statistics.hpp"
#include "cli/commands.hpp"
#include "cli/measurement.hpp"
#include "cli/output.hpp"
#include "documents/text.hpp"
#include "model/storage.hpp"
#include "run/tools.hpp"

namespace percycle::harness {
namespace {

// Each is tried even if the other fails, so that a full disk or a closed pipe loses no measurement.
void deliver(const reports::Results& results, const Options& options) {
  std::exception_ptr unwritten;
  try {
    write_reports(results, options.out);
  } catch (const std::exception&) {
    unwritten = std::current_exception();
  }
  print(render(results, reports::describe(results), options.format));
  if (unwritten) std::rethrow_exception(unwritten);
}

}  // namespace

ExitStatus run_command(const Options& options) {
  if (options.goals.instructions) require_valgrind();
  Measurement measurement(options);
  const Catalog catalog = measurement.catalog(options.selection);
  require_writable_reports(options.out);
  std::vector<Trial> trials = measurement.trials_of(catalog);
  const reports::Results results = measurement.run(trials, options.plan(), catalog.shard);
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
