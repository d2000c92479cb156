#include "suite/binary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gnu/libc-version.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "percycle/region.hpp"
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
    "give its CMake project with --project, or link the CMake target percycle::hooks into the program and "
    "pass it with --exec";

const Libraries& host_libraries() {
  static const Libraries libraries = libraries_of(probe_file("percycle_plugin_host"));
  return libraries;
}

std::string version_in(const fs::path& library) {
  const std::string name = library.filename();
  return name.substr(std::min(name.size(), benchmark_library.size() + 1));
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

// The strings that the hooks pass to the library must be its own kind.
bool has_our_string_type(const fs::path& library) {
  constexpr std::string_view marker = "NSt7__cxx11";
  return ElfFile(library).contains(marker) ==
         ElfFile(*find_library(host_libraries(), benchmark_library)).contains(marker);
}

const allocators::Backend* backend_among(const Libraries& libraries) {
  const auto found = std::ranges::find_if(allocators::backends, [&](const allocators::Backend& backend) {
    return backend.in_all && !backend.sonames.empty() && find_library(libraries, backend.file_prefix);
  });
  return found != allocators::backends.end() ? &*found : nullptr;
}

bool has_region_header(const Libraries::value_type& library) {
  return ElfFile(library.second).contains(PERCYCLE_REGION_HOOKS);
}

Libraries load_libraries(const fs::path& file, const std::string& library_path = "") {
  try {
    return libraries_of(file, environment_variable("LD_PRELOAD"), library_path);
  } catch (const reports::ScenarioEnded& loader) {
    const std::string& words = loader.ending.text;
    if (words.find(benchmark_library) != std::string::npos)
      refuse_version(file, fmt::format("a Google Benchmark that cannot be loaded ({})", words));
    throw InputError(
        fmt::format("{} cannot be loaded: {}; install what it lacks, or add that to LD_LIBRARY_PATH",
                    file.string(), words));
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

Binary inspect(const fs::path& file, const std::vector<std::string>& arguments,
               const std::string& library_path) {
  const ElfFile elf(file);
  const std::string name = file.string();
  if (!elf.is_elf())
    throw InputError(
        name + " is neither a shared object nor a compiled program; give the file that the linker made");
  if (!elf.is_whole()) throw InputError(name + " is truncated; build or copy it again");

  const bool is_program = elf.has_interpreter();
  const bool has_hooks = is_program && elf.contains(PERCYCLE_HOOKS_MARK);
  if (is_program && !has_hooks && elf.contains(PERCYCLE_ANY_HOOKS_MARK))
    throw InputError(name + " links the percycle::hooks of another release: build it again with this one's");
  if (!has_hooks && elf.contains(text_of_the_library)) {
    throw InputError(
        fmt::format("{} has Google Benchmark linked statically, so its loops cannot be seen: {}{}", name,
                    hooks_remedy, is_program ? "" : " (the C library must be linked dynamically)"));
  }
  // The header of regions calls getenv, which a dynamic file would import.
  if (!is_program && elf.contains(PERCYCLE_REGION_HOOKS) && !elf.imports("getenv"))
    throw InputError(
        name + " is linked statically, so nothing can be loaded into it to count; link it without -static");
  // A program's $ORIGIN is the folder of its real file.
  const Libraries libraries = load_libraries(is_program ? fs::canonical(file) : file, library_path);
  if (elf.imports("__asan_init") || elf.imports("__tsan_init") || elf.defines("__asan_init") ||
      elf.defines("__tsan_init"))
    throw InputError(name +
                     " was built with a sanitizer, which has its own allocator; build it without -fsanitize");
  // A program may link the library and never call it.
  const bool has_benchmarks = !is_program || !elf.contains(PERCYCLE_REGION_HOOKS) ||
                              elf.contains("N9benchmark") || find_library(libraries, "libbenchmark_main.so");
  const std::optional<fs::path> library =
      has_benchmarks ? find_library(libraries, benchmark_library) : std::nullopt;
  if (!has_hooks && library && version_in(*library) != own_benchmark_version()) {
    refuse_version(file, "Google Benchmark " + version_in(*library));
  }
  if (!has_hooks && library && !has_our_string_type(*library)) {
    throw InputError(
        fmt::format("{} uses another C++ library or string ABI than this harness: {}", name, hooks_remedy));
  }
  const bool has_regions = is_program && !has_hooks && !library;
  if (has_regions && !elf.contains(PERCYCLE_REGION_HOOKS) &&
      std::ranges::none_of(libraries, has_region_header))
    throw InputError(name + " has neither benchmarks nor regions: " + std::string(what_can_be_measured));

  Binary binary{.file = file,
                .has_regions = has_regions,
                .config = config_of(file),
                .toolchain = toolchain_of(elf, libraries),
                .libraries = libraries,
                .library_path = library_path};
  if (!has_hooks && !has_regions)
    binary.preloads.push_back(probe_file("libpercycle_preloaded_hooks.so").filename());
  // One that is preloaded comes before one that is linked. A plugin's own comes too late to count.
  static const Libraries preloaded = load_libraries(probe_file("percycle_plugin_host"));
  for (const Libraries* among : {is_program ? &libraries : &preloaded, &preloaded}) {
    if (const allocators::Backend* backend = backend_among(*among)) binary.own_allocator = {backend};
  }
  if (!is_program) {
    binary.command.push_back(probe_file("percycle_plugin_host"));
    binary.replaces_allocation = elf.defines("_Znwm") || elf.defines("malloc");
    if (binary.replaces_allocation && fs::absolute(file).string().find_first_of(" :") != std::string::npos) {
      throw InputError(name +
                       " has its own new or malloc, which takes a path without spaces or colons; move it");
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
