#include "project/sources.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <fstream>
#include <set>
#include <utility>

#include "model/storage.hpp"

namespace percycle::harness {
namespace {

// Of one ignored file or folder. A link in its place would let a build write into the original.
constexpr std::uintmax_t most_copied_bytes = 256U << 20U;
constexpr std::size_t most_copied_files = 10'000;

bool is_folder(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

// Nothing for what is missing, or is neither a file nor a link.
std::optional<std::string> version_of(const fs::path& file) {
  struct stat status{};
  if (lstat(file.c_str(), &status) != 0 || (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)))
    return std::nullopt;
  return fmt::format("{}-{}.{}", status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

// A build folder, a cache, or a folder of our own reports.
bool is_output(const fs::path& folder) {
  std::error_code unreadable;
  const auto has = [&](const char* name) { return fs::exists(folder / name, unreadable); };
  return has("CMakeCache.txt") || has("CACHEDIR.TAG") || (has("results.json") && has("report.html")) ||
         has("history.html");
}

bool is_machine_code(const fs::path& file) {
  std::string start(4, '\0');
  std::ifstream(file).read(start.data(), 4);
  return start == "\177ELF" || start == "!<ar";
}

bool is_cmake(const fs::path& file) {
  return file.filename() == "CMakeLists.txt" || file.extension() == ".cmake";
}

// A change to code shows in the program itself, and one to prose or to a tool's settings nowhere.
bool may_be_data(const fs::path& file) {
  static const std::set<fs::path> code_or_prose{".c",  ".cc",  ".cpp", ".cxx", ".h",
                                                ".hh", ".hpp", ".hxx", ".md",  ".rst"};
  return !is_cmake(file) && !code_or_prose.contains(file.extension()) && !file.native().starts_with('.') &&
         !file.filename().native().starts_with('.') && file.filename() != "README";
}

std::string digest_of_file(const fs::path& file) {
  if (fs::is_symlink(file)) return digest_of(fs::read_symlink(file).native());
  std::string digest = (fs::status(file).permissions() & fs::perms::owner_exec) != fs::perms::none ? "x" : "";
  std::ifstream stream(file);
  std::array<char, 1U << 16U> block;
  while (stream.read(block.data(), block.size()).gcount() > 0)
    digest = digest_of(digest.append(block.data(), stream.gcount()));
  return digest_of(digest);
}

struct Copied {
  std::string version;
  std::string digest;
};

std::map<std::string, Copied> read_manifest(const fs::path& file) {
  std::map<std::string, Copied> copies;
  std::ifstream stream(file);
  for (Copied copied; stream >> copied.version >> copied.digest;) {
    std::string path;
    std::getline(stream.ignore(), path, '\0');
    copies[path] = copied;
  }
  return copies;
}

void remove_with_empty_parents(fs::path file) {
  fs::remove_all(file);
  for (std::error_code not_empty; fs::remove(file = file.parent_path(), not_empty);) {
  }
}

}  // namespace

std::string digest_of(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(text));
}

Sources::Sources(const fs::path& root, const std::optional<Repository>& repository,
                 const std::optional<std::string>& commit, bool without_products)
    : root_(root), without_products_(without_products) {
  if (!repository) {
    for (const fs::directory_entry& entry : fs::directory_iterator(root))
      add_untracked(entry.path().filename());
    return;
  }
  commit ? add_commit({*repository, *commit, {}}) : add_working_tree(*repository, {});
  if (without_products) return;
  for (const std::string& path : repository->paths(Repository::Files::ignored)) {
    // Editors and tools keep their state in such folders, and change it all the time.
    if (!fs::path(path).filename().native().starts_with('.')) add_untracked(path, true);
  }
}

void Sources::add_commit(const Checkout& checkout) {
  const std::size_t index = checkouts_.size();
  checkouts_.push_back(checkout);
  for (const Repository::Entry& entry : checkout.repository.entries_of(checkout.commit)) {
    const fs::path path = checkout.place / entry.path;
    if (!entry.is_submodule()) {
      files_[path] = {entry.mode + entry.object, index};
    } else if (const std::optional<Repository> module =
                   checkout.repository.submodule(entry, checkout.commit)) {
      add_commit({*module, entry.object, path});
    } else {
      absent_submodules_.push_back(path);
    }
  }
}

void Sources::add_working_tree(const Repository& repository, const fs::path& place) {
  for (const std::string& name : repository.paths(Repository::Files::tracked)) {
    const fs::path path = place / name;
    if (const std::optional<std::string> version = version_of(root_ / path)) {
      files_[path] = {*version};
    } else if (fs::exists(root_ / path / ".git")) {
      add_working_tree(*Repository::around(root_ / path), path);
    } else if (is_folder(root_ / path) && fs::is_empty(root_ / path)) {
      absent_submodules_.push_back(path);
    } else if (is_folder(root_ / path)) {
      add_untracked(path);
    }
  }
  for (const std::string& name : repository.paths(Repository::Files::untracked)) add_untracked(place / name);
}

void Sources::add_untracked(const fs::path& path, bool is_ignored) {
  std::map<std::string, File> found;
  std::uintmax_t bytes = 0;
  const auto is_too_large = [&] {
    return is_ignored && (bytes > most_copied_bytes || found.size() > most_copied_files);
  };
  for (std::vector<fs::path> pending{path}; !pending.empty() && !is_too_large();) {
    const fs::path next = std::move(pending.back());
    pending.pop_back();
    const fs::path file = root_ / next;
    if (next.filename() == ".git" || next.filename() == "CMakeFiles" || next == "CMakeCache.txt") continue;
    if (const std::optional<std::string> version = version_of(file)) {
      if (access(file.c_str(), R_OK) != 0 || (without_products_ && is_machine_code(file))) continue;
      found[next] = {*version, std::nullopt, is_ignored};
      bytes += fs::is_symlink(file) ? 0 : fs::file_size(file);
    } else if (is_folder(file) && !is_output(file)) {
      for (const auto& entry : fs::directory_iterator(file, fs::directory_options::skip_permission_denied))
        pending.push_back(next / entry.path().filename());
    }
  }
  if (is_too_large()) return left_out_.push_back(path);
  files_.merge(found);
}

void Sources::copy(const std::string& path, const fs::path& folder) const {
  const fs::path original = root_ / path;
  if (fs::is_symlink(original)) {
    // A link within the repository stays within the copy, and any other still leads to the same place.
    const fs::path target = (original.parent_path() / fs::read_symlink(original)).lexically_normal();
    return fs::create_symlink(
        is_within(target, root_) ? target.lexically_relative(original.parent_path()) : target, folder / path);
  }
  fs::copy_file(original, folder / path);
  // It may be a product of the user's own build, and must not look up to date in ours.
  if (files_.at(path).is_ignored)
    fs::last_write_time(folder / path,
                        std::chrono::file_clock::from_sys(std::chrono::sys_seconds(std::chrono::days(1))));
}

void Sources::fetch(const std::vector<std::string>& paths, const fs::path& folder) const {
  std::map<std::size_t, std::vector<std::string>> from_git;
  for (const std::string& path : paths) {
    const File& file = files_.at(path);
    fs::create_directories((folder / path).parent_path());
    if (file.checkout) {
      const std::string& place = checkouts_[*file.checkout].place;
      from_git[*file.checkout].push_back(path.substr(place.empty() ? 0 : place.size() + 1));
    } else {
      copy(path, folder);
    }
  }
  for (const auto& [index, its_paths] : from_git) {
    const auto& [repository, commit, place] = checkouts_[index];
    repository.check_out(commit, its_paths, folder / place);
  }
}

Contents Sources::copy_to(const fs::path& folder, const fs::path& manifest) const {
  // A copy that was interrupted has no manifest, and begins again.
  if (!fs::exists(manifest)) fs::remove_all(folder);
  std::map<std::string, Copied> copies = read_manifest(manifest);
  fs::remove(manifest);
  std::erase_if(copies, [&](const auto& copy) {
    if (!files_.contains(copy.first)) remove_with_empty_parents(folder / copy.first);
    return !files_.contains(copy.first);
  });

  std::vector<std::string> stale;
  for (const auto& [path, file] : files_) {
    if (copies[path].version != file.version) stale.push_back(path);
  }
  const fs::path staged = folder.parent_path() / "staged";
  fs::remove_all(staged);
  fetch(stale, staged);
  for (const std::string& path : stale) {
    const File& file = files_.at(path);
    const Copied fresh{file.version, digest_of_file(staged / path)};
    if (std::exchange(copies[path], fresh).digest == fresh.digest) continue;
    fs::remove_all(folder / path);
    fs::create_directories((folder / path).parent_path());
    fs::rename(staged / path, folder / path);
  }
  fs::remove_all(staged);
  fs::create_directories(folder);
  for (const std::string& path : absent_submodules_) fs::create_directories(folder / path);

  Contents contents;
  std::string lines;
  for (const auto& [path, copy] : copies) {
    lines += fmt::format("{} {} {}{}", copy.version, copy.digest, path, '\0');
    contents.all += path + copy.digest;
    contents.configuration += is_cmake(path) ? path + copy.digest : path;
    if (may_be_data(path) || files_.at(path).is_ignored) contents.untraced += path + copy.digest;
    if (may_be_data(path)) contents.data += path + copy.digest;
  }
  reports::replace_file(manifest, lines);
  return {digest_of(contents.all), digest_of(contents.configuration), digest_of(contents.untraced),
          digest_of(contents.data)};
}

}  // namespace percycle::harness
