// What is installed on this machine, and where.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/results.hpp"

namespace percycle::harness {

namespace fs = std::filesystem;

/// The folder of this program. It holds probe/ and the built-in plugins/, in a build tree and when installed.
const fs::path& home();
fs::path probe_file(const std::string& name);

std::optional<fs::path> find_program(const std::string& name);
/// Throws, naming its package, if it is not installed.
fs::path require_program(const std::string& name, std::string_view package);

/// By their names alone: no link is followed.
bool is_within(const fs::path& file, const fs::path& folder);

/// Empty if it is not set.
std::string environment_variable(const char* name);
/// Without the empty parts.
std::vector<std::string> split(std::string_view text, char separator);

/// The libraries that the dynamic loader would give this file, by soname. None of its code runs.
using Libraries = std::map<std::string, fs::path>;
Libraries libraries_of(const fs::path& file, const std::string& preload = "",
                       const std::string& library_path = "");
/// An environment variable's list of ours, with this in front.
std::pair<const std::string, std::string> prefixed(const char* variable, const std::string& first);
/// The real file of the first library whose soname starts so.
std::optional<fs::path> find_library(const Libraries& libraries, std::string_view prefix);

reports::Facts machine_facts();

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();
  fs::path operator/(const char* name) const { return path_ / name; }

 private:
  fs::path path_;
};

}  // namespace percycle::harness
