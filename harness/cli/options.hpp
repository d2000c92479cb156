#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/plan.hpp"
#include "process/child.hpp"
#include "project/builders.hpp"
#include "suite/catalog.hpp"

namespace percycle::harness {

enum ExitStatus : std::uint8_t {
  fine = 0,
  failure = 1,
  bad_input = 2,
  too_noisy = 3,
  internal_error = 70,
  interrupted = 130
};

enum class Format : std::uint8_t { table, csv, md, json, html, junit, gbench };

struct GateOptions {
  std::string baseline;
  std::string against;
  std::optional<std::string> old_commit;  // of the project, in place of a baseline
  std::vector<std::string> thresholds;
  bool explains = true;
  bool stored_times = false;
  bool accept = false;
  bool undecided_passes = false;
  std::optional<Seconds> total_time;
};

struct Options {
  ExitStatus (*command)(const Options&) = nullptr;
  Selection selection;
  std::optional<Recipe> project;
  std::string range;  // of commits
  Goals goals;
  Policy policy;
  Seconds timeout{60};
  std::optional<std::size_t> jobs;
  Format format = Format::table;
  std::string reference;  // of the ratios
  std::optional<fs::path> out;
  std::vector<std::string> results_files;
  bool profile_time = false;
  GateOptions gate;

  Plan plan() const;
};

/// Returns nothing if it has printed the help or the version.
std::optional<Options> parse_command_line(int argc, char** argv);

}  // namespace percycle::harness
