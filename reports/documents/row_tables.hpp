#pragma once

#include "cells.hpp"

namespace percycle::reports {

/// A line for each row. What is the same in all of them becomes a note.
Section row_section(const Rows& rows, const Ratios& ratios, bool name_build);

/// A column for each configuration; if there is just one, for each allocator.
Section matrix_section(const Rows& rows, const Ratios& ratios, bool with_ratios);

}  // namespace percycle::reports
