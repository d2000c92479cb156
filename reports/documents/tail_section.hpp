// The percentiles of rows whose cycles were timed one by one.
#pragma once

#include "documents/cells.hpp"

namespace percycle::reports {

/// "p99.9", or "max".
std::string percentile_name(double percent);

/// Its table is empty if no row has a tail.
Section tail_section(const Rows& rows, bool name_build);

/// One for each group of rows, or for one row.
std::vector<Chart> tail_charts(const Rows& rows, bool name_build);

}  // namespace percycle::reports
