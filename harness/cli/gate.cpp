#include "cli/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>
#include <utility>

#include "analysis/timing.hpp"
#include "cli/measurement.hpp"
#include "model/patterns.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

bool names_a_build(const std::string& config) { return config != custom_config && config != imported_config; }

bool is_selected(const RowKey& key, const Selection& selection) {
  const auto wanted = [](const std::vector<std::string>& names, const std::string& name) {
    return names.empty() || std::ranges::count(names, "all") + std::ranges::count(names, name) > 0;
  };
  return selection.includes(key.scenario) &&
         (!names_a_build(key.config) || wanted(selection.configs, key.config)) &&
         (key.allocator.empty() || wanted(selection.allocators, key.allocator));
}

std::vector<Row> selected(std::vector<Row> rows, const Selection& selection) {
  std::erase_if(rows, [&](const Row& row) { return !is_selected(row.key, selection); });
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

/// Rows or subjects.
template <class Item>
void match_keys(std::vector<Item>& baseline, const std::vector<RowKey>& candidates) {
  std::vector<RowKey*> keys(baseline.size());
  std::ranges::transform(baseline, keys.begin(), [](Item& item) { return &item.key; });
  match_baseline_keys(keys, candidates);
}

/// Gives each trial its counterpart. Returns those that have none in any shard.
template <class Item>
std::vector<Item> pair_up(std::vector<Trial>& trials, std::optional<Item> Trial::* counterpart,
                          std::vector<Item> baseline, const Catalog& catalog, const Thresholds& thresholds) {
  match_keys(baseline, keys_of(catalog, thresholds));
  std::map<RowKey, Trial*> by_key;
  for (const RowKey& key : catalog.of_other_shards) by_key[key] = nullptr;
  for (Trial& trial : trials) by_key[trial.subject.key] = &trial;
  std::vector<Item> vanished;
  for (Item& item : baseline) {
    const auto match = by_key.find(item.key);
    if (match == by_key.end())
      vanished.push_back(std::move(item));
    else if (match->second != nullptr)
      match->second->*counterpart = std::move(item);
  }
  return vanished;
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

Plan plan_for(const Catalog& catalog, const Options& options) {
  Plan plan = options.plan();
  plan.goals.purpose = options.gate.accept ? Goals::Purpose::baseline : Goals::Purpose::verdict;
  plan.goals.stacks = options.gate.accept ? Goals::Stacks::none : Goals::Stacks::where_counts_fail;
  plan.goals.comparisons = catalog.targets.size() + catalog.of_other_shards.size();
  return plan;
}

// After Ctrl-C, a row without counts is not finished.
void drop_unfinished(Results& results, std::vector<Trial>& trials) {
  std::set<RowKey> unfinished;
  for (const Row& row : results.rows) {
    if (row.status == Status::ok && !row.counts) unfinished.insert(row.key);
  }
  std::erase_if(results.rows, [&](const Row& row) { return unfinished.contains(row.key); });
  std::erase_if(trials, [&](const Trial& trial) { return unfinished.contains(trial.subject.key); });
}

}  // namespace

Sides select_stored(const Results& baseline, Results candidate, const Options& options) {
  std::vector<std::string> names;
  for (const Results* side : {&baseline, &std::as_const(candidate)}) {
    for (const Row& row : side->rows) names.push_back(row.key.scenario);
  }
  require_matches(options.selection.scenarios, names);
  require_matches(options.plan().rules.thresholds.patterns(), names);
  Results before{.rows = selected(baseline.rows, options.selection)};
  candidate.rows = selected(std::move(candidate.rows), options.selection);
  std::vector<RowKey> keys(candidate.rows.size());
  std::ranges::transform(candidate.rows, keys.begin(), &Row::key);
  match_keys(before.rows, keys);
  return {std::move(before), std::move(candidate)};
}

Sides measure_against_results(const Results& baseline, const Options& options) {
  const std::vector<Row> stored = selected(baseline.rows, options.selection);
  Measurement measurement(options);
  const Catalog catalog = measurement.catalog(covering(stored, options.selection));
  Plan plan = plan_for(catalog, options);
  plan.goals.stored_instructions = find_program("valgrind").has_value();
  if (!options.gate.stored_times &&
      std::ranges::none_of(stored, [](const Row& row) { return row.time && !row.counts; }))
    plan.goals.time = Goals::Time::none;

  std::vector<Trial> trials = measurement.trials_of(catalog);
  Sides sides{{.rows = pair_up(trials, &Trial::stored, stored, catalog, plan.rules.thresholds)},
              measurement.run(trials, plan, catalog.shard)};
  drop_unfinished(sides.after, trials);
  for (const Trial& trial : trials) {
    if (trial.stored) sides.before.rows.push_back(*trial.stored);
  }
  return sides;
}

Sides measure_against_build(const Options& options) {
  Measurement measurement(options);
  const Catalog catalog = measurement.catalog(options.selection);
  Selection whole_baseline{.files = {options.gate.baseline},
                           .arguments = options.selection.arguments,
                           .configs = options.selection.configs,
                           .allocators = options.selection.allocators};
  Catalog old_catalog = measurement.catalog(whole_baseline);
  std::erase_if(old_catalog.targets,
                [&](const Target& target) { return !options.selection.includes(target.key.scenario); });

  const Plan plan = plan_for(catalog, options);
  const Policy& policy = plan.rules.policy;
  std::vector<Trial> trials = measurement.trials_of(catalog);
  const std::vector<Subject> vanished = pair_up(
      trials, &Trial::old_build, measurement.subjects_of(old_catalog), catalog, plan.rules.thresholds);
  Results after = measurement.run(trials, plan, catalog.shard);
  drop_unfinished(after, trials);

  const std::string run = fmt::format("{:08x}", std::random_device()());
  std::vector<const Subject*> old_subjects;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (!trials[i].old_build) continue;
    const Subject& old = *old_subjects.emplace_back(&*trials[i].old_build);
    after.rows[i].pairing = {run, paired_ratios(old.seen, trials[i].subject.seen, policy),
                             plan.goals.comparisons};
  }
  for (const Subject& subject : vanished) old_subjects.push_back(&subject);
  Results before = results_of(old_subjects, policy);
  before.shard = after.shard;
  before.interrupted = after.interrupted;
  for (Row& row : before.rows) row.pairing = Pairing{run};
  return {std::move(before), std::move(after)};
}

Results accepted(const Results& baseline, const Results& candidate, const Options& options) {
  std::map<RowKey, Row> rows;
  for (const Row& row : baseline.rows) {
    if (!is_selected(row.key, options.selection)) rows[row.key] = row;
  }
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
    if (options.gate.stored_times || !row.counts) lean.time = row.time;
    results.rows.push_back(std::move(lean));
  }
  return results;
}

}  // namespace percycle::harness
