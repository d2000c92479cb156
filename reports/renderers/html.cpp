#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "documents/text.hpp"
#include "renderers/render.hpp"

namespace percycle::reports {
namespace {

constexpr std::string_view stylesheet =
#include "report.css.inc"
    ;
constexpr std::string_view script =
#include "report.js.inc"
    ;

// Later rows are hidden until the script has run, so that they are never laid out in vain.
constexpr std::size_t first_rows = 300;
// Longer text may be broken anywhere.
constexpr std::size_t short_text = 24;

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
    shapes += R"(<path class="axis" d="M0 7H200M100 0v14"/><path class="ticks" d=")";
    for (const double tick : plot.ticks) shapes += fmt::format("M{:.0f} 2v10", 200 * tick);
    shapes += R"("/>)";
  }
  return shapes.empty() ? ""
                        : R"(<svg viewBox="-1 0 202 14" preserveAspectRatio="none" aria-hidden="true">)" +
                              shapes + "</svg>";
}

std::string html_of(const Section& section);

std::string html_of(const Cell& cell, const Column& column, const std::vector<Section>& details) {
  std::string out =
      fmt::format(R"(<td class="{} {}{}")", class_of(column), class_of(cell.tone),
                  column.kind == Column::Kind::text && cell.text.size() > short_text ? " long" : "");
  if (cell.heat) out += fmt::format(R"( style="--heat:{:.2f}")", *cell.heat);
  if (cell.value && std::isfinite(*cell.value)) out += fmt::format(R"( data-value="{:.9g}")", *cell.value);
  if (details.empty()) return fmt::format("{}>{}{}</td>", out, markup_escaped(cell.text), svg_of(cell.plot));
  // As text, which a browser reads several times faster than elements.
  out += fmt::format(R"(><button aria-expanded="false">{}</button><script type="text/html">)",
                     markup_escaped(cell.text));
  for (const Section& section : details) out += html_of(section);
  return out + "</script></td>";
}

std::string html_of(const Table& table) {
  std::string out = R"(<div class="scroll"><table><thead><tr>)";
  for (const Column& column : table.columns)
    out += fmt::format(R"(<th class="{}">{}</th>)", class_of(column), markup_escaped(column.title));
  out += "</tr></thead>\n<tbody>";
  for (std::size_t count = 0; const auto& lines : table.groups) {
    for (const Table::Line& cells : lines) {
      const std::vector<Section> details = cells[0].details ? cells[0].details() : std::vector<Section>{};
      const bool is_profiled = std::ranges::any_of(
          details, [](const Section& section) { return section.flame_graph.has_value(); });
      const std::string classes =
          fmt::format("{}{}{}", &cells == lines.data() ? "first " : "", is_profiled ? "profiled " : "",
                      ++count > first_rows ? "more" : "");
      out += classes.empty() ? "<tr>" : fmt::format(R"(<tr class="{}">)", classes);
      out += html_of(cells[0], table.columns[0], details);
      for (std::size_t i = 1; i < cells.size(); ++i) out += html_of(cells[i], table.columns[i], {});
      out += "</tr>\n";
    }
  }
  return out + "</tbody></table></div>\n";
}

std::string paragraph(const Cell& cell) {
  return fmt::format("<p class=\"{}\">{}</p>\n", class_of(cell.tone), markup_escaped(cell.text));
}

// What is wrong comes before a table, which may be long.
std::string html_of(const Section& section) {
  std::string out = "<section>";
  if (!section.heading.empty()) out += fmt::format("<h2>{}</h2>\n", markup_escaped(section.heading));
  for (const Cell& note : section.notes) out += note.tone == Tone::bad ? paragraph(note) : "";
  if (!section.table.groups.empty()) out += html_of(section.table);
  for (const Cell& note : section.notes) out += note.tone != Tone::bad ? paragraph(note) : "";
  if (!section.listing.empty()) out += fmt::format("<pre>{}</pre>\n", markup_escaped_lines(section.listing));
  if (section.flame_graph) out += to_flame_graph(*section.flame_graph, section.compared_with);
  if (!section.charts.empty()) {
    out += R"(<div class="charts">)";
    for (const Chart& chart : section.charts) out += to_figure(chart);
    out += "</div>";
  }
  return out + "</section>\n";
}

}  // namespace

std::string to_html(const Document& document) {
  std::string out = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}</title><style>\n{1}</style>"
      "<script type=\"text/javascript\">document.documentElement.className = 'scripted';</script></head>\n"
      "<body><header><h1>{0}</h1>\n{2}<dl>",
      markup_escaped(document.title), stylesheet, paragraph(document.summary));
  for (const auto& [title, figure] : document.highlights) {
    out += fmt::format(R"(<div><dt>{}</dt><dd class="{}">{}</dd></div>)", markup_escaped(title),
                       class_of(figure.tone), markup_escaped(figure.text));
  }
  out += "</dl></header>\n";
  for (const Section& section : document.sections) out += section.is_in_a_row ? "" : html_of(section);
  return out + fmt::format("<script type=\"text/javascript\">\n{}</script></body></html>\n", script);
}

}  // namespace percycle::reports
