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

bool is_control(char c) { return c > 0 && c < ' ' && c != '\n'; }

// Returns the place of the closing quote, and notes in `mended` what must stand in place of the string's
// text.
std::size_t scan_string(std::string_view text, std::size_t start, bool is_label,
                        std::map<std::size_t, std::pair<std::size_t, std::string>>& mended) {
  std::size_t end = start;
  for (; end < text.size() && text[end] != '"'; ++end) end += static_cast<std::size_t>(text[end] == '\\');
  const std::string_view raw = text.substr(start, end - start);
  const auto is_suspect = [&](char c) {
    return is_control(c) || (is_label && static_cast<unsigned char>(c) >= 0x80);
  };
  if (end >= text.size() || std::ranges::none_of(raw, is_suspect)) return end;
  auto& [length, escaped] = mended[start];
  length = raw.size();
  for (const char c : is_label ? valid_utf8(std::string(raw)) : std::string(raw))
    escaped += is_control(c) ? fmt::format("\\u{:04x}", static_cast<int>(c)) : std::string(1, c);
  return end;
}

void prepare(std::string& text) {
  std::map<std::size_t, std::pair<std::size_t, std::string>> mended;
  int depth = 0;
  bool is_label = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      const std::size_t start = i + 1;
      i = scan_string(text, start, is_label, mended);
      const std::string_view key = std::string_view(text).substr(start, i - start);
      is_label = key == "label" || key == "error_message" || key == "skip_message";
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
  if (mended.empty()) return;
  std::string whole;
  std::size_t done = 0;
  for (const auto& [start, repair] : mended) {
    whole.append(text, done, start - done).append(repair.second);
    done = start + repair.first;
  }
  text = std::move(whole.append(text, done));
}

}  // namespace

Json parse_json(std::string text) {
  prepare(text);
  return Json::parse(text);
}

double number_from(const Json& value) {
  if (!value.is_string()) return value.get<double>();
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
