#include <fmt/format.h>

#include <algorithm>

#include "model/storage.hpp"

namespace percycle::reports {
namespace {

struct Part {
  std::string file;
  Results results;
};

void require_whole_set_of_shards(const std::vector<Part>& parts) {
  std::map<std::uint64_t, const Part*> by_index;
  for (const Part& part : parts) {
    const std::optional<Shard>& shard = part.results.shard;
    if (!shard) continue;
    const Part& first = by_index.empty() ? part : *by_index.begin()->second;
    if (shard->count != first.results.shard->count || shard->suite != first.results.shard->suite ||
        part.results.revision != first.results.revision) {
      throw InputError(fmt::format("{} and {} are shards of different runs; give the shards of one run",
                                   first.file, part.file));
    }
    if (const auto [earlier, is_new] = by_index.emplace(shard->index, &part); !is_new) {
      throw InputError(fmt::format("shard {}/{} is repeated: {} and {}; give each shard once", shard->index,
                                   shard->count, earlier->second->file, part.file));
    }
  }
  if (by_index.empty()) return;
  const std::uint64_t count = by_index.begin()->second->results.shard->count;
  std::uint64_t missing = 1;
  while (by_index.contains(missing)) ++missing;
  if (missing <= count) {
    throw InputError(fmt::format("shard {}/{} is missing: only {} of the {} parts were given; give them all",
                                 missing, count, by_index.size(), count));
  }
}

// A profile has no time, and joins the timed row of the same scenario.
bool join_profile(Row& kept, Row& other) {
  const auto is_only_a_profile = [](const Row& row) {
    return (row.profile || row.time_profile) && !row.time;
  };
  if (!is_only_a_profile(other)) std::swap(kept, other);
  if (!is_only_a_profile(other) || (kept.profile && other.profile) ||
      (kept.time_profile && other.time_profile))
    return false;
  if (other.profile) kept.profile = std::move(other.profile);
  if (other.time_profile) kept.time_profile = std::move(other.time_profile);
  return true;
}

// The same times again are a file that was given twice.
bool is_rerun(const std::vector<Row>& earlier, const Row& row) {
  const auto times_of = [](const Row& run) { return pooled({}, {run}).samples; };
  return row.status != Status::ok ||
         std::ranges::none_of(earlier, [&](const Row& run) { return times_of(run) == times_of(row); });
}

Row pool_reruns(const std::vector<Row>& runs) {
  const auto worst = std::ranges::max_element(runs, {}, &Row::status);
  if (worst->status != Status::ok) return *worst;
  Row row = pooled(runs[0].key, runs);
  row.warnings.push_back(fmt::format(
      "this pools the runs of {} files; to compare them instead, use 'harness gate'", runs.size()));
  return row;
}

}  // namespace

Results read_and_merge(const std::vector<std::string>& files) {
  std::vector<Part> parts;
  parts.reserve(files.size());
  for (const std::string& file : files) parts.push_back({file, read_results(file)});
  require_whole_set_of_shards(parts);
  std::ranges::stable_sort(parts, {},
                           [](const Part& part) { return part.results.shard.value_or(Shard{}).index; });

  Results merged{.revision = parts[0].results.revision};
  merged.rows.reserve(parts[0].results.rows.size());
  struct Origin {
    std::size_t row;
    const Part* part;
  };
  std::map<RowKey, Origin> origins;
  std::map<std::size_t, std::vector<Row>> reruns;
  for (Part& part : parts) {
    for (Row& row : part.results.rows) {
      const auto [origin, is_new] = origins.try_emplace(row.key, Origin{merged.rows.size(), &part});
      if (is_new) {
        merged.rows.push_back(std::move(row));
      } else if (const std::size_t place = origin->second.row;
                 row.key.config == imported_config &&
                 is_rerun(reruns.try_emplace(place, 1, merged.rows[place]).first->second, row)) {
        reruns[place].push_back(std::move(row));
      } else if (!join_profile(merged.rows[origin->second.row], row)) {
        throw InputError(
            fmt::format("{} is repeated: it stands in {} and in {}; to compare runs, use 'harness gate'",
                        row.key.text(), origin->second.part->file, part.file));
      }
    }
    for (Facts& machine : part.results.machines) {
      if (std::ranges::count(merged.machines, machine) == 0) merged.machines.push_back(std::move(machine));
    }
    std::ranges::move(part.results.fits, std::back_inserter(merged.fits));
    if (merged.revision != part.results.revision) merged.revision.reset();
    merged.interrupted = merged.interrupted || part.results.interrupted;
  }
  for (const auto& [place, runs] : reruns) merged.rows[place] = pool_reruns(runs);
  // One file's fit says nothing of the pooled times.
  if (!reruns.empty())
    std::erase_if(merged.fits, [](const ComplexityFit& fit) { return fit.key.config == imported_config; });
  if (merged.rows.empty()) throw InputError(fmt::format("{} holds no results; measure again", files.front()));
  return merged;
}

}  // namespace percycle::reports
