// How rows changed over a range of commits. Numbers in it that name commits are places in `commits`.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/verdict.hpp"

namespace percycle::reports {

struct Commit {
  std::string id;
  std::string subject;
  bool is_merge = false;
};

/// Per cycle.
struct Reading {
  std::optional<double> ns = {};
  std::optional<double> bytes = {};
};

/// A change that lies after `from`, up to and including `to`.
struct Change {
  std::size_t from = 0;
  std::size_t to = 0;
  Verdict verdict = {};    // of the rows and the measures that changed
  bool is_spread = false;  // neither half shows it by itself
};

struct History {
  std::vector<Commit> commits;
  Verdict ends = {};
  std::vector<Change> changes = {};                     // the oldest first
  std::map<std::size_t, std::string> passed_over = {};  // with the reason
  std::map<RowKey, std::map<std::size_t, Reading>> readings = {};
  bool interrupted = false;
};

}  // namespace percycle::reports
