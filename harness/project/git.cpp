#include "project/git.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/storage.hpp"

namespace percycle::harness {
namespace {

using reports::InputError;
using reports::ScenarioEnded;

std::string output_or_error(const Command& command) try {
  std::string output = output_of(command);
  if (output.ends_with('\n')) output.pop_back();
  return output;
} catch (const ScenarioEnded& failed) {
  throw InputError("git failed: " + failed.ending.text);
}

}  // namespace

std::optional<Repository> Repository::around(const fs::path& folder) {
  fs::path root = folder;
  while (!fs::exists(root / ".git") && root.has_relative_path()) root = root.parent_path();
  if (!fs::exists(root / ".git")) return std::nullopt;
  // A git hook has these set, for the repository that it serves.
  for (const char* variable : {"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"}) unsetenv(variable);
  return Repository(
      root,
      output_or_error({{require_program("git", "git"), "-C", root, "rev-parse", "--absolute-git-dir"}}));
}

Command Repository::command(const std::vector<std::string>& arguments) const {
  Command command{{require_program("git", "git"), "--git-dir", database_, "--work-tree", root_, "-c",
                   "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"},
                  {{"GIT_OPTIONAL_LOCKS", "0"}}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  command.folder = root_;
  return command;
}

std::string Repository::git(const std::vector<std::string>& arguments) const {
  return output_or_error(command(arguments));
}

std::optional<std::string> Repository::try_git(const std::vector<std::string>& arguments) const try {
  return git(arguments);
} catch (const InputError&) {
  return std::nullopt;
}

std::optional<std::string> Repository::find_commit(const std::string& revision) const {
  return try_git({"rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{commit}"});
}

std::string Repository::remedy_if_shallow() const {
  if (git({"rev-parse", "--is-shallow-repository"}) != "true") return "";
  return "; this clone is shallow: run 'git fetch --unshallow', or give actions/checkout 'fetch-depth: 0'";
}

std::string Repository::commit_of(const std::string& revision) const {
  if (const std::optional<std::string> commit = find_commit(revision)) return *commit;
  throw InputError(fmt::format("unknown revision '{}'; {}{}", revision,
                               find_commit("origin/" + revision)
                                   ? fmt::format("did you mean 'origin/{}'?", revision)
                                   : "'git branch --all' and 'git tag' list those that are here, and 'git "
                                     "fetch origin NAME:NAME' brings another",
                               remedy_if_shallow()));
}

std::string Repository::merge_base_with(const std::string& revision) const {
  if (const auto base = try_git({"merge-base", commit_of(revision), commit_of("HEAD")})) return *base;
  const std::string remedy = remedy_if_shallow();
  throw InputError(fmt::format("HEAD and '{}' have no commit in common{}", revision,
                               remedy.empty() ? "; name the branch that this one began from" : remedy));
}

std::vector<reports::Commit> Repository::commits_in(const std::string& range) const {
  const std::size_t dots = range.find("..");
  if (dots == 0 || dots == std::string::npos || range.find("...") != std::string::npos)
    throw InputError(fmt::format("'{}' is no range of commits: write OLD..NEW, as in v1.0..HEAD", range));
  const std::string old = commit_of(range.substr(0, dots));
  const std::string now = commit_of(dots + 2 == range.size() ? "HEAD" : range.substr(dots + 2));
  if (old == now || !try_git({"merge-base", "--is-ancestor", old, now})) {
    throw InputError(fmt::format(
        "'{}' must lead from a commit to a later one that descends from it; write the older one first{}",
        range, remedy_if_shallow()));
  }
  std::vector<reports::Commit> commits;
  for (const auto& [which, revisions] :
       {std::pair("--max-count=1", old), {"--ancestry-path", fmt::format("{}..{}", old, now)}}) {
    for (const std::string& line : split(git({"rev-list", which, "--first-parent", "--reverse",
                                              "--no-commit-header", "--format=%H%x09%P%x09%s", revisions}),
                                         '\n')) {
      const std::size_t parents = line.find('\t');
      const std::size_t subject = line.find('\t', parents + 1);
      commits.push_back(
          {line.substr(0, parents), reports::valid_utf8(line.substr(subject + 1)), line.find(' ') < subject});
    }
  }
  return commits;
}

bool Repository::has_edits() const { return !git({"status", "--porcelain", "--untracked-files=no"}).empty(); }

std::vector<std::string> Repository::paths(Files which) const {
  std::vector<std::string> arguments{"ls-files", "-z"};
  if (which != Files::tracked)
    arguments.insert(arguments.end(), {"--others", "--exclude-standard", "--directory"});
  if (which == Files::ignored) arguments.emplace_back("--ignored");
  std::vector<std::string> found = split(git(arguments), '\0');
  for (std::string& path : found) {
    if (path.ends_with('/')) path.pop_back();
  }
  return found;
}

std::vector<Repository::Entry> Repository::entries_of(const std::string& commit) const {
  std::vector<Entry> entries;
  for (const std::string& line : split(git({"ls-tree", "-r", "-z", "--full-tree", commit}), '\0')) {
    const std::size_t tab = line.find('\t');
    const std::vector<std::string> mode_type_object = split(line.substr(0, tab), ' ');
    entries.push_back({line.substr(tab + 1), mode_type_object[0], mode_type_object[2]});
  }
  return entries;
}

std::optional<Repository> Repository::submodule(const Entry& entry, const std::string& parent_commit) const {
  std::optional<Repository> module =
      fs::exists(root_ / entry.path / ".git") ? around(root_ / entry.path) : std::nullopt;
  // One that has since been moved or removed is still stored under its name.
  const std::string settings =
      module ? ""
             : try_git({"config", "-z", "--blob", parent_commit + ":.gitmodules", "--list"}).value_or("");
  const std::string ending = ".path\n" + entry.path;
  for (const std::string& setting : split(settings, '\0')) {
    if (!setting.ends_with(ending)) continue;
    const std::size_t start = setting.find('.') + 1;
    const fs::path database =
        database_ / "modules" / setting.substr(start, setting.size() - ending.size() - start);
    if (fs::exists(database)) module = Repository(database, database);
  }
  if (module && !module->find_commit(entry.object)) {
    throw InputError(fmt::format(
        "the submodule {} lacks the commit {}, which {:.10} uses: run 'git -C {} fetch origin {}'",
        entry.path, entry.object, parent_commit, module->root_.string(), entry.object));
  }
  return module;
}

void Repository::check_out(const std::string& commit, const std::vector<std::string>& paths,
                           const fs::path& folder) const {
  const TemporaryFolder scratch;
  reports::replace_file(scratch / "paths",
                        fmt::format("{}{}", fmt::join(paths, std::string_view("\0", 1)), '\0'));
  fs::create_directories(folder);
  for (Command step :
       {Repository(folder, database_).command({"read-tree", "--no-recurse-submodules", commit}),
        Repository(folder, database_).command({"checkout-index", "--force", "-z", "--stdin"})}) {
    step.environment["GIT_INDEX_FILE"] = scratch / "index";
    step.input = scratch / "paths";
    output_or_error(step);
  }
}

}  // namespace percycle::harness
