#include "process/system.hpp"

#include <dlfcn.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <thread>

#include "process/child.hpp"

namespace percycle::harness {
namespace {

std::string value_in(const char* file, std::string_view key) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    const std::size_t start = line.find_first_not_of("\t :=\"", key.size());
    if (line.starts_with(key) && start != std::string::npos)
      return line.substr(start, line.find('"', start) - start);
  }
  return "unknown";
}

}  // namespace

const fs::path& home() {
  static const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  return folder;
}

fs::path probe_file(const std::string& name) {
  fs::path file = home() / "probe" / name;
  if (home().string().find_first_of(":;") != std::string::npos) {
    throw reports::InputError(fmt::format(
        "Percycle is installed in {}, and the dynamic loader cannot search a path that has a colon or a "
        "semicolon: move it to another folder",
        home().string()));
  }
  if (!fs::exists(file))
    throw reports::InputError(file.string() + " is missing: build or install Percycle again");
  return file;
}

std::optional<fs::path> find_program(const std::string& name) {
  for (const std::string& folder : split(environment_variable("PATH"), ':')) {
    if (const fs::path file = fs::path(folder) / name; access(file.c_str(), X_OK) == 0)
      return fs::absolute(file);
  }
  return std::nullopt;
}

fs::path require_program(const std::string& name, std::string_view package) {
  if (const std::optional<fs::path> file = find_program(name)) return *file;
  throw reports::InputError(
      fmt::format("{} is not in PATH: install it (Debian and Ubuntu: {})", name, package));
}

bool is_within(const fs::path& file, const fs::path& folder) {
  return !file.lexically_relative(folder).string().starts_with("..");
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream{std::string(text)};
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

std::pair<const std::string, std::string> prefixed(const char* variable, const std::string& first) {
  const std::string rest = environment_variable(variable);
  return {variable, first.empty() || rest.empty() ? first + rest : fmt::format("{}:{}", first, rest)};
}

Libraries libraries_of(const fs::path& file, const std::string& preload, const std::string& library_path) {
  Dl_info loader{};
  dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader);
  std::istringstream lines(output_of({{loader.dli_fname, "--list", fs::absolute(file)},
                                      {{"LD_PRELOAD", preload}, prefixed("LD_LIBRARY_PATH", library_path)}}));
  Libraries libraries;
  for (std::string soname, rest; lines >> soname && std::getline(lines, rest);) {
    // "soname => path (address)", or the path alone where the file was named by one
    const fs::path path = rest.starts_with(" => ") ? rest.substr(4, rest.rfind(" (") - 4) : soname;
    if (fs::exists(path)) libraries[fs::path(soname).filename()] = fs::canonical(path);
  }
  return libraries;
}

std::optional<fs::path> find_library(const Libraries& libraries, std::string_view prefix) {
  const auto found = libraries.lower_bound(std::string(prefix));
  if (found == libraries.end() || !found->first.starts_with(prefix)) return std::nullopt;
  return found->second;
}

reports::Facts machine_facts() {
  utsname kernel{};
  uname(&kernel);
  return {{"cpu", value_in("/proc/cpuinfo", "model name")},
          {"cpus", std::to_string(std::thread::hardware_concurrency())},
          {"date", fmt::format("{:%F %T} UTC", fmt::gmtime(std::time(nullptr)))},
          {"kernel", fmt::format("{} {} {}", kernel.sysname, kernel.release, kernel.machine)},
          {"percycle", PERCYCLE_VERSION},
          {"system", value_in("/etc/os-release", "PRETTY_NAME")}};
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::absolute(fs::temp_directory_path()) / "percycle-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category(), pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace percycle::harness
