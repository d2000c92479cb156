// What a recorded address means for a report, whichever tool recorded it.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "model/results.hpp"

namespace percycle::harness {

struct SourceLine {
  std::string function = {};
  std::string file = {};
  std::uint64_t line = 0;
};

/// One address.
struct Code {
  std::string module;                  // its file name
  std::vector<reports::Frame> frames;  // those that were inlined come first
};

class FrameMaker {
 public:
  /// `binary` is the scenario's file.
  explicit FrameMaker(const std::filesystem::path& binary) : binary_(binary.filename()) {}

  Code code_in(const std::filesystem::path& module, const std::vector<SourceLine>& lines) const;

 private:
  std::string binary_;
  std::string here_ = std::filesystem::current_path().string() + '/';
};

/// From the innermost address up to the benchmark function: what calls that is the same for all.
std::vector<reports::Frame> frames_of(const std::vector<const Code*>& stack);

/// Gives each stack its frames, and sorts them by their bytes or samples.
std::vector<reports::Stack> heaviest_first(
    const std::map<std::vector<reports::Frame>, reports::Stack>& by_frames);

}  // namespace percycle::harness
