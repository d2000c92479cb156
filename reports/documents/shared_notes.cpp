#include "documents/shared_notes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "documents/text.hpp"

namespace percycle::reports {

constexpr std::size_t few = 3;

std::string first_few(const std::vector<std::string>& names) {
  if (names.size() == 1) return names[0];
  const std::size_t listed = std::min(few, names.size() - 1);
  const std::size_t rest = names.size() - listed;
  return fmt::format("{} and {}", fmt::join(names.data(), names.data() + listed, ", "),
                     rest == 1 ? names.back() : grouped(rest) + " more");
}

void SharedNotes::add(std::string row, const std::string& note) {
  std::string words = note;
  std::erase_if(words, [](char c) { return (c >= '0' && c <= '9') || c == ',' || c == '.'; });
  const auto [place, is_new] = places_.try_emplace(words, kinds_.size());
  Kind& kind = is_new ? kinds_.emplace_back() : kinds_[place->second];
  kind.rows.push_back(std::move(row));
  kind.notes.push_back(note);
}

void SharedNotes::append_to(std::vector<Cell>& notes, Tone tone, const char* after_names) const {
  for (const auto& [rows, texts] : kinds_) {
    if (std::equal(texts.begin() + 1, texts.end(), texts.begin())) {
      notes.push_back({fmt::format("{}{}{}", first_few(rows), after_names, texts[0]), tone});
    } else if (rows.size() > few) {
      notes.push_back({fmt::format("{}{}{}. Likewise, with other figures: {}", rows[0], after_names, texts[0],
                                   first_few({rows.begin() + 1, rows.end()})),
                       tone});
    } else {
      for (std::size_t i = 0; i < rows.size(); ++i)
        notes.push_back({fmt::format("{}{}{}", rows[i], after_names, texts[i]), tone});
    }
  }
}

}  // namespace percycle::reports
