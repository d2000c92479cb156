// Someone's project: from its folder and a revision to built benchmark programs. docs/projects.md has the
// rules.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "project/builders.hpp"
#include "project/cache.hpp"

namespace percycle::harness {

/// The builds that it returns stay in the cache for as long as it exists.
class Project {
 public:
  explicit Project(Recipe recipe);

  /// Throws if the project is in none.
  const Repository& repository() const;

  /// Builds the selection's revision, and gives the selection its programs.
  Selection build(Selection selection, const Messages& messages);

 private:
  std::string identity(const std::string& config) const;
  std::vector<Program> build_in(const Slot& slot, const Sources& sources, const Selection& selection,
                                const std::string& config, const Messages& messages) const;

  Recipe recipe_;
  std::optional<Repository> repository_;
  fs::path root_;
  std::vector<std::unique_ptr<Slot>> slots_;
};

}  // namespace percycle::harness
