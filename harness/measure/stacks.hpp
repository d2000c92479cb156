// The stacks pass: the count pass again, with heaptrack listening.
#pragma once

#include <string>

#include "measure/cell.hpp"

namespace percycle::harness {

struct Heaptrack {
  fs::path library;
  fs::path interpreter;
};

/// Throws, naming the package, if it is not installed.
Heaptrack require_heaptrack();

struct Recording {
  reports::Counts counts;
  reports::Profile profile;
  std::string heaptrack_file;  // as heaptrack's own tools read it
};

/// The profile's totals are checked against the counter's.
Recording record_stacks(const Cell& cell, std::uint64_t cycles);

}  // namespace percycle::harness
