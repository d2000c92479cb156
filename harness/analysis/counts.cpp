#include "analysis/counts.hpp"

#include <algorithm>

#include "analysis/calls.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

const std::optional<Call>& beginning_of(const CountRun& run) { return run.warm_up ? run.warm_up : run.cold; }

Counts counts_in(const CountRun& run) {
  Counts counts = harness::counts_in(*run.counted);
  // Another scenario's first call may have warmed what this one's would.
  if (run.cold && !run.primed) counts.cold = {run.cold->totals.allocations, run.cold->totals.bytes};
  if (run.counted->first_entry) counts.cold_kept_bytes = run.cold->totals.net_live;
  counts.beginnings = run.counted->beginnings;
  return counts;
}

// A program may enter a region more often in one run than in another. Its first entry comes once in each.
Counts over_length(Counts counts, std::uint64_t cycles) {
  const std::uint64_t cold = counts.cold_cycles();
  if (!counts.of_region() || counts.cycles == cycles || counts.cycles == cold || cycles < cold) return counts;
  const auto scale = [&]<class Total>(Total& total, Total first) {
    __extension__ using Wide = __int128;
    total = first + static_cast<Total>((Wide{total} - first) * (cycles - cold) / (counts.cycles - cold));
  };
  scale(counts.allocations, counts.cold->allocations);
  scale(counts.bytes, counts.cold->bytes);
  scale(counts.net_live_bytes, *counts.cold_kept_bytes);
  counts.cycles = cycles;
  return counts;
}

Range hull(Range one, Range other) { return {std::min(one.low, other.low), std::max(one.high, other.high)}; }

std::vector<Beginning> shared_beginnings(const std::vector<Counts>& runs) {
  std::vector<Beginning> shared = runs[0].beginnings;
  for (const Counts& run : runs) {
    const auto end =
        std::ranges::mismatch(shared, run.beginnings, {}, &Beginning::cycles, &Beginning::cycles).in1;
    shared.erase(end, shared.end());
    for (std::size_t i = 0; i < shared.size(); ++i) {
      shared[i].allocations = hull(shared[i].allocations, run.beginnings[i].allocations);
      shared[i].bytes = hull(shared[i].bytes, run.beginnings[i].bytes);
    }
  }
  return shared;
}

// Null where all runs agree.
template <class RangeOf>
std::optional<Range> range_over(const std::vector<Counts>& runs, RangeOf range_of) {
  std::optional<Range> whole;
  for (const Counts& run : runs) {
    const std::optional<Range> one = (run.*range_of)();
    if (one) whole = whole ? hull(*whole, *one) : *one;
  }
  return whole && whole->width() > 0 ? whole : std::nullopt;
}

}  // namespace

std::vector<const CountRun*> full_runs(const Observations& seen) {
  std::vector<const CountRun*> runs;
  for (const CountRun& run : seen.counts) {
    if (run.counted && run.wanted_cycles == seen.counts.back().wanted_cycles) runs.push_back(&run);
  }
  return runs;
}

bool all_cycles_alike(const CountRun& run) {
  const std::optional<Call>& beginning = beginning_of(run);
  if (!beginning) return false;
  __extension__ using Wide = __int128;
  const auto in_proportion = [&](auto total) {
    return Wide{beginning->totals.*total} * run.counted->iterations ==
           Wide{run.counted->totals.*total} * beginning->iterations;
  };
  using allocators::Totals;
  return in_proportion(&Totals::bytes) && in_proportion(&Totals::allocations) &&
         in_proportion(&Totals::net_live);
}

bool begin_alike(const CountRun& one, const CountRun& other) {
  const allocators::Totals& ours = beginning_of(one)->totals;
  const allocators::Totals& theirs = beginning_of(other)->totals;
  return ours.bytes == theirs.bytes && ours.allocations == theirs.allocations &&
         ours.net_live == theirs.net_live;
}

Counts counts_in(const Call& call) {
  const allocators::Totals& totals = call.totals;
  return {cycles_in(call), totals.allocations, totals.bytes, totals.net_live, totals.peak_live};
}

std::optional<Counts> counts_of(const Subject& subject) {
  const std::vector<const CountRun*> observed = full_runs(subject.seen);
  if (observed.empty()) return std::nullopt;
  std::vector<Counts> runs(observed.size());
  std::ranges::transform(observed, runs.begin(), [](const CountRun* run) { return counts_in(*run); });
  std::ranges::sort(runs, {},
                    [](const Counts& counts) { return std::pair(counts.bytes, counts.allocations); });

  Counts counts = runs[runs.size() / 2];
  for (Counts& run : runs) run = over_length(run, counts.cycles);
  counts.beginnings = shared_beginnings(runs);
  counts.first_call = observed[0]->first_call;
  for (const CountRun* run : observed) {
    const allocators::Totals& totals = run->counted->totals;
    if (totals.others_allocations > counts.others.value_or(Amount{}).allocations)
      counts.others = {totals.others_allocations, totals.others_bytes};
  }
  const std::optional<Range> allocations = range_over(runs, &Counts::allocation_range);
  const std::optional<Range> bytes = range_over(runs, &Counts::byte_range);
  const Variation variation{allocations.value_or(counts.allocation_range()),
                            bytes.value_or(counts.byte_range()), range_over(runs, &Counts::kept_range),
                            range_over(runs, &Counts::peak_range), range_over(runs, &Counts::cold_range)};
  if (allocations || bytes || variation.kept_bytes || variation.peak_bytes || variation.cold_bytes)
    counts.variation = variation;
  return counts;
}

}  // namespace percycle::harness
