#include "terminal_text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace percycle::reports {

// fmt knows which letters are wide, and tells by how much it pads.
std::size_t display_width(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return text.size();
  const std::size_t room = 2 * text.size() + 1;
  return room - (fmt::formatted_size("{:<{}}", text, room) - text.size());
}

std::vector<std::string> wrapped(std::string_view text, std::size_t first, std::size_t rest) {
  if (text.size() <= first) return {std::string(text)};
  std::vector<std::string> lines;
  for (std::size_t room = first; !text.empty(); room = rest) {
    std::size_t end = 0;
    for (std::size_t used = 0; end < text.size();) {
      std::size_t next = end + 1;
      while (next < text.size() && (static_cast<unsigned char>(text[next]) & 0xC0U) == 0x80) ++next;
      used += display_width(text.substr(end, next - end));
      if (used > room && end > 0) break;
      end = next;
    }
    // Two spaces part counters, and one may stand between a number and its unit.
    for (const std::string_view gap : {"  ", " "}) {
      const std::size_t place = text.rfind(gap, end);
      if (end == text.size() || place == std::string_view::npos || place == 0) continue;
      end = place;
      break;
    }
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  }
  return lines;
}

}  // namespace percycle::reports
