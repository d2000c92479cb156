// Numbers and names for people. No figure above zero is ever shown as 0.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/results.hpp"

namespace percycle::reports {

/// 1,234,567
std::string grouped(std::uint64_t number);
/// Three significant digits, or all before the point: 0.00123, 4.50, 1,234.
std::string significant(double number);
/// Whole numbers as they are, others with enough digits to show that they are not whole.
std::string amount(double number);
std::string nanoseconds(double ns);
/// In the unit that suits it: 1.00 s, 4.41 ms, 18.0 ns.
std::string duration(double ns);
/// With a space and a prefix, for a unit to follow: "1.50 k", "2.00 Mi", "12.0 ". `base` is 1000 or 1024.
std::string scaled(double number, int base);
/// 1.222 gives +22.2%.
std::string percent_change(double ratio);
/// "1 row", "2 rows"
std::string counted(std::uint64_t count, std::string_view noun);

/// A long function name without its template arguments and parameters, which can fill a screen.
std::string short_name(std::string_view function);

/// Control characters become visible, so that text stays on its line and cannot steer a terminal.
std::string printable(std::string_view text);
/// Printable, and safe inside an XML or HTML element or attribute.
std::string markup_escaped(std::string_view text);
/// The same, keeping line breaks.
std::string markup_escaped_lines(std::string_view text);

}  // namespace percycle::reports
