#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/results.hpp"

namespace percycle::harness {

/// Sums the output of heaptrack_interpret by stack, most bytes first. `binary` is the scenario's file.
std::vector<reports::Stack> stacks_in(const std::string& records, const std::filesystem::path& binary);

}  // namespace percycle::harness
