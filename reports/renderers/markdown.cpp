#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "documents/text.hpp"
#include "renderers/render.hpp"

namespace percycle::reports {
namespace {

std::string escaped(const std::string& raw) {
  const std::string text = printable(raw);
  const auto is_letter = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '<' || c == '>' || c == '&') {
      out += markup_escaped({&c, 1});
      continue;
    }
    // An underscore inside a word is no emphasis, and most scenario names have one.
    const bool special = std::string_view("\\`*[]|~$#").find(c) != std::string_view::npos ||
                         (c == '_' && !(is_letter(i - 1) && is_letter(i + 1))) ||
                         (i == 0 && (c == '-' || c == '+'));
    if (special) out += '\\';
    out += c;
    // In a pull request, @name would notify someone.
    if (c == '@') out += "&#8203;";
  }
  return out;
}

std::string toned(const Cell& cell) {
  const bool can_be_bold = !cell.text.empty() && cell.text.front() != ' ' && cell.text.back() != ' ';
  return cell.tone == Tone::bad && can_be_bold ? "**" + escaped(cell.text) + "**" : escaped(cell.text);
}

std::string table_of(const Table& table) {
  std::string out;
  const auto line = [&](auto text_of) {
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      if (table.columns[i].kind != Column::Kind::plot) out += fmt::format("| {} ", text_of(i));
    }
    out += "|\n";
  };
  line([&](std::size_t i) { return escaped(table.columns[i].title); });
  line([&](std::size_t i) { return table.columns[i].kind == Column::Kind::number ? "---:" : "---"; });
  for (const auto& lines : table.groups) {
    for (const Table::Line& cells : lines) line([&](std::size_t i) { return toned(cells[i]); });
  }
  return out + '\n';
}

std::string indented(std::string_view listing) {
  std::string out;
  for (const char c : listing) {
    if (out.empty() || out.back() == '\n') out += "    ";
    out += c;
  }
  return out;
}

std::string whole(const Document& document) {
  std::string out = fmt::format("## {}\n\n", escaped(document.title));
  if (!document.summary.text.empty()) out += toned(document.summary) + "\n\n";
  for (const Section& section : document.sections) {
    if (!section.charts.empty()) continue;
    if (section.detail) {
      out += fmt::format("<details><summary>{}</summary>\n\n", markup_escaped(section.heading));
    } else if (!section.heading.empty()) {
      out += fmt::format("### {}\n\n", escaped(section.heading));
    }
    if (!section.table.groups.empty()) out += table_of(section.table);
    // Before the notes, where it would continue their list.
    if (!section.listing.empty()) out += indented(section.listing) + '\n';
    for (const Cell& note : section.notes) out += fmt::format("- {}\n", toned(note));
    if (!section.notes.empty()) out += '\n';
    if (section.detail) out += "</details>\n\n";
  }
  out.pop_back();
  return out;
}

void shorten(std::string& text, std::size_t most) {
  if (text.size() <= most) return;
  // Not inside a letter.
  while ((static_cast<unsigned char>(text[most]) & 0xC0U) == 0x80) --most;
  text.replace(most, std::string::npos, "…");
}

void shorten(Section& section, std::size_t most) {
  const std::size_t most_letters = std::max<std::size_t>(4 * most, 200);
  std::size_t lines = 0;
  for (std::vector<Table::Line>& group : section.table.groups) {
    const std::size_t room = most - std::min(most, std::exchange(lines, lines + group.size()));
    group.resize(std::min(group.size(), room));
    for (Table::Line& line : group) {
      for (Cell& cell : line) shorten(cell.text, most_letters);
    }
  }
  const std::size_t notes = section.notes.size();
  section.notes.resize(std::min(notes, most));
  for (Cell& note : section.notes) shorten(note.text, most_letters);
  shorten(section.heading, most_letters);
  shorten(section.listing, 10 * most_letters);
  if (lines > most || notes > most)
    section.notes.push_back(
        {counted(lines - std::min(lines, most) + notes - std::min(notes, most), "more line") +
         " are left out."});
}

}  // namespace

std::string to_markdown(const Document& document, std::size_t most_bytes) {
  std::string text = whole(document);
  for (std::size_t most = 1024; text.size() > most_bytes && most > 0; most = most * 3 / 4) {
    Document shorter = document;
    shorter.sections.resize(std::min(shorter.sections.size(), most));
    for (Section& section : shorter.sections) shorten(section, most);
    shorter.sections.push_back(
        {.notes = {
             {"This is cut short. verdict.html and verdict.csv, which --out writes, have all of it."}}});
    text = whole(shorter);
  }
  return text;
}

}  // namespace percycle::reports
