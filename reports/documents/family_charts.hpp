#pragma once

#include "cells.hpp"

namespace percycle::reports {

/// Time and bytes against each argument that varies within a family, with a line for each build and each
/// value of the other arguments.
std::vector<Chart> family_charts(const Rows& rows);

}  // namespace percycle::reports
