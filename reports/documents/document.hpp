// The one model that every renderer serialises. All strings are plain text.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/history.hpp"
#include "model/results.hpp"
#include "model/verdict.hpp"

namespace percycle::reports {

enum class Tone : std::uint8_t { plain, faint, good, warning, bad };

/// Positions are fractions of the cell's width.
struct Plot {
  std::optional<Estimate> bar = {};
  std::vector<double> ticks = {};
};

struct Section;
/// Made on demand, from the results that the document describes. Those must still exist.
using Details = std::function<std::vector<Section>()>;

struct Cell {
  std::string text = {};
  Tone tone = Tone::plain;
  std::optional<double> heat = {};  // 0 for a row's best, 1 for far worse
  Plot plot = {};
  std::optional<double> value = {};  // to sort by
  Details details = {};              // that its line opens to, on a page
};

struct Column {
  enum class Kind : std::uint8_t { text, number, plot };
  std::string title;
  Kind kind = Kind::text;
};

struct Table {
  using Line = std::vector<Cell>;
  std::vector<Column> columns = {};
  std::vector<std::vector<Line>> groups = {};

  /// Removes the columns that have nothing in them.
  void drop_empty_columns();
};

enum class Quantity : std::uint8_t { time, bytes };

struct Series {
  std::string name = {};
  std::map<double, double> points = {};  // ns or bytes per cycle, at the chart's ticks
};

struct Chart {
  std::string title;
  Quantity quantity = Quantity::time;
  std::string across = {};  // what the ticks are
  std::map<double, std::string> ticks = {};
  std::vector<Series> series = {};
};

struct Section {
  std::string heading = {};
  Table table = {};
  std::vector<Cell> notes = {};
  std::string listing = {};  // preformatted
  std::optional<Profile> flame_graph = {};
  std::optional<Profile> compared_with = {};  // makes the flame graph a differential one
  std::vector<Chart> charts = {};             // only in HTML
  bool detail = false;                        // left out on a terminal, folded in Markdown
  bool is_in_a_row = false;                   // on a page, which need not repeat it
};

struct Document {
  std::string title;
  Cell summary = {};
  std::vector<Section> sections = {};
  bool summary_first = false;                                 // on a terminal too
  std::vector<std::pair<std::string, Cell>> highlights = {};  // at the top of a page
};

/// Most of its fields may be empty, so a line holds only the others, by their columns in rising order.
struct Sheet {
  using Line = std::vector<std::pair<std::size_t, std::string>>;
  std::vector<Column> columns = {};
  std::vector<Line> lines = {};
};

/// `reference` is the row or the family that ratios refer to, in place of each group's baseline.
Document describe(const Results& results, const std::string& reference = "");
Document describe(const Verdict& verdict);
Document describe(const History& history);
/// Only the call sites of profiled rows.
Document describe_profiles(const Results& results);

/// Every figure of every row at full precision, for CSV.
Sheet flat_table(const Results& results, const std::string& reference = "");
Sheet flat_table(const Verdict& verdict);
Sheet flat_table(const History& history);

}  // namespace percycle::reports
