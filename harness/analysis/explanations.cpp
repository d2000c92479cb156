#include "analysis/explanations.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>

#include "model/names.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

// Lines move with every edit; function names mostly stay.
auto identity_of(const Stack& stack, std::uint64_t cycles) {
  std::vector<std::string_view> functions(stack.frames.size());
  std::ranges::transform(stack.frames, functions.begin(), &Frame::function);
  return std::tuple(functions, per_cycle(stack.allocations, cycles), per_cycle(stack.bytes, cycles));
}

void drop_unchanged(Profile& profile, const Profile& old) {
  std::map<decltype(identity_of({}, 1)), int> unmatched;
  for (const Stack& stack : old.stacks) ++unmatched[identity_of(stack, old.cycles)];
  std::vector<Stack> changed;
  for (const Stack& stack : profile.stacks) {
    if (unmatched[identity_of(stack, profile.cycles)]-- <= 0) changed.push_back(stack);
  }
  if (!changed.empty()) profile.stacks = std::move(changed);
}

// Without the stacks that the baseline had too. Any that accounts for the whole rise comes first.
Profile suspects_of(const Row* before, const Row& after) {
  Profile profile = *after.profile;
  if (!after.counts || before == nullptr || !before->counts) return profile;
  if (before->profile) drop_unchanged(profile, *before->profile);
  const double rise = per_cycle(after.counts->bytes, after.counts->cycles) -
                      per_cycle(before->counts->bytes, before->counts->cycles);
  std::ranges::stable_partition(profile.stacks, [&](const Stack& stack) {
    return std::abs(static_cast<double>(stack.bytes) - rise * static_cast<double>(profile.cycles)) < 0.5;
  });
  return profile;
}

const Comparison* time_of(const Finding& finding) {
  const auto found = std::ranges::find(finding.comparisons, Metric::time, &Comparison::metric);
  return found != finding.comparisons.end() && found->time ? &*found : nullptr;
}

// Samples give shares. The paired times say of what.
Profile scaled_to(Profile profile, double ns) {
  double samples = 0;
  for (const Stack& stack : profile.stacks) samples += static_cast<double>(stack.samples);
  profile.ns_per_sample = ns / std::max(samples, 1.0);
  return profile;
}

std::string what_rose(const Finding& finding) {
  std::string signs;
  for (const Comparison& comparison : finding.comparisons) {
    if (comparison.metric == Metric::bytes || comparison.metric == Metric::kept_bytes)
      signs += comparison.outcome == Outcome::failed ? '+' : '=';
  }
  return signs;
}

std::optional<Explanation> explain_time(const Finding& finding, const Row* before) {
  if (!is_slower(finding) || !finding.row->time_profile || !before->time_profile) return std::nullopt;
  const TimeChange& time = *time_of(finding)->time;
  Explanation explanation{{},
                          scaled_to(*finding.row->time_profile, time.after_ns),
                          scaled_to(*before->time_profile, time.before_ns)};
  explanation.gains = gains_between(*explanation.old_profile, explanation.profile);
  return explanation.gains.empty() ? std::nullopt : std::optional(explanation);
}

}  // namespace

bool fails_on_bytes(const Finding& finding) {
  if (!finding.row || !finding.row->counts || finding.row->unfinished) return false;
  return finding.row->status == Status::failed ||
         std::ranges::any_of(finding.comparisons, [](const Comparison& comparison) {
           // A profile is of steady cycles, and would not show what the first one does.
           return comparison.outcome == Outcome::failed &&
                  info(comparison.metric).instrument == Instrument::counter &&
                  comparison.metric != Metric::cold_bytes;
         });
}

bool is_slower(const Finding& finding) {
  const Comparison* time = time_of(finding);
  return time != nullptr && (time->outcome == Outcome::failed || time->reason == Reason::moved);
}

std::string family_of(const Finding& finding) {
  std::string family = finding.key.scenario;
  const std::vector<Argument> arguments = arguments_in(finding.key.scenario);
  for (const Argument& argument : arguments | std::views::reverse)
    family.erase(argument.start, argument.length);
  return family + what_rose(finding);
}

std::vector<Gain> gains_between(const Profile& before, const Profile& after) {
  struct Inner {
    double gain = 0;
    std::map<Frame, double> lines;  // of the new side
  };
  struct Outer {
    double before = 0;
    double after = 0;
    std::map<Interned, Inner> inlined;
  };
  // What is inlined where changes from build to build, so functions are ranked as they stand in the binary.
  std::map<Interned, Outer> functions;
  for (const Profile* side : {&before, &after}) {
    for (const Stack& stack : side->stacks) {
      if (stack.frames.empty()) continue;
      const auto own = own_frame(stack);
      const auto whole = std::find_if_not(own, stack.frames.end() - 1, std::mem_fn(&Frame::inlined));
      const double ns = side->per_cycle(stack);
      Outer& outer = functions[whole->function];
      Inner& inner = outer.inlined[own->function];
      (side == &before ? outer.before : outer.after) += ns;
      inner.gain += side == &before ? -ns : ns;
      if (side == &after) inner.lines[*own] += ns;
    }
  }
  std::vector<Gain> gains;
  for (const auto& [function, outer] : functions) {
    if (outer.after <= outer.before) continue;
    const Inner& inner = std::ranges::max_element(outer.inlined, {}, [](const auto& entry) {
                           return entry.second.gain;
                         })->second;
    const auto line =
        std::ranges::max_element(inner.lines, {}, [](const auto& entry) { return entry.second; });
    gains.push_back({function.str(), line != inner.lines.end() ? line->first : Frame{function}, outer.before,
                     outer.after});
  }
  std::ranges::stable_sort(gains, {}, [](const Gain& gain) { return gain.before_ns - gain.after_ns; });
  return gains;
}

std::vector<Explanation> explain(const std::vector<Finding>& findings,
                                 const std::vector<const Row*>& counterparts) {
  std::vector<Explanation> explanations;
  // Rows whose likeliest suspect is one function share a cause.
  std::map<std::pair<bool, std::string>, std::size_t> by_function;
  const auto add = [&](const RowKey& key, const std::string& function, const Explanation& explanation) {
    const auto [place, is_new] =
        by_function.try_emplace({explanation.gains.empty(), function}, explanations.size());
    if (is_new) explanations.push_back(explanation);
    explanations[place->second].rows.push_back(key);
    return place->second;
  };
  std::map<std::string, std::size_t> by_family;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const Finding& finding = findings[i];
    if (const std::optional<Explanation> slower = explain_time(finding, counterparts[i]))
      add(finding.key, slower->gains[0].function, *slower);
    if (!fails_on_bytes(finding) || !finding.row->profile) continue;
    const Profile suspects = suspects_of(counterparts[i], *finding.row);
    if (suspects.stacks.empty() || suspects.stacks[0].frames.empty()) continue;
    const Frame& own = *own_frame(suspects.stacks[0]);
    by_family[family_of(finding)] =
        add(finding.key, own.function.str() + own.file.str() + std::to_string(own.line) + what_rose(finding),
            {{}, suspects});
  }
  for (const Finding& finding : findings) {
    if (!fails_on_bytes(finding) || finding.row->profile) continue;
    if (const auto place = by_family.find(family_of(finding)); place != by_family.end())
      explanations[place->second].rows.push_back(finding.key);
  }
  return explanations;
}

}  // namespace percycle::harness
