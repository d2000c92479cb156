#include "analysis/pairing.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/calls.hpp"
#include "analysis/statistics.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

constexpr std::uint64_t cache_line = 64;

std::vector<const Launch*> paired(const std::vector<Launch>& launches) {
  std::vector<const Launch*> found;
  for (const Launch& launch : launches) {
    if (launch.paired) found.push_back(&launch);
  }
  return found;
}

std::vector<double> ratios_of(const std::vector<Launch>& old, const std::vector<Launch>& now) {
  const std::vector<const Launch*> before = paired(old);
  const std::vector<const Launch*> after = paired(now);
  std::vector<double> ratios;
  for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    // In logarithms: the middle of a half and a double must be 1, or noise would look like a slowdown.
    std::vector<double> logarithms(std::min(before[i]->calls.size(), after[i]->calls.size()));
    for (std::size_t call = 0; call < logarithms.size(); ++call)
      logarithms[call] = std::log(own_ns(after[i]->calls[call]) / own_ns(before[i]->calls[call]));
    ratios.push_back(std::exp(median(logarithms)));
  }
  return ratios;
}

double median_ns(const std::vector<const Launch*>& launches) {
  std::vector<double> values;
  for (const Launch* launch : launches) {
    for (const Call& call : launch->calls) values.push_back(own_ns(call));
  }
  return median(values);
}

// Those that were made side by side, or else the one that shared the machine.
double long_run_ns(const Observations& seen) {
  const std::vector<const Launch*> quiet = paired(seen.long_runs);
  return median_ns(quiet.empty() ? std::vector{&seen.long_runs[0]} : quiet);
}

/// Shares of the time, by a function's name and then its address: clones and local functions share names.
using Spots = std::map<std::string, std::map<std::uint64_t, double>>;

Spots spots_in(const Recording& recording) {
  double total = 0;
  for (const Stack& stack : recording.stacks) total += static_cast<double>(stack.samples);
  Spots spots;
  for (const Hit& hit : recording.hits) {
    if (hit.function_address)
      spots[hit.function][*hit.function_address] += static_cast<double>(hit.weight) / total;
  }
  return spots;
}

std::pair<std::uint64_t, double> hottest(const Spots::mapped_type& namesakes) {
  return *std::ranges::max_element(namesakes, {}, [](const auto& spot) { return spot.second; });
}

}  // namespace

bool never_slept(const Observations& seen) {
  return std::ranges::all_of(seen.interleaved,
                             [](const Launch& launch) { return launch.calls[0].waiting_seconds > 0; });
}

bool compared_by_slices(const Observations& old, const Observations& now, const Policy& policy) {
  const std::vector<double> ratios = ratios_of(old.slices, now.slices);
  if (ratios.empty() || old.long_runs.empty() || now.long_runs.empty()) return !ratios.empty();
  const double sliced = median(ratios);
  const double whole = long_run_ns(now) / long_run_ns(old);
  const std::size_t quiet_runs = paired(now.long_runs).size();
  const auto excess = [](const Observations& side) {
    return long_run_ns(side) / median_ns(paired(side.slices));
  };
  const auto within = [](double share, double ratio) {
    return std::abs(std::log(ratio)) <= std::log1p(share);
  };

  // An old long run that shared the machine may owe its excess to noise, so it excuses none on the new side.
  const double unexplained = quiet_runs > 0 ? whole / sliced : std::max(whole / sliced, excess(now));
  if (within(policy.near_long_run, excess(old)) && within(policy.near_long_run, excess(now)) &&
      unexplained <= 1 + policy.unexplained)
    return true;
  const std::vector<double> interleaved = ratios_of(old.interleaved, now.interleaved);
  if (!interleaved.empty() && never_slept(old) && never_slept(now) &&
      within(policy.same_ratio, interleaved.back() / sliced))
    return true;
  return quiet_runs >= policy.most_long_runs && within(policy.same_ratio, whole / sliced);
}

std::vector<double> paired_ratios(const Observations& old, const Observations& now, const Policy& policy) {
  return compared_by_slices(old, now, policy) ? ratios_of(old.slices, now.slices)
                                              : ratios_of(old.long_runs, now.long_runs);
}

std::optional<Move> moved_function(const Observations& old, const Observations& now, const Policy& policy) {
  if (!old.samples || !now.samples) return std::nullopt;
  const Spots before = spots_in(*old.samples);
  std::optional<Move> move;
  std::pair<bool, double> likeliest;
  for (const auto& [function, namesakes] : spots_in(*now.samples)) {
    const auto earlier = before.find(function);
    const auto [address, share] = hottest(namesakes);
    if (share < policy.notable_share || earlier == before.end() || earlier->second.contains(address))
      continue;
    const Move found{function, hottest(earlier->second).first % cache_line, address % cache_line};
    if (const std::pair rank(!found.is_aligned(), share); rank > likeliest) {
      likeliest = rank;
      move = found;
    }
  }
  return move;
}

Pairing pairing_of(const Observations& old, const Observations& now, const Policy& policy) {
  Pairing pairing{.run = {}, .ratios = paired_ratios(old, now, policy)};
  const std::vector<double> of_slices = ratios_of(old.slices, now.slices);
  if (!of_slices.empty() && !compared_by_slices(old, now, policy)) {
    // Old slices that are slower than their long run met noise, which can hide a steady slowdown too.
    const double noise = std::max(median_ns(paired(old.slices)) / long_run_ns(old), 1.0);
    pairing.slice_ratio = median(of_slices) * noise;
  }
  if (!old.timed_instructions || !now.timed_instructions) return pairing;
  const auto rate = [](const Recording& recording) {
    return per_cycle(recording.instructions.executed, cycles_in(recording.call));
  };
  if (unseen_share(*old.timed_instructions, *old.samples) > policy.unseen_share ||
      unseen_share(*now.timed_instructions, *now.samples) > policy.unseen_share) {
    return pairing;
  }
  pairing.move = moved_function(old, now, policy);
  pairing.move->old_instructions = rate(*old.timed_instructions);
  pairing.move->new_instructions = rate(*now.timed_instructions);
  return pairing;
}

}  // namespace percycle::harness
