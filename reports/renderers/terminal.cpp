// Nothing is cut to make a table fit. A cell that is too long for its column gets a line of its own, and
// columns for which there is no room follow their row as text.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "documents/text.hpp"
#include "renderers/render.hpp"
#include "terminal_text.hpp"

namespace percycle::reports {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t indent = 4;
constexpr std::size_t narrowest_text = 10;
// Where width is no limit, one very long cell still must not push all the others aside.
constexpr std::size_t widest_column = 100;
constexpr int bold = 1;

struct Piece {
  std::string text;
  std::size_t width = 0;
  int style = 0;
};

Piece piece_of(const std::string& raw, int style) {
  std::string text = printable(raw);
  const std::size_t width = display_width(text);
  return {std::move(text), width, style};
}

int style_of(Tone tone) { return std::array{0, 2, 32, 33, 31}.at(static_cast<std::size_t>(tone)); }

/// A table without its plots. The first line has the titles, and an empty line parts two groups.
struct Grid {
  std::vector<bool> is_number;
  std::vector<std::size_t> widths;
  std::vector<std::vector<Piece>> lines{1};

  explicit Grid(const Table& table) {
    for (const Column& column : table.columns) {
      if (column.kind == Column::Kind::plot) continue;
      is_number.push_back(column.kind == Column::Kind::number);
      widths.push_back(lines[0].emplace_back(piece_of(column.title, bold)).width);
    }
    for (std::size_t i = 0; i < table.groups.size(); ++i) {
      // Scenarios without a group would otherwise be double-spaced.
      if (i > 0 && (table.groups[i - 1].size() > 1 || table.groups[i].size() > 1)) lines.emplace_back();
      for (const Table::Line& cells : table.groups[i]) add(table, cells);
    }
  }

  void add(const Table& table, const Table::Line& cells) {
    std::vector<Piece>& line = lines.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (table.columns[i].kind == Column::Kind::plot) continue;
      const std::size_t width = line.emplace_back(piece_of(cells[i].text, style_of(cells[i].tone))).width;
      widths[line.size() - 1] = std::max(widths[line.size() - 1], std::min(width, widest_column));
    }
  }
};

/// The widths of the columns that stay in the table.
using Layout = std::vector<std::size_t>;

std::size_t width_of(const Layout& layout) {
  return std::accumulate(layout.begin(), layout.end(), gap * (layout.size() - 1));
}

// Narrows that one of the first `count` columns by what they lack, if it can be.
std::optional<Layout> narrowed(const Grid& grid, std::size_t count, std::size_t column, std::size_t room) {
  Layout layout(grid.widths.begin(), grid.widths.begin() + static_cast<std::ptrdiff_t>(count));
  const std::size_t lack = std::max(width_of(layout), room) - room;
  if (lack > 0 && (grid.is_number[column] || layout[column] < lack + narrowest_text)) return std::nullopt;
  layout[column] -= lack;
  return layout;
}

// A row of several lines is harder to read, and most of all one whose figures have left their columns.
std::size_t cost_of(const Grid& grid, const Layout& layout) {
  std::size_t cost = 0;
  for (const std::vector<Piece>& line : grid.lines) {
    bool spills = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (i < layout.size()) cost += static_cast<std::size_t>(line[i].width > layout[i]);
      if (i < layout.size() || line[i].width == 0) continue;
      cost += static_cast<std::size_t>(!std::exchange(spills, true)) +
              static_cast<std::size_t>(grid.is_number[i]);
    }
  }
  return cost;
}

Layout best_layout(const Grid& grid, std::size_t room) {
  Layout best{std::min(grid.widths[0], room)};
  std::size_t least = SIZE_MAX;
  for (std::size_t count = grid.widths.size(); count > 0 && least > 0; --count) {
    for (std::size_t column = count; column-- > 0 && least > 0;) {
      const std::optional<Layout> layout = narrowed(grid, count, column, room);
      const std::size_t cost = layout ? cost_of(grid, *layout) : SIZE_MAX;
      if (cost < least) best = *layout;
      least = std::min(least, cost);
    }
  }
  return best;
}

class Printer {
 public:
  explicit Printer(const Screen& screen)
      : colour_(screen.colour), room_(screen.width.value_or(SIZE_MAX / 2)), fits_(screen.width) {}

