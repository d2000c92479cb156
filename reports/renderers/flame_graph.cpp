#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "documents/text.hpp"
#include "renderers/render.hpp"

namespace percycle::reports {
namespace {

constexpr std::size_t level_height = 20;
// The widest ones. More could not be told apart, even zoomed.
constexpr std::size_t most_boxes = 2000;

// A name of kilobytes would stand in thousands of boxes or lines.
std::string bearable(std::string_view function) {
  constexpr std::size_t longest = 400;
  return function.size() <= longest ? std::string(function) : short_name(function);
}

std::vector<const Frame*> from_root(const Stack& stack) {
  std::vector<const Frame*> frames;
  for (const Frame& frame : stack.frames | std::views::reverse) frames.push_back(&frame);
  return frames;
}

struct Box {
  const Frame* frame;
  std::size_t level;
  double start;  // in bytes or ns per cycle
  double weight = 0;
};

// With the stacks sorted from the root, those that share a box are neighbours.
std::vector<Box> boxes_of(const Profile& profile) {
  const auto name = [](const Frame* frame) -> std::string_view { return frame->function; };
  std::vector<std::pair<std::vector<const Frame*>, double>> stacks;
  for (const Stack& stack : profile.stacks) {
    if (profile.per_cycle(stack) > 0) stacks.emplace_back(from_root(stack), profile.per_cycle(stack));
  }
  std::ranges::sort(stacks, [&](const auto& a, const auto& b) {
    return std::ranges::lexicographical_compare(a.first, b.first, {}, name, name);
  });

  std::vector<Box> boxes;
  std::vector<std::size_t> open;
  double position = 0;
  for (const auto& [frames, weight] : stacks) {
    std::size_t shared = 0;
    while (shared < std::min(open.size(), frames.size()) &&
           name(boxes[open[shared]].frame) == name(frames[shared]))
      ++shared;
    open.resize(shared);
    while (open.size() < frames.size()) {
      boxes.push_back({frames[open.size()], open.size(), position});
      open.push_back(boxes.size() - 1);
    }
    for (const std::size_t box : open) boxes[box].weight += weight;
    position += weight;
  }
  return boxes;
}

// With all that it calls. A path of calls would not be found again where inlining has changed.
std::map<std::string_view, double> totals_by_function(const Profile& profile) {
  std::map<std::string_view, double> totals;
  for (const Stack& stack : profile.stacks) {
    std::set<std::string_view> functions;
    for (const Frame& frame : stack.frames) {
      if (functions.insert(frame.function).second) totals[frame.function] += profile.per_cycle(stack);
    }
  }
  return totals;
}

// Red for what has gained and blue for what has lost, the deeper the more.
std::string colour_of_change(double before, double after) {
  const double change = (after - before) / std::max(before, after);
  const auto pale = static_cast<int>(235 - 150 * std::min(std::abs(change) * 2, 1.0));
  return change > 0 ? fmt::format("rgb(245,{0},{0})", pale) : fmt::format("rgb({0},{0},245)", pale);
}

}  // namespace

std::string to_flame_graph(const Profile& profile, const std::optional<Profile>& before) {
  auto earlier = totals_by_function(before ? *before : Profile{});
  auto later = totals_by_function(before ? profile : Profile{});
  const auto text_of = [&](double weight) {
    return profile.ns_per_sample ? significant(weight) + " ns" : amount(weight) + " B";
  };
  std::vector<Box> boxes = boxes_of(profile);
  double total = 0;
  for (const Box& box : boxes) total = std::max(total, box.start + box.weight);
  std::ranges::sort(boxes, {}, [](const Box& box) { return std::pair(-box.weight, box.level); });
  boxes.resize(std::min(boxes.size(), most_boxes));
  std::ranges::sort(boxes, {}, [](const Box& box) { return std::pair(box.start, box.level); });
  std::size_t levels = 1;
  for (const Box& box : boxes) levels = std::max(levels, box.level + 1);
  std::string out = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" class="flame" role="img" aria-label="Flame graph of {}" )"
      R"(width="100%" height="{}" font-family="sans-serif" font-size="12">)",
      profile.ns_per_sample ? "time" : "bytes", levels * level_height);
  for (const Box& box : boxes) {
    const Frame& frame = *box.frame;
    // The inner svg clips the text to its box.
    out += fmt::format(
        R"(<svg x="{:.3f}%" y="{}" width="{:.3f}%" height="{}"><title>{} per cycle: {} {}</title>)"
        R"(<rect width="100%" height="100%" fill="{}" stroke="#fff8"/><text x="4" y="14" fill="#1a1a1a">{}</text></svg>)",
        100 * box.start / total, (levels - 1 - box.level) * level_height, 100 * box.weight / total,
        level_height,
        text_of(box.weight) + (before ? fmt::format(" (in all, {} to {})", text_of(earlier[frame.function]),
                                                    text_of(later[frame.function]))
                                      : ""),
        markup_escaped(bearable(frame.function)), markup_escaped(frame.file),
        before        ? colour_of_change(earlier[frame.function], later[frame.function])
        : frame.users ? "#f5a25d"
                      : "#c3ccd8",
        markup_escaped(short_name(frame.function)));
  }
  return out + "</svg>\n";
}

std::string to_folded_stacks(const Profile& profile) {
  std::map<const char*, std::string> names;
  std::string out;
  for (const Stack& stack : profile.stacks) {
    std::string line;
    for (const Frame* frame : from_root(stack)) {
      std::string& name = names[frame->function.data()];
      if (name.empty()) name = printable(bearable(frame->function));
      std::ranges::replace(name, ';', ':');
      line += (line.empty() ? "" : ";") + name;
    }
    out += fmt::format("{} {}\n", line.empty() ? "(unknown)" : line,
                       profile.ns_per_sample ? stack.samples : stack.bytes);
  }
  return out;
}

}  // namespace percycle::reports
