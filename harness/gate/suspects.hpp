#pragma once

#include "measure/cell.hpp"
#include "reports/verdict.hpp"

namespace percycle::harness {

/// If the cell allocates more than its baseline or its budget, gives its finding the stacks that allocate,
/// the likeliest first. With the old build at hand, those that it had too are left out.
void name_suspects(reports::Verdict& verdict, std::size_t finding, const Cell& cell,
                   const reports::Row* before, const Cell* old_build);

}  // namespace percycle::harness
