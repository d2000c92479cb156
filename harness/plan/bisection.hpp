// Which commits to compare, to find each step of a change.
#pragma once

#include <functional>
#include <set>

#include "analysis/policy.hpp"
#include "model/history.hpp"

namespace percycle::harness {

struct Question {
  std::size_t from = 0;
  std::size_t to = 0;
  std::set<reports::RowKey> rows = {};  // none means all: the comparison of the ends
  bool wants_causes = false;
};

/// Runs two commits side by side. Throws InputError if one cannot be built or started.
using Answerer = std::function<reports::Verdict(const Question&)>;

/// Compares the ends, and then both halves of each range in which a row has changed.
reports::History bisect(std::vector<reports::Commit> commits, const Answerer& answer, const Policy& policy);

}  // namespace percycle::harness
