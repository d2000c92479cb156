// Results on disk. docs/formats.md describes the files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "model/results.hpp"

namespace percycle::reports {

inline constexpr std::string_view start_of_our_files = "{\n  \"format\": \"percycle\",\n  \"version\": ";

/// Strict JSON, one row a line.
std::string to_json(const Results& results);

/// Google Benchmark's JSON, with our counts as its memory fields.
std::string to_google_benchmark(const Results& results);

/// Reads our format or Google Benchmark's. `name` is for error messages.
Results parse_results(std::string text, const std::string& name);
Results read_results(const std::filesystem::path& file);

/// Joins files into one run. Refuses missing or repeated shards, and rows that stand twice, except
/// that reruns of Google Benchmark are pooled.
Results read_and_merge(const std::vector<std::string>& files);

/// Replaces bytes that are not UTF-8.
std::string valid_utf8(const std::string& text);

/// Refuses a very large one, unless we wrote it.
std::string read_file(const std::filesystem::path& file);

/// Readers see the old content or the new, never a part.
void replace_file(const std::filesystem::path& file, std::string_view content);
/// Replaces none of them unless all could be written.
using Files = std::map<std::filesystem::path, std::string>;
void replace_files(const Files& files);

/// While one exists, no other process has one for the same file. Hold it from reading a file to replacing it.
class UpdateLock {
 public:
  explicit UpdateLock(const std::filesystem::path& file);
  UpdateLock(const UpdateLock&) = delete;
  ~UpdateLock();

 private:
  int folder_;
};

/// Throws now if `replace_file` could not write there. Creates the folder.
void require_writable(const std::filesystem::path& file);

}  // namespace percycle::reports
