// Writes what the tools that were made for Google Benchmark read.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "json_text.hpp"
#include "model/names.hpp"
#include "model/storage.hpp"

namespace percycle::reports {
namespace {

using Ordered = nlohmann::ordered_json;

void add_figures(Ordered& entry, const Row& row) {
  const TimeUnit unit = row.unit.value_or(TimeUnit::ns);
  entry["iterations"] = row.counts ? row.counts->cycles : 1;
  if (row.time) entry["real_time"] = row.time->value / nanoseconds_in(unit);
  if (row.cpu_ns) entry["cpu_time"] = *row.cpu_ns / nanoseconds_in(unit);
  entry["time_unit"] = name_of(unit);
  for (const auto& [name, value] : row.counters) {
    if (std::isfinite(value) && !is_google_benchmarks_field(name)) entry[name] = value;
  }
  if (const std::optional<Counts> counts = row.known_counts()) {
    entry["allocs_per_iter"] = per_cycle(counts->allocations, counts->cycles);
    entry["bytes_per_iter"] = per_cycle(counts->bytes, counts->cycles);
    entry["max_bytes_used"] = counts->peak_live_bytes;
    entry["total_allocated_bytes"] = counts->bytes;
    entry["net_heap_growth"] = counts->net_live_bytes;
    entry["memory_iterations"] = counts->cycles;
  }
  if (!row.label.empty()) entry["label"] = row.label;
}

}  // namespace

std::string to_google_benchmark(const Results& results) {
  const auto varies = [&](std::string RowKey::* part) {
    return std::ranges::any_of(results.rows,
                               [&](const Row& row) { return row.key.*part != results.rows[0].key.*part; });
  };
  const bool name_config = varies(&RowKey::config);
  const bool name_allocator = varies(&RowKey::allocator);
  std::map<std::string_view, std::pair<std::size_t, std::size_t>> families;
  Ordered entries = Ordered::array();
  for (const Row& row : results.rows) {
    // Its readers need a time in every entry, and a dashboard would take 0 for the best result.
    if (!row.time && row.status != Status::failed) continue;
    const std::string name = row.key.scenario + (name_config ? "/config:" + row.key.config : "") +
                             (name_allocator ? "/allocator:" + row.key.allocator : "");
    auto& [family, instances] =
        families.try_emplace(group_of(row.key.scenario), families.size(), 0).first->second;
    Ordered& entry = entries.emplace_back(Ordered{{"name", name},
                                                  {"family_index", family},
                                                  {"per_family_instance_index", instances++},
                                                  {"run_name", name},
                                                  {"run_type", "iteration"},
                                                  {"repetitions", 1},
                                                  {"repetition_index", 0},
                                                  {"threads", threads_in(row.key.scenario)}});
    if (row.status == Status::failed)
      entry.update(
          {{"error_occurred", true}, {"error_message", row.message}, {"real_time", 0}, {"cpu_time", 0}});
    add_figures(entry, row);
  }

  if (entries.empty() && !results.interrupted && !results.rows.empty())
    throw InputError("Google Benchmark's format needs times, and no row has one; choose --format=json");

  Ordered context = results.machines.empty() ? Facts{} : results.machines[0];
  if (context.contains("cpus")) context["num_cpus"] = std::atoi(context["cpus"].get<std::string>().c_str());
  if (results.revision) context["commit"] = results.revision->commit;
  return Ordered{{"context", context}, {"benchmarks", entries}}.dump(2, ' ', false,
                                                                     Json::error_handler_t::replace) +
         '\n';
}

}  // namespace percycle::reports
