// The results of a run. Whatever was not measured is an empty optional, never 0.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "model/causes.hpp"
#include "model/interned.hpp"
#include "model/scenario.hpp"

namespace percycle::reports {

/// Bad usage or input. Its text names the cause.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Facts = std::map<std::string, std::string>;

/// Nanoseconds per cycle, or a ratio of them.
struct Estimate {
  double value = 0;
  std::optional<double> low = {};
  std::optional<double> high = {};
  std::optional<double> confidence = {};  // of the interval, as a fraction
  std::uint64_t launches = 0;             // independent processes behind it
};

/// Of repetitions that a file has summed up.
struct Spread {
  double deviation_ns = 0;
  std::uint64_t repetitions = 0;
};

inline constexpr std::array time_units{TimeUnit::ns, TimeUnit::us, TimeUnit::ms, TimeUnit::s};
std::string_view name_of(TimeUnit unit);
double nanoseconds_in(TimeUnit unit);

double median(std::vector<double> values);

/// Which calls a row's time comes from.
enum class Method : std::uint8_t { slices, long_runs, fixed_iterations, quick, entries };
std::string_view name_of(Method method);

/// A hot function that lies differently in two builds, and what callgrind counted over the timed cycles.
struct Move {
  std::string function;
  std::uint64_t old_offset = 0;  // within a cache line
  std::uint64_t new_offset = 0;
  double old_instructions = 0;  // per cycle
  double new_instructions = 0;

  bool is_aligned() const { return old_offset == new_offset; }
};

/// How a row was timed beside its counterpart in another build. Both sides have the same `run`, and only the
/// new one has the rest.
struct Pairing {
  std::string run;
  std::uint64_t comparisons = 0;  // in the whole suite
  std::vector<std::string> different_files = {};
  bool identical = false;
  bool cut_short = false;                  // its timing was not over when the run ended
  std::vector<double> ratios = {};         // new over old, one for each launch
  std::optional<double> slice_ratio = {};  // where the ratios are those of long runs
  std::optional<Move> move = {};
};

/// The extremes of totals that differed between identical runs.
struct Variation {
  Range allocations;
  Range bytes;
  std::optional<Range> kept_bytes = {};
  std::optional<Range> peak_bytes = {};
  std::optional<Range> cold_bytes = {};
};

struct Amount {
  std::uint64_t allocations = 0;
  std::uint64_t bytes = 0;
};

/// Totals over `cycles`.
struct Counts {
  std::uint64_t cycles = 0;
  std::uint64_t allocations = 0;
  std::uint64_t bytes = 0;
  std::int64_t net_live_bytes = 0;
  std::int64_t peak_live_bytes = 0;
  std::optional<Amount> cold = {};
  std::optional<Variation> variation = {};
  std::optional<Amount> others = {};  // of the totals, the most that threads without a loop requested
  bool first_call = false;  // of an Iterations(n) function; where a stored row lacks this, it is the second
  std::optional<std::int64_t> cold_kept_bytes = {};  // set if the totals include `cold`, as a region's do
  std::vector<Beginning> beginnings = {};
  bool incomplete = false;  // some allocations are known to have escaped the count

  Range allocation_range() const {
    return variation ? variation->allocations : Range{allocations, allocations};
  }
  Range byte_range() const { return variation ? variation->bytes : Range{bytes, bytes}; }
  bool of_region() const { return cold_kept_bytes.has_value(); }
  /// More than 1 where a region's first entry recurs.
  std::uint64_t cold_cycles() const { return beginnings.empty() ? 1 : beginnings[0].cycles; }
  bool totals_vary() const { return byte_range().width() > 0 || allocation_range().width() > 0; }
  Range kept_range() const { return range_of(&Variation::kept_bytes, net_live_bytes); }
  Range peak_range() const { return range_of(&Variation::peak_bytes, peak_live_bytes); }
  std::optional<Range> cold_range() const {
    if (!cold) return std::nullopt;
    return range_of(&Variation::cold_bytes, static_cast<std::int64_t>(cold->bytes));
  }

 private:
  Range range_of(std::optional<Range> Variation::* range, std::int64_t typical) const {
    const auto held = static_cast<std::uint64_t>(std::max<std::int64_t>(typical, 0));
    return variation && (*variation).*range ? *((*variation).*range) : Range{held, held};
  }
};

/// Totals over `cycles`.
struct Instructions {
  std::uint64_t cycles = 0;
  std::uint64_t executed = 0;
  std::uint64_t locked = 0;
  std::uint64_t syscalls = 0;
  bool level_heap = false;  // where a stored row lacks this, malloc took whichever paths the heap led it to
};

struct Percentile {
  double percent = 0;             // 100 for the maximum
  std::optional<double> ns = {};  // none if too few cycles lie beyond it
  std::optional<double> jitter_ns = {};
  std::optional<double> budget_ns = {};

  bool over_budget() const { return ns && budget_ns && *ns > *budget_ns; }
};

/// The times of single cycles, each with one reading of the clock in it.
struct Tail {
  std::uint64_t cycles = 0;
  double clock_ns = 0;
  std::vector<Percentile> percentiles = {};  // in rising order

