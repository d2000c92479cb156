#include "suite/binary.hpp"

#include <fmt/format.h>
#include <gnu/libc-version.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <sstream>

#include "probe/seam.hpp"
#include "process/child.hpp"
#include "suite/elf_file.hpp"

namespace percycle::harness {
namespace {

using reports::InputError;

constexpr std::string_view benchmark_library = "libbenchmark.so";
// A message that every version of the library holds, and that survives stripping.
constexpr std::string_view text_of_the_library = "Failed to match any benchmarks against regex";
constexpr std::string_view hooks_remedy =
    "link the CMake target percycle::hooks into the program and pass it with --exec";

const Libraries& host_libraries() {
  static const Libraries libraries = libraries_of(probe_file("percycle_plugin_host"));
  return libraries;
}

std::string version_in(const fs::path& library) {
  const std::string name = library.filename();
  return name.substr(std::min(name.size(), benchmark_library.size() + 1));
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream{std::string(text)};
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

/// The configuration, the compiler and the flags, as percycle_add_scenario wrote them.
std::vector<std::string> stamp_of(const ElfFile& elf) {
  const std::string_view stamp = elf.section(".percycle");
  std::vector<std::string> lines = split(stamp.substr(0, stamp.find('\0')), '\n');
  return lines.size() == 3 ? lines : std::vector<std::string>{};
}

// With -g, g++ leaves its flags in the debug strings.
std::string recorded_flags(const ElfFile& elf) {
  const std::string_view strings = elf.section(".debug_str");
  const std::size_t producer = strings.find("GNU C++");
  if (producer == std::string_view::npos) return "not recorded";
  return std::string(strings.substr(producer, strings.find('\0', producer) - producer));
}

reports::Facts toolchain_of(const ElfFile& elf, const Libraries& libraries) {
  std::vector<std::string> names{fmt::format("glibc {}", gnu_get_libc_version())};
  for (const char* prefix : {"libstdc++.so", "libc++.so", benchmark_library.data()}) {
    if (const auto library = find_library(libraries, prefix)) names.push_back(library->filename());
  }
  const std::vector<std::string> stamp = stamp_of(elf);
  return {
      {"architecture", PERCYCLE_ARCHITECTURE},
      {"compiler",
       stamp.empty() ? fmt::to_string(fmt::join(split(elf.section(".comment"), '\0'), "; ")) : stamp[1]},
      {"flags", stamp.empty() ? recorded_flags(elf) : fmt::to_string(fmt::join(split(stamp[2], ' '), " "))},
      {"libraries", fmt::to_string(fmt::join(names, ", "))}};
}

[[noreturn]] void refuse_version(const fs::path& file, std::string_view theirs) {
  throw InputError(
      fmt::format("version mismatch: {} was built against {}, and this harness against Google Benchmark {}; "
                  "rebuild one of them, or {}",
                  file.string(), theirs, own_benchmark_version(), hooks_remedy));
}

Libraries load_libraries(const fs::path& file) {
  try {
    return libraries_of(file);
  } catch (const reports::ScenarioEnded& loader) {
    const std::string& words = loader.ending.text;
    if (words.find(benchmark_library) != std::string::npos)
      refuse_version(file, fmt::format("a Google Benchmark that cannot be loaded ({})", words));
    throw InputError(fmt::format("{} cannot be loaded: {}", file.string(), words));
  }
}

}  // namespace

const std::string& own_benchmark_version() {
  static const std::string version = version_in(find_library(host_libraries(), benchmark_library).value());
  return version;
}

std::string config_of(const fs::path& plugin) {
  const std::vector<std::string> stamp = stamp_of(ElfFile(plugin));
  return stamp.empty() ? std::string(custom_config) : stamp[0];
}

Binary inspect(const fs::path& file, const std::vector<std::string>& arguments) {
  const ElfFile elf(file);
  const std::string name = file.string();
  if (!elf.is_elf()) throw InputError(name + " is neither a shared object nor a compiled program");
  if (!elf.is_whole()) throw InputError(name + " is truncated");

  const bool is_program = elf.has_interpreter();
  const bool has_hooks = is_program && elf.contains(PERCYCLE_HOOKS_MARK);
  if (is_program && !has_hooks && elf.contains(PERCYCLE_ANY_HOOKS_MARK))
    throw InputError(name + " links the percycle::hooks of another release: build it again with this one's");
  if (!has_hooks && elf.contains(text_of_the_library)) {
    throw InputError(
        fmt::format("{} has Google Benchmark linked statically, so its loops cannot be seen: {}{}", name,
                    hooks_remedy, is_program ? "" : " (the C library must be linked dynamically)"));
  }
  const Libraries libraries = load_libraries(file);
  const std::optional<fs::path> library = find_library(libraries, benchmark_library);
  if (!has_hooks && library && version_in(*library) != own_benchmark_version()) {
    refuse_version(file, "Google Benchmark " + version_in(*library));
  }
  if (is_program && !has_hooks && !library) throw InputError(name + " does not use Google Benchmark");

  if (has_hooks && find_library(libraries, "libbenchmark_main")) {
    throw InputError(name +
                     " takes its main from a shared library, where percycle::hooks cannot reach: use "
                     "BENCHMARK_MAIN() in place of benchmark_main");
  }

  Binary binary{.file = file,
                .config = config_of(file),
                .toolchain = toolchain_of(elf, libraries),
                .libraries = libraries};
  if (!has_hooks) binary.preloads.push_back(probe_file("libpercycle_preloaded_hooks.so").filename());
  if (is_program) {
    for (const allocators::Backend& backend : allocators::backends) {
      if (backend.in_all && find_library(libraries, backend.file_prefix)) binary.own_allocator = {&backend};
    }
  } else {
    binary.command.push_back(probe_file("percycle_plugin_host"));
    binary.replaces_allocation = elf.defines("_Znwm") || elf.defines("malloc");
    if (binary.replaces_allocation && fs::absolute(file).string().find_first_of(" :") != std::string::npos) {
      throw InputError(name + " has its own new or malloc, which takes a path without spaces or colons");
    }
    // The host's C++ runtime would win over a newer one that the plugin needs.
    for (const char* runtime : {"libgcc_s.so", "libstdc++.so"}) {
      const std::optional<fs::path> wanted = find_library(libraries, runtime);
      const std::optional<fs::path> ours = find_library(host_libraries(), runtime);
      if (wanted && ours && strverscmp(wanted->filename().c_str(), ours->filename().c_str()) >= 0 &&
          wanted != ours) {
        binary.preloads.push_back(*wanted);
      }
    }
  }
  binary.command.push_back(fs::absolute(file));
  binary.command.insert(binary.command.end(), arguments.begin(), arguments.end());
  return binary;
}

std::vector<fs::path> plugins_in(const fs::path& folder) {
  std::set<fs::path> plugins;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".so" || entry.is_directory()) continue;
    // A damaged file stays in, to be refused by name.
    const ElfFile elf(entry.path());
    if (!elf.is_whole() || elf.contains("N9benchmark") || !stamp_of(elf).empty())
      plugins.insert(entry.path());
  }
  return {plugins.begin(), plugins.end()};
}

}  // namespace percycle::harness
