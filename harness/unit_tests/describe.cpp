// What a failed check of an allocation_count prints.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <span>

#include "documents/text.hpp"
#include "percycle/counter.hpp"
#include "symbols/symbols.hpp"

namespace percycle::detail {
namespace {

using reports::Frame;
using reports::Stack;

constexpr std::size_t most_stacks = 10;

std::string amount_of(std::uint64_t bytes, std::uint64_t allocations) {
  return fmt::format("{} B in {} allocation{}", bytes, allocations, allocations == 1 ? "" : "s");
}

/// The user's own frames, up to the count. Without any, all that there are.
std::vector<Frame> frames_to_show(std::span<const std::uintptr_t> addresses, harness::Symbols& symbols) {
  std::vector<const harness::Code*> stack;
  for (const std::uintptr_t address : addresses) {
    const harness::Code& code = symbols.at(address - 1).code;  // a return address may belong to the next line
    if (code.frames.back().function == "percycle_count_1") break;
    stack.push_back(&code);
  }
  const std::vector<Frame> all = harness::frames_of(stack);
  std::vector<Frame> own;
  std::ranges::copy_if(all, std::back_inserter(own), [](const Frame& frame) {
    return frame.users && !frame.file.ends_with("percycle/counter.hpp");
  });
  return own.empty() ? all : own;
}

std::vector<Stack> stacks_in(std::span<const std::uintptr_t> words) {
  harness::Symbols symbols(getpid(), std::filesystem::read_symlink("/proc/self/exe"));
  std::map<std::vector<Frame>, Stack> by_frames;
  for (; !words.empty(); words = words.subspan(3 + words[2])) {
    Stack& stack = by_frames[frames_to_show(words.subspan(3, words[2]), symbols)];
    stack.allocations += words[1];
    stack.bytes += words[0];
  }
  return harness::heaviest_first(by_frames);
}

std::string describe(const recorded_totals& totals) {
  std::string text = amount_of(totals.bytes, totals.allocations);
  if (totals.words == 0) return text;
  std::uint64_t shown = 0;
  const std::vector<Stack> stacks = stacks_in({totals.stacks, totals.words});
  for (const Stack& stack : stacks | std::views::take(most_stacks)) {
    shown += stack.allocations;
    text += "\n" + amount_of(stack.bytes, stack.allocations) + " at";
    for (const Frame& frame : stack.frames) {
      text += fmt::format("\n    {}  {}", reports::short_name(frame.function), frame.file.str());
      if (frame.line > 0) text += fmt::format(":{}", frame.line);
    }
  }
  if (shown < totals.allocations) text += fmt::format("\nand {} more", totals.allocations - shown);
  return text + '\n';
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void percycle_describe_1(const recorded_totals* totals,
                                                                   void (*write)(void*, const char*),
                                                                   void* to) {
  write(to, describe(*totals).c_str());
}

}  // namespace percycle::detail
