#include "documents/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace percycle::reports {
namespace {

std::string with_decimals(double number, int decimals) {
  std::string text = fmt::format("{:.{}f}", number, decimals);
  const std::size_t first_digit = number < 0 ? 1 : 0;
  for (std::size_t end = std::min(text.find('.'), text.size()); end > first_digit + 3; end -= 3) {
    text.insert(end - 3, 1, ',');
  }
  return text;
}

int decimals_for(double number, int digits) {
  return std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(std::abs(number)))));
}

bool is_extreme(double number) {
  return !std::isfinite(number) || std::abs(number) >= 1e15 || std::abs(number) < 1e-9;
}

}  // namespace

std::string grouped(std::uint64_t number) { return with_decimals(static_cast<double>(number), 0); }

std::string significant(double number) {
  if (is_extreme(number)) return fmt::format("{:.3g}", number);
  // 9.999 rounds to a number with one digit more.
  return with_decimals(number, decimals_for(number * 1.0005, 3));
}

std::string amount(double number) {
  if (is_extreme(number)) return significant(number);
  const double fraction = std::abs(number - std::round(number));
  if (fraction == 0) return with_decimals(number, 0);
  std::string text =
      with_decimals(number, std::max(decimals_for(number, 3), std::min(decimals_for(fraction, 1), 9)));
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text += '0';
  return text;
}

std::string nanoseconds(double ns) { return ns < 0.01 ? "<0.01" : significant(ns); }

std::string duration(double ns) {
  constexpr std::array units{"ns", "µs", "ms", "s"};
  std::size_t unit = 0;
  for (; ns >= 999.5 && unit + 1 < units.size(); ++unit) ns /= 1000;
  return fmt::format("{} {}", nanoseconds(ns), units[unit]);
}

std::string scaled(double number, int base) {
  constexpr std::array prefixes{"p", "n", "µ", "m", "", "k", "M", "G", "T", "P", "E"};
  constexpr std::size_t none = 4;
  std::size_t prefix = none;
  for (; std::isfinite(number) && std::abs(number) >= base - 0.5 && prefix + 1 < prefixes.size(); ++prefix)
    number /= base;
  for (; number != 0 && std::abs(number) < 0.9995 && prefix > 0 && prefix <= none; --prefix) number *= 1000;
  const bool binary = base == 1024 && prefix > none;
  return fmt::format("{} {}{}", number == std::round(number) ? amount(number) : significant(number),
                     binary && prefix == none + 1 ? "K" : prefixes[prefix], binary ? "i" : "");
}

std::string percent_change(double ratio) {
  const double percent = (ratio - 1) * 100;
  return percent >= 1000 ? "+" + significant(percent) + "%" : fmt::format("{:+.1f}%", percent);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : noun.ends_with("ch") ? "es" : "s");
}

std::string short_name(std::string_view function) {
  constexpr std::size_t readable = 60;
  if (function.size() <= readable) return std::string(function);
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string whole(function);
  for (std::size_t at = 0; (at = whole.find(anonymous, at)) != std::string::npos;)
    whole.erase(at, anonymous.size());
  std::string name;
  int depth = 0;
  for (const char c : whole) {
    const bool opens = (c == '<' || c == '(') && !name.ends_with("operator");
    if ((c == '>' || c == ')') && depth > 0) --depth;
    if (depth == 0) name += c;
    if (opens) ++depth;
  }
  return depth == 0 ? name : whole;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    if (byte == 0xC2 && next >= 0x80 && next < 0xA0) {  // the second block of control characters
      shown += fmt::format("\\x{:02x}", next);
      ++i;
    } else if (text.substr(i).starts_with("\xEF\xBF\xBE") || text.substr(i).starts_with("\xEF\xBF\xBF")) {
      shown += text[i + 2] == '\xBE' ? "\\ufffe" : "\\uffff";  // XML forbids these two
      i += 2;
    } else if (byte < 0x20 || byte == 0x7F) {
      shown += byte == '\n' ? std::string("\\n") : fmt::format("\\x{:02x}", byte);
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::string markup_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    switch (c) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

std::string markup_escaped_lines(std::string_view text) {
  std::string escaped;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    escaped += markup_escaped(text.substr(0, end)) + '\n';
  }
  return escaped + markup_escaped(text);
}

}  // namespace percycle::reports
