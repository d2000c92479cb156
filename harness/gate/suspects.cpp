#include "gate/suspects.hpp"

#include <algorithm>

#include "gate/compare.hpp"
#include "measure/stacks.hpp"

namespace percycle::harness {
namespace {

using reports::Stack;

// Lines move with every edit; function names mostly stay.
auto identity_of(const Stack& stack) {
  std::vector<std::string> functions(stack.frames.size());
  std::ranges::transform(stack.frames, functions.begin(), &reports::Frame::function);
  return std::tuple(functions, stack.allocations, stack.bytes);
}

void drop_unchanged(std::vector<Stack>& stacks, const std::vector<Stack>& old_stacks) {
  std::map<decltype(identity_of({})), int> unmatched;
  for (const Stack& stack : old_stacks) ++unmatched[identity_of(stack)];
  std::vector<Stack> changed;
  for (const Stack& stack : stacks) {
    if (unmatched[identity_of(stack)]-- <= 0) changed.push_back(stack);
  }
  if (!changed.empty()) stacks = std::move(changed);
}

}  // namespace

void name_suspects(reports::Verdict& verdict, std::size_t finding, const Cell& cell,
                   const reports::Row* before, const Cell* old_build) try {
  if (!cell.row.counts) return;
  const reports::Counts& now = *cell.row.counts;
  const bool grew = before != nullptr && before->counts &&
                    std::ranges::count(compare_counts(*before, cell.row), reports::Outcome::failed,
                                       &reports::Change::outcome) > 0;
  if (!grew && cell.ok()) return;

  reports::Profile profile = record_stacks(cell, now.cycles).profile;
  if (grew && old_build != nullptr)
    drop_unchanged(profile.stacks, record_stacks(*old_build, now.cycles).profile.stacks);
  if (grew) {
    std::ranges::stable_partition(
        profile.stacks, [&](const Stack& stack) { return stack.bytes == now.bytes - before->counts->bytes; });
  }
  verdict.findings[finding].profile = std::move(profile);
} catch (const std::runtime_error& error) {
  const std::string note = std::string("No call stack is shown: ") + error.what();
  if (std::ranges::count(verdict.notes, note) == 0) verdict.notes.push_back(note);
}

}  // namespace percycle::harness
