// A revision's files, and our copy of them. Builds and benchmarks write where they like, so they get a copy.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "project/git.hpp"

namespace percycle::harness {

/// Digests of what a copy holds.
struct Contents {
  std::string all;
  std::string configuration;  // of all that CMake might decide by: its own files, and which files there are
  std::string
      untraced;      // of all whose use a build may not track: what is ignored, or is neither code nor prose
  std::string data;  // of all that a program might read as it runs
};

class Sources {
 public:
  /// A folder as it is, or else one commit of its repository. Ignored files belong to every revision, since
  /// they may be data that was downloaded. `without_products` leaves them out, and all untracked machine
  /// code.
  Sources(const fs::path& root, const std::optional<Repository>& repository,
          const std::optional<std::string>& commit, bool without_products);

  /// Touches only the files that differ, so that a build can keep the rest. `manifest` remembers them.
  Contents copy_to(const fs::path& folder, const fs::path& manifest) const;

  /// Submodules that have no files here.
  const std::vector<std::string>& absent_submodules() const { return absent_submodules_; }
  /// What git ignores, and is too large to copy.
  const std::vector<std::string>& left_out() const { return left_out_; }

 private:
  struct Checkout {
    Repository repository;
    std::string commit;
    fs::path place;  // below the root
  };
  struct File {
    std::string version;  // changes when its content may have
    std::optional<std::size_t> checkout = {};
    bool is_ignored = false;
  };

  void add_commit(const Checkout& checkout);
  void add_working_tree(const Repository& repository, const fs::path& place);
  void add_untracked(const fs::path& path, bool is_ignored = false);
  void copy(const std::string& path, const fs::path& folder) const;
  void fetch(const std::vector<std::string>& paths, const fs::path& folder) const;

  fs::path root_;
  bool without_products_;
  std::vector<Checkout> checkouts_;
  std::map<std::string, File> files_;
  std::vector<std::string> absent_submodules_;
  std::vector<std::string> left_out_;
};

std::string digest_of(std::string_view text);

}  // namespace percycle::harness