  Percentile at(double percent) const {
    const auto found = std::ranges::find(percentiles, percent, &Percentile::percent);
    return found != percentiles.end() ? *found : Percentile{percent};
  }
  bool over_budget() const { return std::ranges::any_of(percentiles, &Percentile::over_budget); }
};

struct Frame {
  Interned function;
  Interned file = {};
  std::uint64_t line = 0;
  bool users = false;    // the scenario's own code, not a system library or header
  bool inlined = false;  // into the next

  std::strong_ordering operator<=>(const Frame&) const = default;
};

struct Stack {
  std::vector<Frame> frames;  // the innermost first
  std::uint64_t allocations = 0;
  std::uint64_t bytes = 0;
  std::uint64_t samples = 0;
};

/// The innermost of the user's frames, or else the innermost. The stack must have one.
inline std::vector<Frame>::const_iterator own_frame(const Stack& stack) {
  const auto own = std::ranges::find_if(stack.frames, &Frame::users);
  return own != stack.frames.end() ? own : stack.frames.begin();
}

struct Profile {
  std::uint64_t cycles = 0;
  std::vector<Stack> stacks = {};            // the heaviest first
  std::optional<double> ns_per_sample = {};  // per cycle; only a time profile has it

  /// Bytes or nanoseconds.
  double per_cycle(const Stack& stack) const {
    return ns_per_sample ? static_cast<double>(stack.samples) * *ns_per_sample
                         : static_cast<double>(stack.bytes) / static_cast<double>(cycles);
  }
};

enum class Status : std::uint8_t { ok, skipped, failed };
std::string_view name_of(Status status);

/// The configuration of rows that were read from Google Benchmark's own files.
inline constexpr std::string_view imported_config = "imported";

struct RowKey {
  std::string scenario;
  std::string config;
  std::string allocator;

  auto operator<=>(const RowKey&) const = default;
  std::string text() const;
};

struct Row {
  RowKey key;
  Status status = Status::ok;
  std::optional<Ending> ending = {};  // why it is not ok
  bool own_error = false;             // it failed by calling SkipWithError
  bool unfinished = false;            // the run ended before its counts were certain
  std::vector<Warning> concerns = {};
  // The same two in English, as files store them. See put_into_words.
  std::string message = {};
  std::vector<std::string> warnings = {};
  Facts toolchain = {};  // compiler, flags and libraries

  std::string label = {};
  std::map<std::string, double> counters = {};
  std::map<std::string, CounterUnit> units = {};
  std::optional<TimeUnit> unit = {};  // if its author chose one
  bool baseline = false;
  bool threaded = false;
  std::optional<double> budget_bytes = {};
  std::optional<double> budget_allocations = {};
  std::optional<double> budget_peak_bytes = {};
  std::optional<double> threshold_percent = {};

  std::optional<Estimate> time = {};  // real, or manual if the author says so
  std::optional<double> cpu_ns = {};
  std::optional<double> first_ns = {};  // of the first cycle in a process
  std::optional<Spread> spread = {};    // until it has become the time's interval
  std::optional<Method> method = {};
  std::optional<double> long_run_ns = {};  // what the slices were checked against
  std::optional<Pairing> pairing = {};
  std::vector<std::vector<double>> samples = {};  // ns per cycle: a list of calls for each launch
  std::optional<Tail> tail = {};
  std::optional<Counts> counts = {};
  std::optional<Instructions> instructions = {};
  std::optional<Profile> profile = {};
  std::optional<Profile> time_profile = {};

  /// Not a 0 that may only mean that all escaped.
  std::optional<Counts> known_counts() const {
    return counts && counts->incomplete && counts->allocations == 0 ? std::nullopt : counts;
  }
};

/// Runs of one benchmark of Google Benchmark's as one row: all their samples, and the median of each other
/// figure.
Row pooled(const RowKey& key, const std::vector<Row>& runs);

/// time = coefficient * form(N), over a family of scenarios.
struct ComplexityFit {
  RowKey key;
  std::string form;
  double coefficient_ns = 0;
  std::optional<double> relative_rms = {};
};

struct Shard {
  std::uint64_t index = 1;  // from 1
  std::uint64_t count = 1;
  std::string suite = {};  // the same in all parts of one run
};

/// What a project was built from.
struct Revision {
  std::string commit;
  bool edited = false;  // tracked files differed from it

  bool operator==(const Revision&) const = default;
  std::string text() const;
};

inline std::string short_id(const std::string& commit) { return commit.substr(0, 10); }

struct Results {
  std::vector<Facts> machines = {};
  std::vector<Row> rows = {};
  std::vector<ComplexityFit> fits = {};
  std::optional<Shard> shard = {};
  bool interrupted = false;
  std::optional<Revision> revision = {};
};

/// A scenario's name up to its first '/'.
std::string_view group_of(std::string_view scenario);

inline double per_cycle(std::uint64_t total, std::uint64_t cycles) {
  return static_cast<double>(total) / static_cast<double>(cycles);
}

/// Google Benchmark allows one name twice. Repeats get " #2", " #3" and so on.
class UniqueNames {
 public:
  std::string operator()(const std::string& name);

 private:
  std::map<std::string, int> seen_;
};

}  // namespace percycle::reports
