#include "cli/gate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <random>
#include <set>
#include <utility>

#include "analysis/explanations.hpp"
#include "analysis/pairing.hpp"
#include "cli/measurement.hpp"
#include "model/patterns.hpp"
#include "process/signals.hpp"
#include "suite/counterparts.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

bool names_a_build(const std::string& config) { return config != custom_config && config != imported_config; }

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
  if (!names.empty()) require_matches(thresholds.patterns(), names);
  return keys;
}

/// Gives each trial its counterpart, a row or a subject. Returns those that have none in any shard.
template <class Item>
std::vector<Item> pair_up(std::vector<Trial>& trials, std::optional<Item> Trial::* counterpart,
                          std::vector<Item> baseline, const Catalog& catalog, const Thresholds& thresholds,
                          Sides& sides) {
  std::vector<RowKey> keys(baseline.size());
  std::ranges::transform(baseline, keys.begin(), &Item::key);
  match_baseline_keys(keys, keys_of(catalog, thresholds));
  std::map<RowKey, Trial*> by_key;
  for (const RowKey& key : catalog.of_other_shards) by_key[key] = nullptr;
  for (Trial& trial : trials) by_key[trial.subject.key] = &trial;
  std::vector<Item> vanished;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto match = by_key.find(keys[i]);
    if (match == by_key.end())
      vanished.push_back(std::move(baseline[i]));
    else if (match->second == nullptr)
      sides.related_elsewhere = true;
    else
      match->second->*counterpart = std::move(baseline[i]);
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
  if (options.gate.total_time && !plan.goals.max_time) plan.goals.max_time = options.gate.total_time->count();
  plan.goals.pairs_regions = plan.goals.max_time || !options.gate.thresholds.empty();
  plan.goals.comparisons = catalog.targets.size() + catalog.of_other_shards.size();
  return plan;
}

void allow_share_of_total_time(double share, Clock::time_point start, const Options& options) {
  if (options.gate.total_time)
    set_deadline(start + std::chrono::duration_cast<Clock::duration>(share * *options.gate.total_time));
}

// One row of each family is profiled for its bytes, and each slower row for its time.
bool choose_rows_to_explain(std::vector<Trial>& trials, const Verdict& verdict, const Policy& policy) {
  std::set<std::string> families;
  bool any = false;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Finding& finding = verdict.findings[i];
    trials[i].wants_stacks = fails_on_bytes(finding) && families.size() < policy.most_profiled &&
                             families.insert(family_of(finding)).second;
    trials[i].wants_samples = trials[i].old_build && is_slower(finding);
    any = any || trials[i].wants_stacks || trials[i].wants_samples;
  }
  return any;
}

using Complete = std::function<void(Sides& sides)>;

/// Measures, judges, and records the rows that failed. `complete` adds the baseline's side to the
/// candidate's.
Sides measure_and_explain(const Measurement& measurement, std::vector<Trial>& trials, const Plan& plan,
                          Sides sides, const Catalog& catalog, const Options& options,
                          const Complete& complete) {
  const Policy& policy = plan.rules.policy;
  std::vector<std::optional<Stage>> stopped_in(trials.size());
  const auto run = [&](double share_of_time) {
    allow_share_of_total_time(share_of_time, measurement.start(), options);
    sides.after = measurement.run(trials, plan, catalog);
    complete(sides);
    for (std::size_t i = 0; i < trials.size(); ++i) {
      const std::vector<Step> left = trials[i].closed ? std::vector<Step>{} : plan.next_steps(trials[i], 0);
      if (!left.empty()) stopped_in[i] = left[0].stage;
      trials[i].closed = true;
      Row& row = sides.after.rows[i];
      row.unfinished = stopped_in[i] && *stopped_in[i] < Stage::timing;
      if (row.pairing) row.pairing->cut_short = stopped_in[i].has_value();
    }
  };
  run(1 - policy.explaining_share);
  if (options.gate.explains && !options.gate.accept && !sides.after.interrupted &&
      choose_rows_to_explain(trials, judge(sides.before, sides.after, plan.rules), policy)) {
    run(1);
  }
  if (!sides.after.interrupted) return sides;

  std::set<std::string> unfinished;
  for (const Row& row : sides.after.rows) {
    if (row.unfinished) unfinished.insert(row.key.scenario);
  }
  for (Results* side : {&sides.before, &sides.after})
    std::erase_if(side->rows, [&](const Row& row) { return unfinished.contains(row.key.scenario); });
  return sides;
}

