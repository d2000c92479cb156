// The two ways to build a copy of a project: with CMake, or with the user's own command.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "process/child.hpp"
#include "project/sources.hpp"
#include "suite/catalog.hpp"

namespace percycle::harness {

/// What the command line says of the project.
struct Recipe {
  fs::path folder = {};
  std::vector<std::string> targets = {};
  std::vector<std::string> defines = {};
  std::string command = {};  // in place of CMake
};

struct Messages {
  /// `done` and `left` are steps of the activity.
  std::function<void(std::string_view activity, std::size_t done, std::size_t left, std::string_view subject)>
      show;
  std::function<void(const std::string&)> warn;
};

/// One revision, copied into its slot.
struct Workshop {
  fs::path slot;
  fs::path root;      // of the copy
  fs::path folder;    // of the project, within that
  fs::path original;  // the root that it was copied from
  Contents contents;
  std::string name;  // of the revision, for people
  bool is_working_tree;
  const Messages& messages;

  /// What both ways add to each compilation.
  std::vector<std::string> flags() const;
  /// With each path into the original leading into the copy, if that has the file too.
  std::string redirected(std::string text) const;
  /// Throws BuildFailed if the command does.
  void run(Command command, const char* activity, const std::string& what, const fs::path& log) const;
};

struct BuildFailed : reports::InputError {
  BuildFailed(const std::string& message, std::vector<std::string> end)
      : reports::InputError(message), end_of_log(std::move(end)) {}
  std::vector<std::string> end_of_log;
};

std::vector<Program> build_with_cmake(const Workshop& workshop, const Recipe& recipe,
                                      const std::string& config);
/// The copy must hold nothing of an earlier build.
void build_with_command(const Workshop& workshop, const Recipe& recipe);

}  // namespace percycle::harness
