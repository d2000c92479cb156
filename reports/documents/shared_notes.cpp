#include "documents/shared_notes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "documents/text.hpp"

namespace percycle::reports {

std::string first_few(const std::vector<std::string>& names) {
  constexpr std::size_t few = 3;
  if (names.size() == 1) return names[0];
  const std::size_t listed = std::min(few, names.size() - 1);
  const std::size_t rest = names.size() - listed;
  return fmt::format("{} and {}", fmt::join(names.data(), names.data() + listed, ", "),
                     rest == 1 ? names.back() : grouped(rest) + " more");
}

void SharedNotes::add(std::string row, const std::string& note) {
  const auto [place, is_new] = rows_.try_emplace(note);
  if (is_new) order_.push_back(note);
  place->second.push_back(std::move(row));
}

void SharedNotes::append_to(std::vector<Cell>& notes, Tone tone) const {
  for (const std::string& note : order_)
    notes.push_back({fmt::format("{}: {}", first_few(rows_.at(note)), note), tone});
}

}  // namespace percycle::reports
