// One cause of a failed gate.
#pragma once

#include <functional>
#include <string>

#include "documents/document.hpp"

namespace percycle::reports {

using NameRow = std::function<std::string(const RowKey&)>;

Section section_of(const Explanation& explanation, const NameRow& name);
/// Its figures as plain lines.
std::string listing_of(const Explanation& explanation);

}  // namespace percycle::reports