/// Gives each old binary its own libraries, and tells how it differs from its counterpart.
std::vector<Difference> compare_builds(std::vector<Trial>& trials, Measurement& measurement) {
  std::map<std::pair<const Binary*, const Binary*>, std::pair<std::shared_ptr<const Binary>, Difference>>
      known;
  std::vector<Difference> differences(trials.size());
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (!trials[i].old_build) continue;
    Target& old = measurement.target_of(*trials[i].old_build);
    const Target& now = measurement.target_of(trials[i].subject);
    auto& [binary, difference] = known[{old.binary.get(), now.binary.get()}];
    if (!binary) {
      binary = std::make_shared<const Binary>(with_own_libraries(*old.binary, *now.binary));
      difference = difference_between(*binary, *now.binary);
    }
    old.binary = binary;
    differences[i] = difference;
    trials[i].closed = differences[i].identical =
        difference.identical && old.allocator.backend == now.allocator.backend;
  }
  return differences;
}

}  // namespace

bool is_selected(const RowKey& key, const Selection& selection) {
  const auto wanted = [](const std::vector<std::string>& names, const std::string& name) {
    return names.empty() || std::ranges::count(names, "all") + std::ranges::count(names, name) > 0;
  };
  return selection.includes(key.scenario) &&
         (!names_a_build(key.config) || wanted(selection.configs, key.config)) &&
         (key.allocator.empty() || wanted(selection.allocators, key.allocator));
}

Sides select_stored(const Results& baseline, Results candidate, const Options& options) {
  std::vector<std::string> names;
  for (const Results* side : {&baseline, &std::as_const(candidate)}) {
    for (const Row& row : side->rows) names.push_back(row.key.scenario);
  }
  require_matches(options.selection.scenarios, names);
  require_matches(options.plan().rules.thresholds.patterns(), names);
  candidate.rows = selected(std::move(candidate.rows), options.selection);
  return {{.machines = baseline.machines,
           .rows = selected(baseline.rows, options.selection),
           .revision = baseline.revision},
          std::move(candidate)};
}

Sides measure_against_results(const Results& baseline, const Options& options) {
  const std::vector<Row> stored = selected(baseline.rows, options.selection);
  Measurement measurement(options);
  const Catalog catalog = measurement.catalog(covering(stored, options.selection));
  Plan plan = plan_for(catalog, options);
  if (!plan.rules.stored_times &&
      std::ranges::none_of(stored, [](const Row& row) { return row.time && !row.counts; }))
    plan.goals.time = Goals::Time::none;

  std::vector<Trial> trials = measurement.trials_of(catalog);
  Sides sides{{.machines = baseline.machines, .revision = baseline.revision}, {}};
  sides.before.rows = pair_up(trials, &Trial::stored, stored, catalog, plan.rules.thresholds, sides);
  for (const Trial& trial : trials) {
    if (trial.stored) sides.before.rows.push_back(*trial.stored);
  }
  return measure_and_explain(measurement, trials, plan, sides, catalog, options, [](Sides&) {});
}

Sides measure_against_build(const Options& options) {
  Measurement measurement(options);
  const Catalog catalog = measurement.catalog(options.selection);
  const Selection& selection = options.selection;
  const Selection whole_baseline{
      .files = options.gate.old_commit ? selection.files : std::vector{options.gate.baseline},
      .arguments = selection.arguments,
      .configs = selection.configs,
      .allocators = selection.allocators,
      .commit = options.gate.old_commit,
      .rows = selection.rows};
  Catalog old_catalog = measurement.catalog(whole_baseline);
  std::erase_if(old_catalog.targets,
                [&](const Target& target) { return !options.selection.includes(target.key.scenario); });

  const Plan plan = plan_for(catalog, options);
  const Policy& policy = plan.rules.policy;
  std::vector<Trial> trials = measurement.trials_of(catalog);
  Sides sides;
  const std::vector<Subject> vanished = pair_up(
      trials, &Trial::old_build, measurement.subjects_of(old_catalog), catalog, plan.rules.thresholds, sides);
  const std::vector<Difference> differences = compare_builds(trials, measurement);
  const std::string run = fmt::format("{:08x}", std::random_device()());

  return measure_and_explain(measurement, trials, plan, sides, catalog, options, [&](Sides& measured) {
    std::vector<const Subject*> old_subjects;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (!trials[i].old_build) continue;
      const Subject& old = *old_subjects.emplace_back(&*trials[i].old_build);
      Pairing& pairing =
          measured.after.rows[i].pairing.emplace(pairing_of(old.seen, trials[i].subject.seen, policy));
      pairing.run = run;
      pairing.comparisons = plan.goals.comparisons;
      pairing.different_files = differences[i].files;
      pairing.identical = differences[i].identical;
    }
    for (const Subject& subject : vanished) old_subjects.push_back(&subject);
    measured.before = results_of(old_subjects, policy);
    measured.before.shard = measured.after.shard;
    measured.before.revision = old_catalog.revision;
    measured.before.interrupted = measured.after.interrupted;
    for (Row& row : measured.before.rows) row.pairing = Pairing{run};
  });
}

}  // namespace percycle::harness
