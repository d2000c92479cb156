// The file in which a program's regions are tallied. The program maps it and the harness reads it afterwards,
// so it is whole however the program ends.
#pragma once

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstdint>
#include <utility>

#include "allocators/counter.hpp"
#include "percycle/declarations.hpp"

namespace percycle::probe::regions {

/// Holds the file's path. The program's memory map goes beside it, with ".maps" added.
inline constexpr const char* file_variable = "PERCYCLE_REGIONS";
/// Set if the stacks of allocations are wanted.
inline constexpr const char* stacks_variable = "PERCYCLE_REGION_STACKS";

/// Only what is written takes room.
inline constexpr std::uint64_t file_bytes = std::uint64_t{1} << 30U;
/// More are a sign that labels are made from data, such as a request's id.
inline constexpr std::uint32_t most_labels = 10'000;

/// In the order of region_declaration.
inline constexpr std::array declaration_names{declarations::budget_bytes, declarations::budget_allocations,
                                              declarations::budget_peak_bytes, declarations::baseline,
                                              declarations::threshold};

struct Header {
  std::uint64_t used;  // bytes of records, which follow
  bool overflowed;
  bool bypassed;
  std::array<char, 64> uncountable_route;
  std::array<char, PATH_MAX> malloc_library;
  double ns_inside;  // what an empty region adds to its own time
  double ns_around;  // and to that of a region around it
};

struct Record {
  enum class Kind : std::uint32_t { tally, stack } kind;
  std::uint32_t length;  // of what follows the record: a label's bytes, or a stack's addresses
  std::uint64_t bytes;   // to the next record
};

/// Of entries that have ended. One inside another of its label adds nothing but its number.
struct Sums {
  std::uint64_t entries;
  std::uint64_t ns;
  std::uint64_t outermost;
  std::uint64_t nested;  // entries of any label inside these
  allocators::Totals totals;

  void add(const Sums& more) {
    entries += more.entries;
    ns += more.ns;
    outermost += more.outermost;
    nested += more.nested;
    totals.allocations += more.totals.allocations;
    totals.bytes += more.totals.bytes;
    totals.net_live += more.totals.net_live;
    totals.peak_live = std::max(totals.peak_live, more.totals.peak_live);
  }
};

/// One label on one thread.
struct Tally : Record {
  struct Beginning {
    std::uint64_t entries;
    std::uint64_t allocations;
    std::uint64_t bytes;
  };

  std::array<Beginning, 40> beginnings;  // after 1, 2, 4 and so on of the outermost entries
  std::uint64_t unfinished;              // entries since the outermost one that is open began
  bool served_several_threads;           // one after another
  Sums all;
  Sums first;
  std::uint64_t first_start_ns;
  std::uint64_t recorded_entries;  // whose stacks are in the file
  std::array<double, declaration_names.size()> declared;
  std::array<bool, declaration_names.size()> has_declared;
  bool overlapped;  // it ended while a later region was open, or after an earlier one
  bool left_on_other_thread;

  /// Of several values, the strictest holds. So does one that is not a number, for which the row fails.
  void declare(std::size_t what, double value) {
    if (!std::exchange(has_declared.at(what), true) || value < declared.at(what) || std::isnan(value))
      declared.at(what) = value;
  }
};

struct Stack : Record {
  std::uint64_t tally;  // its place after the header
  std::uint64_t allocations;
  std::uint64_t allocated_bytes;
  std::uint64_t samples;
};

}  // namespace percycle::probe::regions
