#include "analysis/suspects.hpp"

#include <algorithm>
#include <cmath>

namespace percycle::harness {
namespace {

using namespace reports;

// Lines move with every edit; function names mostly stay.
auto identity_of(const Stack& stack, std::uint64_t cycles) {
  std::vector<std::string> functions(stack.frames.size());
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

}  // namespace

std::optional<Profile> suspects_of(const Row* before, const Row& after) {
  if (!after.profile || !after.counts || before == nullptr || !before->counts) return after.profile;
  Profile profile = *after.profile;
  if (before->profile) drop_unchanged(profile, *before->profile);
  const double rise = per_cycle(after.counts->bytes, after.counts->cycles) -
                      per_cycle(before->counts->bytes, before->counts->cycles);
  std::ranges::stable_partition(profile.stacks, [&](const Stack& stack) {
    return std::abs(static_cast<double>(stack.bytes) - rise * static_cast<double>(profile.cycles)) < 0.5;
  });
  return profile;
}

}  // namespace percycle::harness
