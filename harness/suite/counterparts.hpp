// An old build beside a new one: what each of them loads.
#pragma once

#include <string>
#include <vector>

#include "suite/binary.hpp"

namespace percycle::harness {

/// A copy of a build tree still names the libraries of the tree that it was copied from. Returns the old
/// binary, made to load its own. Throws if it would load one of the new build's and has none.
Binary with_own_libraries(Binary old, const Binary& now);

struct Difference {
  std::vector<std::string> files;  // the names of those whose code or data differ
  bool identical = false;          // none do, neither side can load any more, and both have the same data
};

Difference difference_between(const Binary& old, const Binary& now);

}  // namespace percycle::harness
