// From the command line's choices to the cells of the matrix.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/scenario.hpp"
#include "suite/binary.hpp"

namespace percycle::harness {

inline constexpr std::array<std::string_view, 3> standard_configs{"debug", "release", "lto"};

/// A benchmark program or a plugin that was built from a project.
struct Program {
  fs::path file;
  std::string config;
  fs::path folder = {};  // see Binary for these two
  std::string data = {};
  bool was_guessed = false;  // so it may have no benchmarks, or want arguments that nobody has given
  std::string library_path = {};
};

struct Selection {
  std::vector<std::string> files =
      {};  // plugins, folders of them and programs; none means the built-in scenarios
  std::vector<std::string> arguments = {};
  std::vector<std::string> scenarios = {};
  std::vector<std::string> excluded = {};
  std::vector<std::string> configs = {};
  std::vector<std::string> allocators = {};
  std::optional<reports::Shard> shard = {};

  std::optional<std::string> commit = {};  // of the project, in place of its working tree
  std::set<reports::RowKey> rows = {};     // if there are any, only those of them that exist

  // Building the project fills these in.
  std::vector<Program> programs = {};
  std::optional<reports::Revision> revision = {};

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
  std::optional<reports::Revision> revision;
};

/// Runs the binary, to learn what it registers.
using Lister =
    std::function<std::vector<reports::Scenario>(const Binary&, const Allocator&, bool was_guessed)>;

/// Finds every fault of the input before anything is measured.
Catalog make_catalog(const Selection& selection, const Lister& list);

}  // namespace percycle::harness
