// One cause of a failed gate.
#pragma once

#include <functional>
#include <string>

#include "documents/document.hpp"

namespace percycle::reports {

using NameRow = std::function<std::string(const RowKey&)>;
/// Names the configuration and the allocator only if the verdict has several.
NameRow row_names_for(const Verdict& verdict);

Section section_of(const Explanation& explanation, const NameRow& name);
/// Its figures as plain lines.
std::string listing_of(const Explanation& explanation);

}  // namespace percycle::reports
