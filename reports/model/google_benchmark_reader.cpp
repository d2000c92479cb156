// Reads what --benchmark_format=json and --benchmark_out write.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "json_text.hpp"

namespace percycle::reports {
namespace {

TimeUnit unit_of(const Json& entry) {
  const std::string name = entry.value("time_unit", "ns");
  const auto found = std::ranges::find(time_units, name, [](TimeUnit unit) { return name_of(unit); });
  if (found == time_units.end()) throw InputError(fmt::format("unknown time_unit \"{}\"", name));
  return *found;
}

double time_in_ns(const Json& entry, const char* key) {
  const double ns = number_from(entry.at(key)) * nanoseconds_in(unit_of(entry));
  if (!std::isfinite(ns) || ns < 0) throw InputError(fmt::format("\"{}\" is not a time", key));
  return ns;
}

// Counters stand among the library's own fields.
std::map<std::string, double> counters_of(const Json& entry) {
  std::map<std::string, double> counters;
  for (const auto& [key, value] : entry.items()) {
    if (!is_google_benchmarks_field(key) &&
        (value.is_number() || value == "N" || value == "I" || value == "-I"))
      counters[key] = number_from(value);
  }
  // A MemoryManager's totals are those of a run of this length.
  if (counters.contains("allocs_per_iter"))
    counters.try_emplace("memory_iterations", std::clamp(entry.value("iterations", 16.0), 1.0, 16.0));
  return counters;
}

/// One benchmark's entries.
struct Entries {
  Row row;
  std::vector<Row> repetitions = {};
  std::map<std::string, Row> aggregates = {};  // those that are a time of the benchmark
  std::optional<double> deviation = {};
  std::uint64_t aggregated = 0;
};

Row row_of_one(const Json& entry) {
  Row row{.key = {}, .label = entry.value("label", ""), .counters = counters_of(entry)};
  row.samples = {{time_in_ns(entry, "real_time")}};
  if (entry.contains("cpu_time")) row.cpu_ns = time_in_ns(entry, "cpu_time");
  if (unit_of(entry) != TimeUnit::ns) row.unit = unit_of(entry);
  return row;
}

Row row_from(Entries entries) {
  if (entries.row.status != Status::ok) return entries.row;
  if (!entries.repetitions.empty()) return pooled(entries.row.key, entries.repetitions);
  if (entries.aggregates.empty()) {
    entries.row.status = Status::skipped;
    entries.row.message =
        "the file has only its spread, and no time; write it with the mean or the repetitions";
    return entries.row;
  }
  auto chosen = entries.aggregates.begin();
  for (const char* better : {"min", "mean", "median"}) {
    if (entries.aggregates.contains(better)) chosen = entries.aggregates.find(better);
  }
  Row row = chosen->second;
  row.key = entries.row.key;
  row.time = Estimate{row.samples[0][0]};
  row.samples.clear();
  if (chosen->first != "median" && chosen->first != "mean")
    row.warnings.push_back(
        fmt::format("this is the '{}' of its repetitions; the file has no mean or median", chosen->first));
  else if (entries.deviation && entries.aggregated > 1)
    row.spread = {*entries.deviation, entries.aggregated};
  return row;
}

class Reader {
 public:
  explicit Reader(const Json& file) {
    for_each_element(file, "benchmarks", [&](const Json& entry) { names_.insert(entry.value("name", "")); });
    benchmarks_.reserve(names_.size());
  }

  void read(const Json& entry) {
    const auto [name, aggregate] = identify(entry);
    if (aggregate == "BigO" || aggregate == "RMS") return read_fit(name, entry);
    Entries& entries = entries_for(name, entry);
    Row& row = entries.row;
    if (entry.value("error_occurred", false)) {
      row.status = Status::failed;
      row.own_error = true;
      row.message = entry.value("error_message", "");
    } else if (entry.value("skipped", false)) {
      row.status = std::max(row.status, Status::skipped);
      row.message = entry.value("skip_message", "");
    } else if (aggregate.empty()) {
      entries.repetitions.push_back(row_of_one(entry));
    } else if (aggregate == "stddev") {
      if (std::isfinite(number_from(entry.at("real_time"))))
        entries.deviation = time_in_ns(entry, "real_time");
      entries.aggregated = entry.value("repetitions", Json()).is_number_unsigned()
                               ? entry["repetitions"].get<std::uint64_t>()
                               : 0;
    } else if (aggregate != "cv" && entry.value("aggregate_unit", "time") == "time") {
      entries.aggregates[aggregate] = row_of_one(entry);
    }
  }

