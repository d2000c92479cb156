// The gate's rules for figures that are already measured. docs/gate.md lists them.
#pragma once

#include <functional>
#include <vector>

#include "reports/verdict.hpp"

namespace percycle::harness {

/// Bytes, allocations, and the bytes still held at the end.
std::vector<reports::Change> compare_counts(const reports::Row& before, const reports::Row& after);
std::vector<reports::Change> compare_instructions(const reports::Row& before, const reports::Row& after);

/// Times from different runs are only shown, unless there is a `threshold` to judge them by.
reports::Change compare_stored_times(const reports::Row& before, const reports::Row& after,
                                     std::optional<double> threshold);

/// Where each side has a single configuration, or a single allocator, they are counterparts whatever their
/// names.
void name_like(std::vector<reports::Row>& baseline, const std::vector<reports::RowKey>& candidates);

using CompareTimes = std::function<reports::Change(const reports::Row& before, const reports::Row& after)>;

/// A finding for each candidate row, in order, and then for each baseline row that has none.
reports::Verdict compare(const std::vector<reports::Row>& baseline,
                         const std::vector<reports::Row>& candidate, const CompareTimes& compare_times);

}  // namespace percycle::harness
