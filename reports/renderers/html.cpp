#include <fmt/format.h>

#include <array>

#include "documents/text.hpp"
#include "renderers/render.hpp"

namespace percycle::reports {
namespace {

constexpr std::string_view stylesheet =
#include "stylesheet.inc"
    ;

const char* class_of(Tone tone) {
  return std::array{"", "faint", "good", "warning", "bad"}.at(static_cast<std::size_t>(tone));
}

const char* class_of(const Column& column) {
  return std::array{"text", "number", "plot"}.at(static_cast<std::size_t>(column.kind));
}

std::string svg_of(const Plot& plot) {
  std::string shapes;
  if (plot.bar) {
    shapes +=
        fmt::format(R"(<rect y="2" width="{:.1f}" height="10"/><path d="M{:.1f} 3v8m0-4H{:.1f}m0-4v8"/>)",
                    std::max(200 * plot.bar->value, 0.8), 200 * *plot.bar->low, 200 * *plot.bar->high);
  }
  if (!plot.ticks.empty()) {
    shapes += R"(<path class="axis" d="M0 7H200"/><path class="ticks" d=")";
    for (const double tick : plot.ticks) shapes += fmt::format("M{:.0f} 2v10", 200 * tick);
    shapes += R"("/>)";
  }
  return shapes.empty() ? ""
                        : R"(<svg viewBox="-1 0 202 14" preserveAspectRatio="none" aria-hidden="true">)" +
                              shapes + "</svg>";
}

std::string table_of(const Table& table) {
  std::string out = R"(<div class="scroll" tabindex="0"><table><thead><tr>)";
  for (const Column& column : table.columns) {
    out += fmt::format(R"(<th class="{}">{}</th>)", class_of(column), markup_escaped(column.title));
  }
  out += "</tr></thead>\n";
  for (const auto& lines : table.groups) {
    out += "<tbody>";
    for (const Table::Line& cells : lines) {
      out += "<tr>";
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const Cell& cell = cells[i];
        out +=
            fmt::format(R"(<td class="{} {}"{}>{}{}</td>)", class_of(table.columns[i]), class_of(cell.tone),
                        cell.heat ? fmt::format(R"( style="--heat:{:.2f}")", *cell.heat) : "",
                        markup_escaped(cell.text), svg_of(cell.plot));
      }
      out += "</tr>\n";
    }
    out += "</tbody>";
  }
  return out + "</table></div>\n";
}

std::string paragraph(const Cell& cell) {
  return fmt::format("<p class=\"{}\">{}</p>\n", class_of(cell.tone), markup_escaped(cell.text));
}

}  // namespace

std::string to_html(const Document& document) {
  std::string out = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}</title><style>\n{1}</style></head>\n<body><h1>{0}</h1>\n{2}",
      markup_escaped(document.title), stylesheet, paragraph(document.summary));
  for (const Section& section : document.sections) {
    out += "<section>";
    if (!section.heading.empty()) out += fmt::format("<h2>{}</h2>\n", markup_escaped(section.heading));
    if (!section.table.groups.empty()) out += table_of(section.table);
    for (const Cell& note : section.notes) out += paragraph(note);
    if (!section.listing.empty())
      out += fmt::format("<pre>{}</pre>\n", markup_escaped_lines(section.listing));
    if (section.flame_graph) out += to_flame_graph(*section.flame_graph, section.compared_with);
    if (!section.charts.empty()) {
      out += R"(<div class="charts">)";
      for (const Chart& chart : section.charts) out += to_figure(chart);
      out += "</div>";
    }
    out += "</section>\n";
  }
  return out + "</body></html>\n";
}

}  // namespace percycle::reports
