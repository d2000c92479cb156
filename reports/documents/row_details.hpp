#pragma once

#include "documents/document.hpp"

namespace percycle::reports {

/// What a row opens to on a page: its samples, its first cycle against the steady ones, and its profiles.
Details details_of(const Row& row);

/// "10 to 12 B in 1 to 2 allocations over 100 cycles"
std::string range_of(const Counts& counts);

}  // namespace percycle::reports
