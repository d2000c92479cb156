#include "symbols/frames.hpp"

#include <algorithm>

#include "model/storage.hpp"
#include "model/system_files.hpp"

namespace percycle::harness {
namespace {

bool starts_with_any(const std::string& text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

}  // namespace

Code FrameMaker::code_in(const std::filesystem::path& module, const std::vector<SourceLine>& lines) const {
  Code code{module.filename(), {}};
  const bool system_module =
      code.module != binary_ && (reports::is_in_system_library_folder(module.lexically_normal().native()) ||
                                 module.native().starts_with('[') ||
                                 starts_with_any(code.module, {"libstdc++", "libgcc", "libbenchmark"}));
  for (const SourceLine& line : lines) {
    std::string file = std::filesystem::path(line.file).lexically_normal();
    const bool system_code = starts_with_any(file, {"/usr/include/", "/usr/local/include/"}) ||
                             reports::is_in_system_library_folder(file);
    const bool users =
        !system_module && !system_code && !starts_with_any(line.function, {"std::", "__gnu_cxx::"});
    if (users && file.starts_with(here_)) file.erase(0, here_.size());
    code.frames.push_back({reports::valid_utf8(line.function.empty() ? "(no symbol)" : line.function),
                           reports::valid_utf8(file.empty() ? code.module : file), line.line, users,
                           &line != &lines.back()});
  }
  return code;
}

std::vector<reports::Frame> frames_of(const std::vector<const Code*>& stack) {
  std::vector<reports::Frame> frames;
  for (const Code* code : stack) {
    // The sampler holds its signal back during a sleep, and so meets it in its own call to unblock it.
    if (code->module.starts_with("libpercycle_sampler")) frames.clear();
    if (code->module.starts_with("libpercycle_")) continue;
    for (const reports::Frame& frame : code->frames) {
      const bool is_runner =
          code->module.starts_with("libbenchmark") || frame.function.starts_with("benchmark::internal::");
      if (is_runner && std::ranges::any_of(frames, &reports::Frame::users)) return frames;
      if (frame.function.starts_with("percycle::probe::")) return frames;
      frames.push_back(frame);
    }
  }
  return frames;
}

std::vector<reports::Stack> heaviest_first(
    const std::map<std::vector<reports::Frame>, reports::Stack>& by_frames) {
  std::vector<reports::Stack> stacks;
  stacks.reserve(by_frames.size());
  for (const auto& [frames, sums] : by_frames)
    stacks.push_back({frames, sums.allocations, sums.bytes, sums.samples});
  std::ranges::stable_sort(stacks, std::greater(),
                           [](const reports::Stack& stack) { return stack.bytes + stack.samples; });
  return stacks;
}

}  // namespace percycle::harness