  Results finish() && {
    results_.rows.reserve(benchmarks_.size());
    for (Entries& entries : benchmarks_) results_.rows.push_back(row_from(std::move(entries)));
    return std::move(results_);
  }

 private:
  // Before 1.5 only its name tells an aggregate, and it never comes without its fellow.
  std::pair<std::string, std::string> identify(const Json& entry) const {
    const std::string name = entry.contains("run_name") ? entry["run_name"] : entry.at("name");
    if (entry.contains("run_name") || entry.value("run_type", "") == "iteration")
      return {name,
              entry.value("run_type", "") == "aggregate" ? entry.value("aggregate_name", "aggregate") : ""};
    static const std::map<std::string, std::string> fellows{
        {"mean", "_stddev"}, {"median", "_stddev"}, {"stddev", "_mean"}, {"BigO", "_RMS"}, {"RMS", "_BigO"}};
    const std::string stem = name.substr(0, name.rfind('_'));
    const auto kind = fellows.find(name.substr(name.rfind('_') + 1));
    if (kind != fellows.end() && names_.contains(stem + kind->second)) return {stem, kind->first};
    return {name, ""};
  }

  // Repetitions share a row; two benchmarks of one name do not.
  Entries& entries_for(const std::string& name, const Json& entry) {
    const std::tuple identity(name, entry.value("family_index", Json()),
                              entry.value("per_family_instance_index", Json()));
    const auto [place, is_new] = places_.try_emplace(identity, benchmarks_.size());
    if (is_new) benchmarks_.push_back({{.key = {unique_(name), std::string(imported_config), ""}}});
    return benchmarks_[place->second];
  }

  void read_fit(const std::string& name, const Json& entry) {
    if (entry.contains("big_o")) {
      results_.fits.push_back({{name, std::string(imported_config), ""},
                               entry["big_o"],
                               number_from(entry.at("real_coefficient")) * nanoseconds_in(unit_of(entry))});
      // The RMS that follows is that of the CPU time.
      const double real = number_from(entry["real_coefficient"]);
      rms_applies_ = std::abs(number_from(entry.value("cpu_coefficient", Json(real))) - real) <= real / 20;
      if (!std::isfinite(results_.fits.back().coefficient_ns)) results_.fits.pop_back();
    } else if (rms_applies_ && !results_.fits.empty() && results_.fits.back().key.scenario == name &&
               entry.value("rms", Json()).is_number()) {
      results_.fits.back().relative_rms = entry["rms"].get<double>();
    }
  }

  Results results_;
  bool rms_applies_ = false;
  std::set<std::string> names_;
  std::vector<Entries> benchmarks_;
  std::map<std::tuple<std::string, Json, Json>, std::size_t> places_;
  UniqueNames unique_;
};

}  // namespace

bool is_google_benchmarks_field(const std::string& name) {
  static const std::set<std::string> own{
      "name",           "run_name",         "run_type",       "family_index",   "per_family_instance_index",
      "repetitions",    "repetition_index", "threads",        "iterations",     "real_time",
      "cpu_time",       "time_unit",        "aggregate_name", "aggregate_unit", "label",
      "error_occurred", "error_message",    "skipped",        "skip_message"};
  return own.contains(name);
}

Results from_google_benchmark(const Json& file) {
  Reader reader(file);
  for_each_element(file, "benchmarks", [&](const Json& entry) { reader.read(entry); });
  Results results = std::move(reader).finish();

  Facts machine;
  const Json context = file.value("context", Json::object());
  for (const auto& [key, value] : context.items()) {
    if (value.is_primitive()) machine[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  if (!machine.empty()) results.machines.push_back(std::move(machine));
  return results;
}

}  // namespace percycle::reports
