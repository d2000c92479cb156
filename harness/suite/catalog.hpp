// From the command line's choices to the cells of the matrix.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/scenario.hpp"
#include "suite/binary.hpp"

namespace percycle::harness {

struct Selection {
  std::vector<std::string> files =
      {};  // plugins, folders of them and programs; none means the built-in scenarios
  std::vector<std::string> arguments = {};
  std::vector<std::string> scenarios = {};
  std::vector<std::string> excluded = {};
  std::vector<std::string> configs = {};
  std::vector<std::string> allocators = {};
  std::optional<reports::Shard> shard = {};

  bool includes(const std::string& scenario) const;
};

/// One scenario in one configuration on one allocator.
struct Target {
  reports::RowKey key;
  std::shared_ptr<const Binary> binary;
  reports::Scenario scenario;
  Allocator allocator;
};

struct Catalog {
  std::vector<Target> targets;  // of this shard, a scenario's cells side by side
  std::vector<reports::RowKey> of_other_shards;
  std::optional<reports::Shard> shard;
};

/// Runs the binary, to learn what it registers.
using Lister = std::function<std::vector<reports::Scenario>(const Binary&, const Allocator&)>;

/// Finds every fault of the input before anything is measured.
Catalog make_catalog(const Selection& selection, const Lister& list);

}  // namespace percycle::harness
