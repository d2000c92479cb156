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

std::string to_csv(const Table& table) {
  std::string out;
  const auto line = [&](auto field_at) {
    for (std::size_t i = 0; i < table.columns.size(); ++i) out += (i > 0 ? "," : "") + field_at(i);
    out += "\r\n";
  };
  line([&](std::size_t i) { return field(table.columns[i].title, false); });
  for (const auto& lines : table.groups) {
    for (const Table::Line& cells : lines) {
      line(
          [&](std::size_t i) { return field(cells[i].text, table.columns[i].kind == Column::Kind::number); });
    }
  }
  return out;
}

}  // namespace percycle::reports
