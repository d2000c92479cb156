#pragma once

#include "measure/cell.hpp"

namespace percycle::harness {

/// Whether a slowdown is down to where the linker put the code: both builds execute the same instructions, at
/// different addresses, with the same simulated cache misses and mispredictions. False without valgrind.
bool only_moved(const Cell& old, const Cell& now, double old_ns, double ratio);

}  // namespace percycle::harness
