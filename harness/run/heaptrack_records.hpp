#pragma once

#include <string>
#include <vector>

#include "symbols/symbols.hpp"

namespace percycle::harness {

/// Sums the output of heaptrack_interpret by stack, most bytes first. Its addresses are named by `symbols`,
/// because heaptrack's own names sometimes lack the inlined calls, and with them the user's line.
std::vector<reports::Stack> stacks_in(const std::string& records, Symbols& symbols);

}  // namespace percycle::harness