  std::string render(const Document& document) && {
    if (document.summary_first) paragraph(document.summary.text, style_of(document.summary.tone));
    if (document.summary_first) end_line();
    for (const Section& section : document.sections) {
      if (!section.detail) print(section);
    }
    if (!document.summary.text.empty() && !document.summary_first)
      paragraph(document.summary.text, style_of(document.summary.tone));
    return std::move(out_);
  }

 private:
  void print(const Section& section) {
    if (!section.heading.empty()) paragraph(section.heading, bold);
    if (!section.heading.empty()) end_line();
    if (!section.table.groups.empty()) print(Grid(section.table));
    for (const Cell& note : section.notes) paragraph(note.text, style_of(note.tone));
    if (!section.notes.empty()) end_line();
    std::string_view listing = section.listing;
    for (std::size_t end = 0; (end = listing.find('\n')) != std::string_view::npos;
         listing.remove_prefix(end + 1))
      paragraph(std::string(listing.substr(0, end)), 0, 2 * indent);
    if (!section.listing.empty()) end_line();
  }

  void print(const Grid& grid) {
    const Layout layout = fits_ ? best_layout(grid, room_) : grid.widths;
    for (const std::vector<Piece>& line : grid.lines) {
      const bool is_titles = &line == grid.lines.data();
      if (!line.empty()) print(grid, layout, line);
      if (!line.empty() && !is_titles) spill(grid, layout.size(), line);
      end_line();
      if (!is_titles) continue;
      for (const std::size_t width : layout)
        write({fmt::format("{:─<{}}", "", width), width, style_of(Tone::faint)}, at_ == 0 ? 0 : at_ + gap);
      end_line();
    }
    end_line();
  }

  void print(const Grid& grid, const Layout& layout, const std::vector<Piece>& line) {
    for (std::size_t i = 0, start = 0; i < layout.size(); start += layout[i++] + gap) {
      const Piece& piece = line[i];
      if (piece.width == 0) continue;
      if (fits_ && at_ > 0 && at_ + gap > start) end_line();
      const std::size_t place =
          start + (grid.is_number[i] ? layout[i] - std::min(layout[i], piece.width) : 0);
      // Text that would make a tall, thin column goes below its row.
      const bool goes_below = start + piece.width > room_ && room_ - start < room_ / 3;
      if (goes_below) end_line();
      flow(piece, goes_below ? indent : std::max(place, at_ == 0 ? 0 : at_ + gap),
           goes_below ? indent : std::max(start, gap));
    }
  }

  void spill(const Grid& grid, std::size_t first, const std::vector<Piece>& line) {
    for (bool is_first = true; first < line.size(); ++first) {
      if (line[first].width == 0) continue;
      const Piece& title = grid.lines[0][first];
      const Piece piece = grid.is_number[first]
                              ? Piece{title.text + '=' + line[first].text,
                                      title.width + 1 + line[first].width, line[first].style}
                              : line[first];
      if (std::exchange(is_first, false) || at_ + gap + piece.width > room_) end_line();
      flow(piece, at_ == 0 ? indent : at_ + gap, indent);
    }
  }

  void paragraph(const std::string& text, int style, std::size_t hanging = gap) {
    flow(piece_of(text, style), 0, hanging);
    end_line();
  }

  void flow(const Piece& piece, std::size_t place, std::size_t hanging) {
    bool is_first = true;
    for (const std::string& part : wrapped(piece.text, room_ - place, room_ - hanging)) {
      if (!is_first) end_line();
      write({part, display_width(part), piece.style}, std::exchange(is_first, false) ? place : hanging);
    }
  }

  void write(const Piece& piece, std::size_t place) {
    out_.append(place - at_, ' ');
    out_ +=
        colour_ && piece.style != 0 ? fmt::format("\x1b[{}m{}\x1b[0m", piece.style, piece.text) : piece.text;
    at_ = place + piece.width;
  }

  void end_line() {
    out_ += '\n';
    at_ = 0;
  }

  bool colour_;
  std::size_t room_;
  bool fits_;
  std::size_t at_ = 0;
  std::string out_;
};

}  // namespace

std::string to_terminal(const Document& document, const Screen& screen) {
  return Printer(screen).render(document);
}

}  // namespace percycle::reports
