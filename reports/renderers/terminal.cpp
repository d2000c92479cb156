#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "documents/text.hpp"
#include "renderers/render.hpp"

namespace percycle::reports {
namespace {

// fmt knows which letters are wide, and tells by how much it pads.
std::size_t display_width(const std::string& text) {
  const std::size_t room = 2 * text.size() + 1;
  return room - (fmt::format("{:<{}}", text, room).size() - text.size());
}

class Terminal {
 public:
  explicit Terminal(bool colour) : colour_(colour) {}

  std::string render(const Document& document) && {
    const std::string summary = toned(printable(document.summary.text), document.summary.tone);
    if (document.summary_first) out_ += summary + "\n\n";
    for (const Section& section : document.sections) {
      if (section.detail) continue;
      if (!section.heading.empty()) out_ += styled(printable(section.heading), bold) + "\n\n";
      if (!section.table.groups.empty()) table(section.table);
      for (const Cell& note : section.notes) out_ += toned(printable(note.text), note.tone) + '\n';
      if (!section.notes.empty()) out_ += '\n';
      if (!section.listing.empty()) out_ += section.listing + '\n';
    }
    if (!summary.empty() && !document.summary_first) out_ += summary + '\n';
    return std::move(out_);
  }

 private:
  static constexpr int bold = 1;

  std::string styled(const std::string& text, int style) const {
    return colour_ && style != 0 && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : text;
  }

  std::string toned(const std::string& text, Tone tone) const {
    return styled(text, std::array{0, 2, 32, 33, 31}.at(static_cast<std::size_t>(tone)));
  }

  void table(const Table& table) {
    std::vector<std::size_t> widths;
    Table::Line titles;
    Table::Line rules;
    for (const Column& column : table.columns) {
      std::size_t width = display_width(printable(column.title));
      for (const auto& lines : table.groups) {
        for (const Table::Line& line : lines)
          width = std::max(width, display_width(printable(line[widths.size()].text)));
      }
      // One very long cell shifts its own line, not all the others.
      widths.push_back(std::min<std::size_t>(width, 100));
      titles.push_back({column.title});
      rules.push_back({fmt::format("{:─<{}}", "", widths.back()), Tone::faint});
    }
    line(table, widths, titles, true);
    line(table, widths, rules, false);
    // Scenarios without a group would otherwise be double-spaced.
    for (std::size_t i = 0; i < table.groups.size(); ++i) {
      if (i > 0 && (table.groups[i - 1].size() > 1 || table.groups[i].size() > 1)) out_ += '\n';
      for (const Table::Line& cells : table.groups[i]) line(table, widths, cells, false);
    }
    out_ += '\n';
  }

  void line(const Table& table, const std::vector<std::size_t>& widths, const Table::Line& cells,
            bool is_title) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (table.columns[i].kind == Column::Kind::plot) continue;
      const std::string text = printable(cells[i].text);
      const std::string padding(widths[i] - std::min(widths[i], display_width(text)), ' ');
      const std::string shown = is_title ? styled(text, bold) : toned(text, cells[i].tone);
      out_ += table.columns[i].kind == Column::Kind::number ? padding + shown : shown + padding;
      out_ += "  ";
    }
    out_.erase(out_.find_last_not_of(' ') + 1);
    out_ += '\n';
  }

  bool colour_;
  std::string out_;
};

}  // namespace

std::string to_terminal(const Document& document, bool colour) { return Terminal(colour).render(document); }

}  // namespace percycle::reports
