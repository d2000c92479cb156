// The backends as they are installed here.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "allocators/backends.hpp"
#include "process/system.hpp"

namespace percycle::harness {

struct Allocator {
  const allocators::Backend* backend;
  fs::path library = {};  // to preload; empty if the program has it already
};

std::optional<Allocator> find_allocator(const allocators::Backend& backend);

/// "all" means all that are installed. Naming a missing one is an error.
std::vector<Allocator> allocators_named(const std::vector<std::string>& names);

}  // namespace percycle::harness
