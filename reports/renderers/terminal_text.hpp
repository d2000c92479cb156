// Text by the columns that it takes on a terminal.
#pragma once

#include <string>
#include <vector>

namespace percycle::reports {

std::size_t display_width(std::string_view text);

/// Breaks at spaces where it can. The first line has room for `first` columns, and the others for `rest`.
std::vector<std::string> wrapped(std::string_view text, std::size_t first, std::size_t rest);

}  // namespace percycle::reports
