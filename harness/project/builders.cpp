#include "project/builders.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "model/storage.hpp"
#include "process/resources.hpp"
#include "project/cache.hpp"

namespace percycle::harness {
namespace {

using reports::InputError;

constexpr std::size_t lines_shown = 25;

std::vector<std::string> last_lines(const fs::path& log) {
  constexpr std::uintmax_t most_bytes = 1U << 14U;
  std::ifstream stream(log);
  stream.seekg(static_cast<std::streamoff>(std::max(fs::file_size(log), most_bytes) - most_bytes));
  std::vector<std::string> lines = split(std::string(std::istreambuf_iterator<char>(stream), {}), '\n');
  if (lines.size() > lines_shown) lines.erase(lines.begin(), lines.end() - lines_shown);
  return lines;
}

// CMake goes on after an error, and so do parallel compilers. So the first error is shown too.
std::vector<std::string> excerpt_of(const fs::path& log) {
  std::vector<std::string> end = last_lines(log);
  std::vector<std::string> lines;
  std::ifstream stream(log);
  for (std::string line; lines.size() < lines_shown / 2 && std::getline(stream, line);) {
    if (!lines.empty() || line.starts_with("CMake Error") || line.find(" error: ") != std::string::npos)
      lines.push_back(line);
  }
  if (lines.empty() || std::ranges::count(end, lines[0]) > 0) return end;
  lines.emplace_back("...");
  lines.insert(lines.end(), end.begin() + static_cast<std::ptrdiff_t>(end.size() / 2), end.end());
  return lines;
}

std::vector<std::string> lines_of(const fs::path& file) { return split(reports::read_file(file), '\n'); }

std::string shell_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

Command configure_command(const Workshop& workshop, const Recipe& recipe, const std::string& config,
                          const fs::path& build) {
  Command command{{require_program("cmake", "cmake"), "-S", workshop.folder, "-B", build,
                   "--no-warn-unused-cli", "-Wno-dev", "-G",
                   find_program("ninja") ? "Ninja" : "Unix Makefiles"}};
  std::vector<std::string> defines{
      "CMAKE_PROJECT_INCLUDE=" + probe_file("project.cmake").string(),
      config == "debug" ? "CMAKE_BUILD_TYPE=Debug" : "CMAKE_BUILD_TYPE=Release", "PERCYCLE_CONFIGS=" + config,
      fmt::format("PERCYCLE_FLAGS={}", fmt::join(workshop.flags(), ";")),
      fmt::format("PERCYCLE_TARGETS={}", fmt::join(recipe.targets, ";")),
      // Two revisions' programs can then be identical, though they lie in different folders.
      "CMAKE_BUILD_RPATH_USE_ORIGIN=ON",
      // Google Benchmark's own tests would need more downloads.
      "BENCHMARK_ENABLE_TESTING=OFF"};
  if (config == "lto")
    defines.insert(defines.end(),
                   {"CMAKE_INTERPROCEDURAL_OPTIMIZATION=ON", "CMAKE_POLICY_DEFAULT_CMP0069=NEW"});
  for (const std::string& define : recipe.defines) defines.push_back(workshop.redirected(define));
  for (const std::string& define : defines) command.arguments.push_back("-D" + define);
  return command;
}

// A build is trusted to follow changes to code, and to nothing else.
void forget_stale_parts(const Workshop& workshop, const fs::path& build) {
  const auto if_changed = [&](const char* note, const std::string& digest, const fs::path& stale) {
    if (read_note(workshop.slot / note) == digest) return;
    fs::remove_all(stale);
    reports::replace_file(workshop.slot / note, digest);
  };
  // CMake copies and reads data files without noticing when they change.
  if_changed("untraced", workshop.contents.untraced, build);
  // Its cache would keep the defaults of another revision's options.
  if_changed("configuration", workshop.contents.configuration, build / "CMakeCache.txt");
  fs::create_directories(build);
}

// project.cmake has written these files.
void require_targets(const Workshop& workshop, const Recipe& recipe, const std::vector<std::string>& targets,
                     const fs::path& build) {
  // An older revision may lack some.
  const bool all_found =
      !workshop.is_working_tree || std::ranges::all_of(recipe.targets, [&](const std::string& target) {
        return std::ranges::count(targets, target) > 0;
      });
  if (all_found && !targets.empty()) return;
  const std::vector<std::string> known = lines_of(build / "percycle-found.txt");
  const std::vector<std::string> switches = lines_of(build / "percycle-switches.txt");
  std::string message = recipe.targets.empty()
                            ? fmt::format("{} has no program with benchmarks or regions", workshop.name)
                            : fmt::format("--target={}: {} has no such program",
                                          fmt::join(recipe.targets, ", "), workshop.name);
  if (!known.empty()) message += fmt::format("; its benchmarks are {}", fmt::join(known, ", "));
  if (!switches.empty())
    message += fmt::format("; these options look as if they would switch benchmarks on: --define={}=ON",
                           fmt::join(switches, "=ON, --define="));
  if (known.empty() && switches.empty() && recipe.targets.empty())
    message += "; name one with --target, or switch it on with --define=NAME=VALUE";
  if (recipe.targets.empty()) message += fmt::format("; or else {}", what_can_be_measured);
  throw InputError(message);
}

}  // namespace

std::vector<std::string> Workshop::flags() const {
  // valgrind cannot read clang's DWARF 5. Aligned functions keep their speed when unrelated code moves them.
  // Profiles name the user's own files, and __FILE__ is the same in every revision.
  // A project that has no region.hpp of its own gets ours.
  return {"-gdwarf-4", "-falign-functions=64", "-idirafter" + probe_file("include").string(),
          fmt::format("-fdebug-prefix-map={}={}", root.string(), original.string()),
          fmt::format("-fmacro-prefix-map={}={}", slot.string(), slot.lexically_relative(folder).string())};
}

std::string Workshop::redirected(std::string text) const {
  const std::string& theirs = original.native();
  for (std::size_t at = 0; (at = text.find(theirs, at)) != std::string::npos; ++at) {
    const std::size_t end = at + theirs.size();
    const std::string rest = text.substr(end, text.find_first_of(" ;:'\"", end) - end);
    const bool is_theirs =
        (rest.empty() || rest[0] == '/') && (fs::exists(root.native() + rest) || !fs::exists(theirs + rest));
    if (!is_theirs) continue;
    text.replace(at, theirs.size(), root);
    at += root.native().size() - 1;
  }
  return text;
}

void Workshop::run(Command command, const char* activity, const std::string& what,
                   const fs::path& log) const {
  command.log = log;
  // The copy is no repository, and must not be taken for part of one that holds the cache.
  command.environment["GIT_CEILING_DIRECTORIES"] = slot;
  command.environment["NINJA_STATUS"] = "[%f/%t] ";
  reports::replace_file(log, "");
  const bool succeeded = run_to_end(command, [&] {
    std::size_t done = 0;
    std::size_t all = 1;
    for (const std::string& line : last_lines(log)) std::sscanf(line.c_str(), "[%zu/%zu]", &done, &all);
    messages.show(activity, done, all - std::min(done, all), what);
  });
  if (succeeded) return;
  const std::vector<std::string> excerpt = excerpt_of(log);
  const bool asks_git = std::ranges::any_of(excerpt, [](const std::string& line) {
    return line.find("not a git repository") != std::string::npos;
  });
  throw BuildFailed(
      fmt::format("{} {} failed; {}the whole log is {}", activity, what,
                  asks_git ? "our copy has no .git, so give what it asks of git with --define; " : "",
                  log.string()),
      excerpt);
}

std::vector<Program> build_with_cmake(const Workshop& workshop, const Recipe& recipe,
                                      const std::string& config) {
  if (!fs::exists(workshop.folder / "CMakeLists.txt")) {
    throw InputError(fmt::format(
        "{} has no CMakeLists.txt in {}; for another build system, give --build=COMMAND and --exec=PROGRAM",
        workshop.name, recipe.folder.string()));
  }
  const fs::path build = workshop.slot / "build";
  const std::string what = fmt::format("{} ({})", workshop.name, config);
  const Contents& contents = workshop.contents;
  const fs::path configured = workshop.slot / "configured";
  const std::string wanted = fmt::format("{} {}", contents.all, fmt::join(recipe.targets, " "));
  if (read_note(configured) != wanted || !fs::exists(build)) {
    fs::remove(configured);
    forget_stale_parts(workshop, build);
    workshop.run(configure_command(workshop, recipe, config, build), "configuring", what,
                 build / "configure.log");
  }

  std::vector<std::string> targets = lines_of(build / "percycle-targets.txt");
  require_targets(workshop, recipe, targets, build);
  reports::replace_file(configured, wanted);
  Command command{{require_program("cmake", "cmake"), "--build", build, "--parallel",
                   std::to_string(allowed_cpus().size()), "--target"}};
  command.arguments.insert(command.arguments.end(), targets.begin(), targets.end());
  workshop.run(command, "building", what, build / "build.log");

  std::vector<Program> programs;
  for (const std::string& file : lines_of(build / "percycle-files.txt"))
    programs.push_back({file, config, workshop.folder, workshop.contents.data, recipe.targets.empty()});
  return programs;
}

// CXXFLAGS would replace a Makefile's own defaults, so our flags come through compilers that stand first in
// PATH.
void build_with_command(const Workshop& workshop, const Recipe& recipe) {
  const fs::path wrappers = workshop.slot / "compilers";
  fs::create_directories(wrappers);
  std::vector<std::string> flags = workshop.flags();
  std::ranges::transform(flags, flags.begin(), shell_quoted);
  for (const char* name : {"cc", "c++", "gcc", "g++", "clang", "clang++"}) {
    if (!find_program(name)) continue;
    reports::replace_file(wrappers / name, fmt::format("#!/bin/sh\nPATH={}\nexec {} {} \"$@\"\n",
                                                       shell_quoted(environment_variable("PATH")), name,
                                                       fmt::join(flags, " ")));
    fs::permissions(wrappers / name, fs::perms::owner_all);
  }
  workshop.run({.arguments = {"/bin/sh", "-c", workshop.redirected(recipe.command)},
                .environment = {prefixed("PATH", wrappers)},
                .folder = workshop.folder},
               "building", workshop.name, workshop.slot / "build.log");
}

}  // namespace percycle::harness
