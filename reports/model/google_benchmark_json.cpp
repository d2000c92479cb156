// Reads what --benchmark_format=json and --benchmark_out write, from version 1.5 on.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "json_text.hpp"

namespace percycle::reports {
namespace {

double unit_in_ns(const Json& entry) {
  static const std::map<std::string, double> units{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const std::string unit = entry.at("time_unit");
  const auto found = units.find(unit);
  if (found == units.end()) throw InputError(fmt::format("unknown time_unit \"{}\"", unit));
  return found->second;
}

double time_in_ns(const Json& entry, const char* key) {
  const double ns = number_from(entry.at(key)) * unit_in_ns(entry);
  if (!std::isfinite(ns) || ns < 0) throw InputError(fmt::format("\"{}\" is not a time", key));
  return ns;
}

// Counters stand among the library's own fields.
void read_counters(const Json& entry, Row& row) {
  static const std::set<std::string> own{
      "name",          "run_name",         "run_type",       "family_index",   "per_family_instance_index",
      "repetitions",   "repetition_index", "threads",        "iterations",     "real_time",
      "cpu_time",      "time_unit",        "aggregate_name", "aggregate_unit", "label",
      "error_message", "skip_message"};
  for (const auto& [key, value] : entry.items()) {
    if (!own.contains(key) && (value.is_number() || value == "N" || value == "I" || value == "-I")) {
      row.counters[key] = number_from(value);
    }
  }
  // A MemoryManager's totals are those of a run of this length.
  if (row.counters.contains("allocs_per_iter"))
    row.counters["memory_iterations"] = std::clamp(entry.value("iterations", 16.0), 1.0, 16.0);
  row.label = entry.value("label", "");
}

class Reader {
 public:
  void read(const Json& entry) {
    const std::string name = entry.contains("run_name") ? entry["run_name"] : entry.at("name");
    if (entry.contains("big_o") || entry.contains("rms")) {
      if (entry.value("run_type", "") == "aggregate") return read_fit(name, entry);
    }
    Row& row = row_for(name, entry);
    if (entry.value("error_occurred", false)) {
      row.status = Status::failed;
      row.own_error = true;
      row.message = entry.value("error_message", "");
    } else if (entry.value("skipped", false)) {
      row.status = std::max(row.status, Status::skipped);
      row.message = entry.value("skip_message", "");
    } else if (entry.value("run_type", "iteration") == "iteration") {
      read_counters(entry, row);
      row.samples.push_back({time_in_ns(entry, "real_time")});
    } else if (const std::string kind = entry.value("aggregate_name", "");
               row.samples.empty() && (kind == "median" || (kind == "mean" && !row.time))) {
      read_counters(entry, row);
      row.time = Estimate{time_in_ns(entry, "real_time")};
    }
  }

  Results finish() && {
    for (Row& row : results_.rows) {
      if (row.status != Status::ok) row.samples.clear();
      if (row.status != Status::ok || !row.samples.empty()) row.time.reset();
    }
    return std::move(results_);
  }

 private:
  // Repetitions share a row; two benchmarks of one name do not.
  Row& row_for(const std::string& name, const Json& entry) {
    const std::tuple identity(name, entry.value("family_index", Json()),
                              entry.value("per_family_instance_index", Json()));
    const auto [place, is_new] = places_.try_emplace(identity, results_.rows.size());
    if (is_new) results_.rows.push_back({.key = {unique_(name), std::string(imported_config), ""}});
    return results_.rows[place->second];
  }

  void read_fit(const std::string& name, const Json& entry) {
    if (entry.contains("big_o")) {
      results_.fits.push_back({{name, std::string(imported_config), ""},
                               entry["big_o"],
                               number_from(entry.at("real_coefficient")) * unit_in_ns(entry)});
      if (!std::isfinite(results_.fits.back().coefficient_ns)) results_.fits.pop_back();
    } else if (!results_.fits.empty() && results_.fits.back().key.scenario == name &&
               entry["rms"].is_number()) {
      results_.fits.back().relative_rms = entry["rms"].get<double>();
    }
  }

  Results results_;
  std::map<std::tuple<std::string, Json, Json>, std::size_t> places_;
  UniqueNames unique_;
};

}  // namespace

Results from_google_benchmark(const Json& file) {
  Reader reader;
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
