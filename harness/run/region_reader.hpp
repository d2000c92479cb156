// Reads what one run of a program has left in its file of regions.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/observations.hpp"

namespace percycle::harness {

struct RegionRun {
  struct Label {
    reports::Call call;  // all its entries, on all threads
    reports::Recording recording;
    std::optional<reports::Ending> ending;
  };

  std::map<std::string, Label> labels;
  std::vector<std::string> order;  // as they were first entered
  std::string malloc_library;
  std::optional<reports::Ending> ending;  // of all labels
};

/// `seconds` is how long the whole program took.
RegionRun read_regions(const std::filesystem::path& file, const std::filesystem::path& binary,
                       reports::Instrument instrument, double seconds);

}  // namespace percycle::harness
