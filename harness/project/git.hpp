// Reads a git repository. Nothing here writes to it: not to its tree, its index or its objects.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/history.hpp"
#include "process/child.hpp"
#include "process/system.hpp"

namespace percycle::harness {

class Repository {
 public:
  /// The one that holds this folder, if any does.
  static std::optional<Repository> around(const fs::path& folder);

  const fs::path& root() const { return root_; }

  /// These three throw, with the remedy, if a revision is unknown or the history is cut short.
  std::string commit_of(const std::string& revision) const;
  std::string merge_base_with(const std::string& revision) const;
  /// OLD, and then the first parents from there up to NEW.
  std::vector<reports::Commit> commits_in(const std::string& range) const;

  /// Nothing before the first commit.
  std::optional<std::string> head() const { return find_commit("HEAD"); }
  bool has_edits() const;

  /// Paths of the working tree. A submodule is one path, and so is a folder in which nothing is tracked.
  enum class Files : std::uint8_t { tracked, untracked, ignored };
  std::vector<std::string> paths(Files which) const;

  struct Entry {
    std::string path;
    std::string mode;
    std::string object;

    bool is_submodule() const { return mode == "160000"; }
  };
  std::vector<Entry> entries_of(const std::string& commit) const;
  /// Nothing if it has never been checked out here.
  std::optional<Repository> submodule(const Entry& entry, const std::string& parent_commit) const;
  /// Writes these files of the commit below `folder`.
  void check_out(const std::string& commit, const std::vector<std::string>& paths,
                 const fs::path& folder) const;

 private:
  Repository(fs::path root, fs::path database) : root_(std::move(root)), database_(std::move(database)) {}

  Command command(const std::vector<std::string>& arguments) const;
  std::string git(const std::vector<std::string>& arguments) const;
  std::optional<std::string> try_git(const std::vector<std::string>& arguments) const;
  std::optional<std::string> find_commit(const std::string& revision) const;
  std::string remedy_if_shallow() const;

  fs::path root_;
  fs::path database_;
};

}  // namespace percycle::harness
