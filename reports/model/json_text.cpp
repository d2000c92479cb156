#include "json_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "model/storage.hpp"

namespace percycle::reports {
namespace {

constexpr int nesting_limit = 64;
constexpr double infinity = std::numeric_limits<double>::infinity();

// Each stand-in is as long as its word, so that errors keep their positions.
constexpr std::array<std::pair<std::string_view, std::string_view>, 8> stand_ins{{
    {"-Infinity", "\"-I\"     "},
    {"Infinity", "\"I\"     "},
    {"-inf", "\"-I\""},
    {"inf", "\"I\""},
    {"-NaN", "\"N\" "},
    {"NaN", "\"N\""},
    {"-nan", "\"N\" "},
    {"nan", "\"N\""},
}};

void prepare(std::string& text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i) i += static_cast<std::size_t>(text[i] == '\\');
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > nesting_limit) {
      throw InputError(fmt::format("line {}: nested deeper than the limit of {} levels",
                                   1 + std::ranges::count(std::string_view(text).substr(0, i), '\n'),
                                   nesting_limit));
    } else if (c == '\0') {
      // The parser would take it for the end of the file.
      throw InputError(fmt::format("byte {} is zero: this is not UTF-8 text", i + 1));
    } else if (c == '-' || c == 'I' || c == 'i' || c == 'N' || c == 'n') {
      for (const auto& [word, stand_in] : stand_ins) {
        if (text.compare(i, word.size(), word) != 0) continue;
        text.replace(i, word.size(), stand_in);
        i += word.size() - 1;
        break;
      }
    }
  }
}

}  // namespace

Json parse_json(std::string text) {
  prepare(text);
  return Json::parse(text);
}

double number_from(const Json& value) {
  if (value == "NaN" || value == "N") return std::nan("");
  if (value == "Infinity" || value == "I") return infinity;
  if (value == "-Infinity" || value == "-I") return -infinity;
  return value.get<double>();
}

Json number_to_json(double number) {
  if (std::isfinite(number)) return number;
  return std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
}

std::string valid_utf8(const std::string& text) {
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace percycle::reports
