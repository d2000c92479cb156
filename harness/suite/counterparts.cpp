#include "suite/counterparts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/system_files.hpp"
#include "suite/elf_file.hpp"

namespace percycle::harness {
namespace {

bool is_systems(const std::string& soname, const fs::path& file) {
  return reports::is_in_system_library_folder(file.native()) || soname.starts_with("libbenchmark");
}

fs::path folder_of(const Binary& binary) { return fs::canonical(binary.file).parent_path(); }

// It lies in the new build's tree, and either the old build does not, or it has been rebuilt since that was.
bool belongs_to_new_build(const fs::path& library, const Binary& old, const Binary& now) {
  const fs::path home = folder_of(now);
  const fs::path tree = is_within(library, home) || home.parent_path() == "/" ? home : home.parent_path();
  return is_within(library, tree) &&
         (!is_within(folder_of(old), tree) || fs::last_write_time(library) > fs::last_write_time(old.file));
}

std::optional<fs::path> own_folder(const std::string& soname, const fs::path& library, const Binary& old,
                                   const Binary& now) {
  const fs::path alike = folder_of(old) / library.parent_path().lexically_relative(folder_of(now));
  for (const fs::path& folder : {alike, folder_of(old)}) {
    if (fs::exists(folder / soname) && !fs::equivalent(folder / soname, library))
      return fs::canonical(folder);
  }
  return std::nullopt;
}

bool same_image(const fs::path& one, const fs::path& other) {
  return fs::equivalent(one, other) || ElfFile(one).loaded_sections() == ElfFile(other).loaded_sections();
}

}  // namespace

Binary with_own_libraries(Binary old, const Binary& now) {
  std::vector<std::string> sonames;
  for (const auto& [soname, library] : old.libraries) {
    const auto theirs = now.libraries.find(soname);
    if (theirs == now.libraries.end() || theirs->second != library || is_systems(soname, library)) continue;
    const std::optional<fs::path> folder = own_folder(soname, library, old, now);
    if (folder) old.library_path.insert(0, folder->string() + (old.library_path.empty() ? "" : ":"));
    if (folder || belongs_to_new_build(library, old, now)) sonames.push_back(soname);
  }
  if (!old.library_path.empty()) {
    old.libraries =
        libraries_of(fs::canonical(old.file), environment_variable("LD_PRELOAD"), old.library_path);
  }
  for (const std::string& soname : sonames) {
    if (old.libraries[soname] != now.libraries.at(soname)) continue;
    throw reports::InputError(
        fmt::format("the baseline {} would load the new build's {}, so a change there could not show: put "
                    "the old {} beside "
                    "the baseline, and link with a RUNPATH rather than an RPATH (-Wl,--enable-new-dtags)",
                    old.file.string(), now.libraries.at(soname).string(), soname));
  }
  return old;
}

Difference difference_between(const Binary& old, const Binary& now) {
  Difference difference;
  bool loads_more = ElfFile(now.file).imports("dlopen");
  if (!same_image(old.file, now.file)) difference.files.push_back(now.file.filename());
  for (const auto& [soname, library] : now.libraries) {
    const auto earlier = old.libraries.find(soname);
    if (earlier == old.libraries.end() || !same_image(earlier->second, library))
      difference.files.push_back(soname);
    loads_more = loads_more || (!is_systems(soname, library) && ElfFile(library).imports("dlopen"));
  }
  for (const auto& [soname, library] : old.libraries) {
    if (!now.libraries.contains(soname)) difference.files.push_back(soname);
  }
  difference.identical = difference.files.empty() && !loads_more && old.data == now.data;
  return difference;
}

}  // namespace percycle::harness
