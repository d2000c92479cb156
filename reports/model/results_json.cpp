// Our own format. One list of fields for each type serves both reading and writing.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "json_text.hpp"
#include "model/storage.hpp"

namespace percycle::reports {
namespace {

// Version 2 has each frame once, in a table that the stacks refer to. A file without stacks is still written
// as version 1, which older releases read.
constexpr int newest_version = 2;

/// The frames of the file that is being read or written.
struct FrameTable {
  std::vector<Frame> frames;
  std::map<Frame, std::size_t> places;

  std::size_t place_of(const Frame& frame) {
    const auto [place, is_new] = places.try_emplace(frame, frames.size());
    if (is_new) frames.push_back(frame);
    return place->second;
  }
};

// A field given with `required` must be in the file. Others are left out while they are empty.
constexpr bool required = true;

// clang-format off
void fields(Estimate& e, auto& f) {
  f("ns", e.value, required); f("low", e.low); f("high", e.high); f("confidence", e.confidence); f("launches", e.launches);
}
void fields(Move& m, auto& f) {
  f("function", m.function, required); f("old_offset", m.old_offset); f("new_offset", m.new_offset);
  f("old_instructions", m.old_instructions); f("new_instructions", m.new_instructions);
}
void fields(Pairing& p, auto& f) {
  f("run", p.run, required); f("comparisons", p.comparisons); f("different_files", p.different_files);
  f("identical", p.identical); f("cut_short", p.cut_short); f("ratios", p.ratios); f("slice_ratio", p.slice_ratio);
  f("move", p.move);
}
void fields(Range& r, auto& f) { f("low", r.low, required); f("high", r.high, required); }
void fields(Variation& v, auto& f) {
  f("allocations", v.allocations, required); f("bytes", v.bytes, required);
  f("kept_bytes", v.kept_bytes); f("peak_bytes", v.peak_bytes); f("cold_bytes", v.cold_bytes);
}
void fields(Amount& c, auto& f) { f("allocations", c.allocations, required); f("bytes", c.bytes, required); }
void fields(Beginning& b, auto& f) {
  f("cycles", b.cycles, required); f("allocations", b.allocations, required); f("bytes", b.bytes, required);
}
void fields(Counts& c, auto& f) {
  f("cycles", c.cycles, required); f("allocations", c.allocations, required); f("bytes", c.bytes, required);
  f("net_live_bytes", c.net_live_bytes); f("peak_live_bytes", c.peak_live_bytes);
  f("cold", c.cold); f("variation", c.variation); f("others", c.others); f("first_call", c.first_call);
  f("cold_kept_bytes", c.cold_kept_bytes); f("beginnings", c.beginnings); f("incomplete", c.incomplete);
}
void fields(Percentile& p, auto& f) {
  f("percent", p.percent, required); f("ns", p.ns); f("jitter_ns", p.jitter_ns); f("budget_ns", p.budget_ns);
}
void fields(Tail& t, auto& f) {
  f("cycles", t.cycles, required); f("clock_ns", t.clock_ns); f("percentiles", t.percentiles, required);
}
void fields(Instructions& i, auto& f) {
  f("cycles", i.cycles, required); f("executed", i.executed, required);
  f("locked", i.locked, required); f("syscalls", i.syscalls, required); f("level_heap", i.level_heap);
}
void fields(Frame& r, auto& f) {
  f("function", r.function, required); f("file", r.file); f("line", r.line); f("users", r.users);
  f("inlined", r.inlined);
}
void fields(Stack& s, auto& f) {
  f("allocations", s.allocations); f("bytes", s.bytes, s.allocations > 0); f("samples", s.samples);
  f("frames", s.frames, required);
}
void fields(Profile& p, auto& f) {
  f("cycles", p.cycles, required); f("ns_per_sample", p.ns_per_sample); f("stacks", p.stacks, required);
}
void fields(CounterUnit& u, auto& f) {
  f("rate", u.rate); f("inverted", u.inverted); f("binary", u.binary); f("of_cpu", u.of_cpu);
}
void fields(RowKey& k, auto& f) {
  f("scenario", k.scenario, required); f("config", k.config, required); f("allocator", k.allocator, required);
}
void fields(Row& r, auto& f) {
  fields(r.key, f); f("status", r.status, required); f("message", r.message); f("warnings", r.warnings);
  f("own_error", r.own_error); f("unfinished", r.unfinished);
  f("label", r.label); f("counters", r.counters); f("units", r.units); f("unit", r.unit);
  f("baseline", r.baseline); f("threaded", r.threaded);
  f("budget_bytes", r.budget_bytes); f("budget_allocations", r.budget_allocations);
  f("budget_peak_bytes", r.budget_peak_bytes);
  f("threshold_percent", r.threshold_percent); f("counts", r.counts); f("instructions", r.instructions);
  f("time", r.time); f("cpu_ns", r.cpu_ns); f("first_ns", r.first_ns);
  f("method", r.method); f("long_run_ns", r.long_run_ns); f("tail", r.tail);
  f("pairing", r.pairing); f("samples", r.samples); f("profile", r.profile); f("time_profile", r.time_profile);
}
void fields(ComplexityFit& c, auto& f) {
  fields(c.key, f); f("form", c.form, required); f("coefficient_ns", c.coefficient_ns, required);
  f("relative_rms", c.relative_rms);
}
void fields(Revision& r, auto& f) { f("commit", r.commit, required); f("edited", r.edited); }
void fields(Shard& s, auto& f) {
  f("index", s.index, required); f("count", s.count, required); f("suite", s.suite, required);
}
// clang-format on

using Ordered = nlohmann::ordered_json;

template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept List = requires(T value) { value.emplace_back(); };

template <class T>
bool is_empty(const T& value) {
  if constexpr (requires { value.empty(); }) return value.empty();
  if constexpr (Optional<T> || std::is_arithmetic_v<T>) return !value;
  return false;
}

template <class T>
Ordered encode(const T& value, FrameTable& table) {
  Ordered json = List<T> ? Ordered::array() : Ordered::object();
  if constexpr (std::is_same_v<T, double>) {
    json = number_to_json(value);
  } else if constexpr (std::is_same_v<T, Interned>) {
    json = value.str();
  } else if constexpr (std::is_same_v<T, std::vector<Frame>>) {
    for (const Frame& frame : value) json.push_back(table.place_of(frame));
  } else if constexpr (std::is_enum_v<T>) {
    json = name_of(value);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    json = value;
  } else if constexpr (Optional<T>) {
    json = encode(*value, table);
  } else if constexpr (Map<T>) {
    auto& members = json.template get_ref<Ordered::object_t&>();
    for (const auto& [key, element] : value) members.emplace_back(key, encode(element, table));
  } else if constexpr (List<T>) {
    for (const auto& element : value) json.push_back(encode(element, table));
  } else {
    auto write = [&](const char* key, const auto& field, bool always = false) {
      if (always || !is_empty(field)) json[key] = encode(field, table);
    };
    fields(const_cast<T&>(value), write);
  }
  return json;
}

template <class T>
T one_of(const Json& json, std::initializer_list<T> choices) {
  std::vector<std::string_view> names;
  for (const T choice : choices) {
    if (json == names.emplace_back(name_of(choice))) return choice;
  }
  throw InputError(fmt::format("not one of {}", fmt::join(names, ", ")));
}

template <class T>
void decode(const Json& json, T& value, const FrameTable& table);

template <class T>
void decode_field(const Json& parent, const char* key, T& value, const FrameTable& table,
                  bool needed = false) {
  const auto found = parent.find(key);
  if (found == parent.end() && !needed) return;
  if (found == parent.end()) throw InputError(fmt::format("\"{}\" is missing", key));
  try {
    decode(*found, value, table);
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{}: {}", key, error.what()));
  }
}

template <class T>
void decode(const Json& json, T& value, const FrameTable& table) {
  if constexpr (std::is_same_v<T, double>) {
    value = number_from(json);
  } else if constexpr (std::is_same_v<T, Status>) {
    value = one_of(json, {Status::ok, Status::skipped, Status::failed});
  } else if constexpr (std::is_same_v<T, TimeUnit>) {
    value = one_of(json, {TimeUnit::ns, TimeUnit::us, TimeUnit::ms, TimeUnit::s});
  } else if constexpr (std::is_same_v<T, Interned>) {
    value = json.get<std::string>();
  } else if constexpr (std::is_same_v<T, Method>) {
    value = one_of(
        json, {Method::slices, Method::long_runs, Method::fixed_iterations, Method::quick, Method::entries});
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    if (std::is_same_v<T, std::uint64_t> && !json.is_number_unsigned()) throw InputError("not a count");
    if (std::is_same_v<T, std::int64_t> && !json.is_number_integer()) throw InputError("not a whole number");
    json.get_to(value);
  } else if constexpr (Optional<T>) {
    decode(json, value.emplace(), table);
  } else if constexpr (Map<T>) {
    for (const auto& [key, element] : json.get_ref<const Json::object_t&>())
      decode(element, value[key], table);
  } else if constexpr (List<T>) {
    for (const Json& element : json.get_ref<const Json::array_t&>())
      decode(element, value.emplace_back(), table);
  } else {
    if constexpr (std::is_same_v<T, Frame>) {
      if (json.is_number_unsigned() && json.get<std::size_t>() >= table.frames.size())
        throw InputError("there is no frame of that number");
      if (json.is_number_unsigned()) return void(value = table.frames[json.get<std::size_t>()]);
    }
    auto read = [&](const char* key, auto& field, bool needed = false) {
      decode_field(json, key, field, table, needed);
    };
    fields(value, read);
  }
}

void validate(const Row& row) {
  const auto is_time = [](double ns) { return std::isfinite(ns) && ns >= 0; };
  const auto require = [](bool holds, const char* otherwise) {
    if (!holds) throw InputError(otherwise);
  };
  const auto has_cycles = [](const auto& totals) { return !totals || totals->cycles > 0; };
  require(has_cycles(row.counts) && has_cycles(row.instructions) && has_cycles(row.profile) &&
              has_cycles(row.time_profile),
          "cycles is 0");
  require(!row.time || (is_time(row.time->value) && is_time(row.time->low.value_or(0)) &&
                        is_time(row.time->high.value_or(0)) &&
                        row.time->low.has_value() == row.time->high.has_value()),
          "time: not a time with both ends of an interval or none");
  require(is_time(row.cpu_ns.value_or(0)) && is_time(row.long_run_ns.value_or(0)) &&
              is_time(row.first_ns.value_or(0)),
          "not a time");
  require(!row.pairing || std::ranges::all_of(row.pairing->ratios, is_time), "pairing: not a list of ratios");
  require(!row.time_profile || is_time(row.time_profile->ns_per_sample.value_or(-1)),
          "time_profile: ns_per_sample is not a time");
  for (const Percentile& point : row.tail ? row.tail->percentiles : std::vector<Percentile>{}) {
    require(point.percent > 0 && point.percent <= 100 && is_time(point.ns.value_or(0)) &&
                is_time(point.jitter_ns.value_or(0)) && is_time(row.tail->clock_ns),
            "tail: not a list of percentiles");
  }
  for (const auto& launch : row.samples) {
    require(!launch.empty() && std::ranges::all_of(launch, is_time),
            "samples: a launch is not a list of times");
  }
  if (row.counts) {
    const auto ordered = [](Range range) { return range.low <= range.high; };
    require(ordered(row.counts->byte_range()) && ordered(row.counts->allocation_range()) &&
                ordered(row.counts->kept_range()) && ordered(row.counts->peak_range()) &&
                ordered(row.counts->cold_range().value_or(Range{})),
            "variation: low is above high");
    require(!row.counts->cold_kept_bytes || row.counts->cold, "cold_kept_bytes: there is no \"cold\"");
    for (const Beginning& part : row.counts->beginnings) {
      require(part.cycles > 0 && part.cycles <= row.counts->cycles && ordered(part.allocations) &&
                  ordered(part.bytes),
              "beginnings: not a part of the counts");
    }
  }
}

Results from_percycle(const Json& file) {
  if (file.at("version") != 1 && file.at("version") != newest_version) {
    throw InputError(
        fmt::format("it has format version {}, and this harness reads up to version {}; use a newer Percycle",
                    file["version"].dump(), newest_version));
  }
  FrameTable table;
  decode_field(file, "frames", table.frames, FrameTable{});
  Results results;
  std::vector<Facts> toolchains;
  decode_field(file, "machines", results.machines, table);
  decode_field(file, "toolchains", toolchains, table);
  decode_field(file, "fits", results.fits, table);
  decode_field(file, "shard", results.shard, table);
  decode_field(file, "revision", results.revision, table);
  decode_field(file, "interrupted", results.interrupted, table);
  if (results.shard && (results.shard->index < 1 || results.shard->index > results.shard->count)) {
    throw InputError("shard: the index is not between 1 and the count");
  }
  std::set<RowKey> seen;
  for_each_element(file, "rows", [&](const Json& entry) {
    Row& row = results.rows.emplace_back();
    decode(entry, row, table);
    validate(row);
    std::optional<std::uint64_t> toolchain;
    decode_field(entry, "toolchain", toolchain, table);
    if (toolchain && *toolchain >= toolchains.size())
      throw InputError("toolchain: there is none of that number");
    if (toolchain) row.toolchain = toolchains[*toolchain];
    if (!seen.insert(row.key).second) throw InputError(row.key.text() + " stands twice");
  });
  return results;
}

std::string line(const Ordered& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

template <class T>
std::vector<std::string> lines(const std::vector<T>& list, FrameTable& table) {
  std::vector<std::string> texts;
  texts.reserve(list.size());
  for (const T& element : list) texts.push_back(line(encode(element, table)));
  return texts;
}

}  // namespace

std::string to_json(const Results& results) {
  std::vector<Facts> toolchains;
  std::vector<std::string> rows;
  FrameTable table;
  for (const Row& row : results.rows) {
    Ordered json = encode(row, table);
    if (!row.toolchain.empty()) {
      const auto known = std::ranges::find(toolchains, row.toolchain);
      json["toolchain"] = known - toolchains.begin();
      if (known == toolchains.end()) toolchains.push_back(row.toolchain);
    }
    rows.push_back(line(json));
  }

  std::string text = fmt::format("{}{}", start_of_our_files, table.frames.empty() ? 1 : newest_version);
  const auto add_list = [&](const char* key, const std::vector<std::string>& elements) {
    text += fmt::format(",\n  \"{}\": [\n    {}\n  ]", key, fmt::join(elements, ",\n    "));
  };
  if (results.interrupted) text += ",\n  \"interrupted\": true";
  if (results.shard) text += ",\n  \"shard\": " + line(encode(results.shard, table));
  if (results.revision) text += ",\n  \"revision\": " + line(encode(results.revision, table));
  if (!results.machines.empty()) add_list("machines", lines(results.machines, table));
  if (!toolchains.empty()) add_list("toolchains", lines(toolchains, table));
  if (!results.fits.empty()) add_list("fits", lines(results.fits, table));
  if (!table.frames.empty()) add_list("frames", lines(table.frames, table));
  add_list("rows", rows);
  return text + "\n}\n";
}

Results parse_results(std::string text, const std::string& name) {
  try {
    if (text.empty()) throw InputError("the file is empty");
    const Json file = parse_json(std::move(text));
    if (file.contains("format") && file["format"] == "percycle") return from_percycle(file);
    if (file.contains("benchmarks")) return from_google_benchmark(file);
    throw InputError(
        "it holds neither Percycle's results nor Google Benchmark's; give a file from --out or "
        "--benchmark_out");
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    // Without the JSON library's own error codes, and without a whole file quoted as the last token.
    std::string cause = std::string(error.what()).substr(0, 400);
    if (const std::size_t code = cause.find("[json.exception."); code != std::string::npos) {
      cause.erase(code, cause.find("] ", code) + 2 - code);
    }
    throw InputError(fmt::format("{}: {}", name, cause));
  }
}

Results read_results(const std::filesystem::path& file) {
  return parse_results(read_file(file), file.string());
}

}  // namespace percycle::reports
