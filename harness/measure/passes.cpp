#include "measure/passes.hpp"

#include "measure/counting.hpp"
#include "measure/instructions.hpp"
#include "measure/progress.hpp"
#include "measure/timing.hpp"
#include "reports/storage.hpp"
#include "statistics/statistics.hpp"

namespace percycle::harness {
namespace {

std::vector<reports::ComplexityFit> fits_of(const std::vector<Cell>& cells) {
  std::map<std::pair<reports::RowKey, std::string>, std::vector<GrowthPoint>> families;
  for (const Cell& cell : cells) {
    const probe::Scenario& scenario = cell.target.scenario;
    if (scenario.complexity.empty() || !cell.row.time || cell.complexity_n <= 0) continue;
    const reports::RowKey family{reports::valid_utf8(scenario.family), cell.row.key.config,
                                 cell.row.key.allocator};
    families[{family, scenario.complexity}].push_back(
        {cell.complexity_n, cell.complexity_term, cell.row.time->value});
  }
  std::vector<reports::ComplexityFit> fits;
  for (const auto& [family, points] : families) {
    if (std::optional<reports::ComplexityFit> fit = fit_complexity(points, family.second)) {
      fit->key = family.first;
      fits.push_back(std::move(*fit));
    }
  }
  return fits;
}

}  // namespace

std::vector<Cell> cells_of(const Catalog& catalog, Seconds timeout) {
  std::vector<Cell> cells;
  cells.reserve(catalog.targets.size());
  for (const Target& target : catalog.targets) cells.emplace_back(target, timeout);
  return cells;
}

void survey(Cell& cell, const Passes& passes, SliceRules slices) {
  cell.attempt([&] {
    calibrate(cell, slices);
    count(cell, passes.cycles.value_or(suitable_cycles(cell, passes.patience)));
    if (passes.instructions) count_instructions(cell, passes.instruction_cycles);
  });
}

reports::Results measure(const Catalog& catalog, Seconds timeout, const Passes& passes) {
  std::vector<Cell> cells = cells_of(catalog, timeout);
  bool interrupted = false;
  try {
    for (Progress progress("counting", cells.size()); Cell & cell : cells) {
      progress.step(cell.row.key.scenario);
      survey(cell, passes);
    }
    time_cells(cells);
  } catch (const Interrupted&) {
    interrupted = true;
    std::erase_if(cells, [](const Cell& cell) { return cell.ok() && !cell.row.counts; });
  }
  reports::Results results = results_of(cells, catalog);
  results.interrupted = interrupted;
  return results;
}

reports::Results results_of(std::vector<Cell>& cells, const Catalog& catalog) {
  reports::Results results{.machines = {machine_facts()}, .shard = catalog.shard};
  for (Cell& cell : cells) {
    conclude_time(cell);
    enforce_budget(cell.row);
    results.rows.push_back(cell.row);
  }
  results.fits = fits_of(cells);
  return results;
}

}  // namespace percycle::harness
