#include "renderers/render.hpp"

namespace percycle::reports {
namespace {

std::string field(std::string text, bool is_number) {
  // A spreadsheet would run these as formulas.
  if (!is_number && text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

std::string to_csv(const Sheet& sheet) {
  std::string out;
  for (const Column& column : sheet.columns) out += (out.empty() ? "" : ",") + field(column.title, false);
  out += "\r\n";
  for (const Sheet::Line& line : sheet.lines) {
    std::size_t at = 0;
    for (const auto& [column, text] : line) {
      out.append(column - at, ',');
      at = column;
      out += field(text, sheet.columns[column].kind == Column::Kind::number);
    }
    out.append(sheet.columns.size() - 1 - at, ',');
    out += "\r\n";
  }
  return out;
}

}  // namespace percycle::reports
