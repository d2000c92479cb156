#include "gate/gate.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "gate/compare.hpp"
#include "gate/paired_timing.hpp"
#include "gate/suspects.hpp"
#include "measure/counting.hpp"
#include "measure/progress.hpp"
#include "measure/timing.hpp"
#include "suite/patterns.hpp"

namespace percycle::harness {
namespace {

using reports::Change;
using reports::Outcome;
using reports::Results;
using reports::Row;
using reports::RowKey;

bool names_a_build(const std::string& config) {
  return config != custom_config && config != reports::imported_config;
}

std::vector<Row> selected(std::vector<Row> rows, const Selection& selection) {
  const auto wanted = [](const std::vector<std::string>& names, const std::string& name) {
    return names.empty() || std::ranges::count(names, "all") + std::ranges::count(names, name) > 0;
  };
  std::erase_if(rows, [&](const Row& row) {
    return !matches_any(selection.scenarios, row.key.scenario) ||
           (names_a_build(row.key.config) && !wanted(selection.configs, row.key.config)) ||
           (!row.key.allocator.empty() && !wanted(selection.allocators, row.key.allocator));
  });
  return rows;
}

/// Of all shards. A threshold for none of them is a typing error.
std::vector<RowKey> keys_of(const Catalog& catalog, const Thresholds& thresholds) {
  std::vector<RowKey> keys = catalog.of_other_shards;
  for (const Target& target : catalog.targets) keys.push_back(target.key);
  std::vector<std::string> names(keys.size());
  std::ranges::transform(keys, names.begin(), &RowKey::scenario);
  require_matches(thresholds.patterns(), names);
  return keys;
}

void drop_other_shards(std::vector<Row>& baseline, const Catalog& catalog) {
  const std::set<RowKey> elsewhere(catalog.of_other_shards.begin(), catalog.of_other_shards.end());
  std::erase_if(baseline, [&](const Row& row) { return elsewhere.contains(row.key); });
}

bool counts_differ(const Row& before, const Row& after) {
  return before.counts && after.counts &&
         std::ranges::any_of(compare_counts(before, after),
                             [](const Change& change) { return change.outcome > Outcome::unchanged; });
}

// A difference might be a race that the first few runs did not show.
void count_again(Cell& cell) {
  cell.attempt([&] { count(cell, cell.row.counts->cycles, Scrutiny::thorough); });
}

CompareTimes stored_times(const GateSettings& settings) {
  return [&](const Row& before, const Row& after) {
    return compare_stored_times(
        before, after, settings.stored_times ? std::optional(settings.thresholds.of(after)) : std::nullopt);
  };
}

Passes passes_like(const Row* before, Passes passes) {
  // One more allocation in a thousand cycles must fail, also where a cycle is slow.
  passes.patience = Seconds(1.2);
  if (before == nullptr) return passes;
  if (before->counts && !passes.cycles) passes.cycles = before->counts->cycles;
  if (before->instructions) {
    passes.instructions = passes.instructions || find_program("valgrind").has_value();
    passes.instruction_cycles = before->instructions->cycles;
  }
  return passes;
}

// Unless told otherwise, the gate covers what the baseline covers.
Selection covering(const std::vector<Row>& baseline, Selection selection) {
  std::set<std::string> configs;
  std::set<std::string> allocators;
  for (const Row& row : baseline) {
    if (names_a_build(row.key.config)) configs.insert(row.key.config);
    if (!row.key.allocator.empty()) allocators.insert(row.key.allocator);
  }
  if (selection.configs.empty()) selection.configs.assign(configs.begin(), configs.end());
  if (selection.allocators.empty()) selection.allocators.assign(allocators.begin(), allocators.end());
  return selection;
}

}  // namespace

Judgement judge_file(const Results& baseline, Results candidate, const GateSettings& settings) {
  std::vector<std::string> names;
  for (const Results* side : {&baseline, &std::as_const(candidate)}) {
    for (const Row& row : side->rows) names.push_back(row.key.scenario);
  }
  require_matches(settings.selection.scenarios, names);
  require_matches(settings.thresholds.patterns(), names);
  std::vector<Row> before = selected(baseline.rows, settings.selection);
  candidate.rows = selected(std::move(candidate.rows), settings.selection);
  std::vector<RowKey> keys(candidate.rows.size());
  std::ranges::transform(candidate.rows, keys.begin(), &Row::key);
  name_like(before, keys);
  return {compare(before, candidate.rows, stored_times(settings)), std::move(candidate)};
}

Judgement judge_against_results(const Results& baseline, const GateSettings& settings) {
  std::vector<Row> before = selected(baseline.rows, settings.selection);
  const Catalog catalog = make_catalog(covering(before, settings.selection));
  name_like(before, keys_of(catalog, settings.thresholds));
  drop_other_shards(before, catalog);
  std::map<RowKey, const Row*> by_key;
  for (const Row& row : before) by_key[row.key] = &row;

  std::vector<Cell> cells = cells_of(catalog, settings.selection.timeout);
  const bool timed = settings.stored_times ||
                     std::ranges::any_of(before, [](const Row& row) { return row.time && !row.counts; });
  for (Progress progress("counting", cells.size()); Cell & cell : cells) {
    progress.step(cell.row.key.scenario);
    const Row* old = by_key[cell.row.key];
    survey(cell, passes_like(old, settings.passes), timed ? accurate_slices : untimed_slices);
    if (settings.accepting || (old != nullptr && counts_differ(*old, cell.row))) count_again(cell);
    cell.row.samples.clear();
  }
  if (timed) time_cells(cells);

  Judgement judgement{{}, results_of(cells, catalog)};
  judgement.verdict = compare(before, judgement.candidate.rows, stored_times(settings));
  for (std::size_t i = 0; i < cells.size() && !settings.accepting; ++i) {
    name_suspects(judgement.verdict, i, cells[i], by_key[cells[i].row.key], nullptr);
  }
  return judgement;
}

Judgement judge_against_build(const std::string& baseline, const GateSettings& settings) {
  const Catalog catalog = make_catalog(settings.selection);
  Selection whole_baseline = settings.selection;
  whole_baseline.files = {baseline};
  whole_baseline.scenarios.clear();
  whole_baseline.shard.reset();
  std::vector<Cell> old_cells = cells_of(make_catalog(whole_baseline), settings.selection.timeout);
  std::erase_if(old_cells, [&](const Cell& cell) {
    return !matches_any(settings.selection.scenarios, cell.row.key.scenario);
  });

  std::vector<Row> before(old_cells.size());
  std::ranges::transform(old_cells, before.begin(), &Cell::row);
  name_like(before, keys_of(catalog, settings.thresholds));
  std::map<RowKey, Cell*> by_key;
  for (std::size_t i = 0; i < before.size(); ++i)
    by_key[old_cells[i].row.key = before[i].key] = &old_cells[i];

  std::vector<Cell> cells = cells_of(catalog, settings.selection.timeout);
  const std::size_t suite_size = cells.size() + catalog.of_other_shards.size();
  std::map<RowKey, Change> times;
  for (Progress progress("comparing", cells.size()); Cell & cell : cells) {
    progress.step(cell.row.key.scenario);
    Cell* old = by_key[cell.row.key];
    // A rare cost that only the old build has is no regression, so there is no long search for one.
    const SliceRules brief{paired_slices.seconds, paired_slices.cold_cost, paired_slices.seconds};
    if (old != nullptr) survey(*old, passes_like(nullptr, settings.passes), brief);
    survey(cell, passes_like(old != nullptr ? &old->row : nullptr, settings.passes), paired_slices);
    cell.row.samples.clear();
    if (old == nullptr) continue;
    if (counts_differ(old->row, cell.row)) {
      count_again(*old);
      count_again(cell);
    }
    times[cell.row.key] =
        time_side_by_side(*old, cell, {settings.thresholds.of(cell.row), suite_size, settings.max_time});
  }

  std::ranges::transform(old_cells, before.begin(), &Cell::row);
  drop_other_shards(before, catalog);
  Judgement judgement{{}, results_of(cells, catalog)};
  judgement.verdict = compare(before, judgement.candidate.rows,
                              [&](const Row&, const Row& after) { return times[after.key]; });
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Cell* old = by_key[cells[i].row.key];
    name_suspects(judgement.verdict, i, cells[i], old != nullptr ? &old->row : nullptr, old);
  }
  return judgement;
}

Results accepted(const Results& baseline, const Results& candidate, const GateSettings& settings) {
  std::map<RowKey, Row> rows;
  for (const Row& row : baseline.rows) rows[row.key] = row;
  for (const Row& row : selected(baseline.rows, settings.selection)) rows.erase(row.key);
  for (const Row& row : candidate.rows) rows[row.key] = row;

  Results results;
  for (auto& [key, row] : rows) {
    Row lean{.key = key,
             .status = row.status,
             .message = row.message,
             .toolchain = row.toolchain,
             .threaded = row.threaded,
             .counts = row.counts,
             .instructions = row.instructions};
    if (settings.stored_times || !row.counts) lean.time = row.time;
    results.rows.push_back(std::move(lean));
  }
  return results;
}

}  // namespace percycle::harness
