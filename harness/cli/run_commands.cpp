// Measuring, listing and reporting.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "measure/instructions.hpp"
#include "reports/storage.hpp"
#include "reports/text.hpp"
#include "statistics/statistics.hpp"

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
  if (options.passes.instructions) require_valgrind();
  const Catalog catalog = make_catalog(options.selection);
  require_writable_reports(options.out);
  const reports::Results results = measure(catalog, options.selection.timeout, options.passes);
  deliver(results, options);
  return status_of(results);
}

ExitStatus list_command(const Options& options) {
  std::string names;
  const std::string* previous = nullptr;
  const Catalog catalog = make_catalog(options.selection);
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
