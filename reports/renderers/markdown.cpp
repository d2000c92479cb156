#include <fmt/core.h>

#include <cctype>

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

}  // namespace

std::string to_markdown(const Document& document) {
  std::string out = fmt::format("## {}\n\n", escaped(document.title));
  if (!document.summary.text.empty()) out += toned(document.summary) + "\n\n";
  for (const Section& section : document.sections) {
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

}  // namespace percycle::reports
