#include "project/project.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "model/storage.hpp"

namespace percycle::harness {
namespace {

using reports::InputError;

std::vector<std::string> configs_named(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (name != "all" && std::ranges::count(standard_configs, name) == 0) {
      throw InputError(
          fmt::format("unknown configuration '{}'; a project is built in {} or all, and --define adds flags",
                      name, fmt::join(standard_configs, ", ")));
    }
  }
  std::vector<std::string> configs;
  for (const std::string_view config : standard_configs) {
    if (names.empty() ? config == "release"
                      : std::ranges::count(names, "all") + std::ranges::count(names, config) > 0)
      configs.emplace_back(config);
  }
  return configs;
}

// They come before any others of the same name, such as those of the user's own build.
std::string library_path_in(const fs::path& root) {
  std::set<std::string> folders;
  for (const fs::path& file :
       fs::recursive_directory_iterator(root, fs::directory_options::skip_permission_denied)) {
    if (file.extension() == ".so" || file.filename().native().find(".so.") != std::string::npos)
      folders.insert(file.parent_path());
  }
  return fmt::to_string(fmt::join(folders, ":"));
}

// What --exec and --plugin name, in the copy.
std::vector<Program> products_of(const Workshop& workshop, const Recipe& recipe,
                                 const std::vector<std::string>& names) {
  const std::string library_path = library_path_in(workshop.root);
  std::vector<Program> programs;
  for (const std::string& name : names) {
    const fs::path relative = fs::path(name).is_absolute()
                                  ? fs::weakly_canonical(name).lexically_relative(recipe.folder)
                                  : fs::path(name);
    const fs::path path = (workshop.folder / relative).lexically_normal();
    if (!is_within(path, workshop.root))
      throw InputError(
          name +
          " is outside the project, so all revisions would share it; name it from the project's folder");
    if (!fs::exists(path))
      throw InputError(fmt::format("--build did not make {} in {}; name it from the project's folder", name,
                                   workshop.name));
    for (const fs::path& file : fs::is_directory(path) ? plugins_in(path) : std::vector{path})
      programs.push_back(
          {file, config_of(file), workshop.folder, workshop.contents.data, false, library_path});
  }
  return programs;
}

}  // namespace

Project::Project(Recipe recipe) : recipe_(std::move(recipe)) {
  if (!fs::is_directory(recipe_.folder))
    throw InputError("--project=" + recipe_.folder.string() +
                     ": no such folder; give the one that has the project's CMakeLists.txt");
  recipe_.folder = fs::canonical(recipe_.folder);
  repository_ = Repository::around(recipe_.folder);
  // A project that is merely stored below some repository, such as one of dotfiles, is not part of it.
  if (repository_ && repository_->root() != recipe_.folder) {
    const std::string place = recipe_.folder.lexically_relative(repository_->root()) / "";
    const std::vector<std::string> tracked = repository_->paths(Repository::Files::tracked);
    if (std::ranges::none_of(tracked, [&](const std::string& path) { return path.starts_with(place); }))
      repository_.reset();
  }
  root_ = repository_ ? repository_->root() : recipe_.folder;
}

const Repository& Project::repository() const {
  if (!repository_)
    throw InputError(
        recipe_.folder.string() +
        " is in no git repository, so it has no revisions; commit it, or gate it with --baseline");
  return *repository_;
}

// Builds share objects only if all of this is the same.
std::string Project::identity(const std::string& config) const {
  std::vector<std::string> facts{recipe_.folder, recipe_.command, config, home()};
  facts.insert(facts.end(), recipe_.defines.begin(), recipe_.defines.end());
  for (const char* variable : {"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CMAKE_PREFIX_PATH",
                               "CMAKE_TOOLCHAIN_FILE", "PKG_CONFIG_PATH"})
    facts.push_back(environment_variable(variable));
  for (const std::string& compiler :
       {std::string("c++"), std::string("clang++"), environment_variable("CXX")}) {
    if (const std::optional<fs::path> file = find_program(compiler); file && fs::is_regular_file(*file))
      facts.push_back(fmt::format("{} {}", fs::canonical(*file).string(),
                                  fs::last_write_time(*file).time_since_epoch().count()));
  }
  return digest_of(fmt::to_string(fmt::join(facts, "\n")));
}

std::vector<Program> Project::build_in(const Slot& slot, const Sources& sources, const Selection& selection,
                                       const std::string& config, const Messages& messages) const {
  const fs::path root = slot.path() / "source";
  const fs::path manifest = slot.path() / "manifest";
  const Workshop workshop{
      slot.path(),
      root,
      recipe_.folder == root_ ? root : root / recipe_.folder.lexically_relative(root_),
      root_,
      sources.copy_to(root, manifest),
      selection.commit ? "commit " + reports::short_id(*selection.commit) : "the working tree",
      !selection.commit,
      messages};
  if (recipe_.command.empty()) return build_with_cmake(workshop, recipe_, config);

  const fs::path built = slot.path() / "built";
  const fs::path begun = slot.path() / "begun";
  if (read_note(built) != workshop.contents.all || !fs::exists(begun)) {
    fs::remove(built);
    // Many a Makefile forgets its headers, so no object is kept.
    if (fs::exists(begun) && fs::remove(manifest)) sources.copy_to(root, manifest);
    reports::replace_file(begun, "");
    build_with_command(workshop, recipe_);
    reports::replace_file(built, workshop.contents.all);
  }
  return products_of(workshop, recipe_, selection.files);
}

Selection Project::build(Selection selection, const Messages& messages) {
  const std::vector<std::string> configs =
      recipe_.command.empty() ? configs_named(selection.configs) : std::vector<std::string>{""};
  const Sources sources(root_, repository_, selection.commit, !recipe_.command.empty());
  for (const std::string& path : slots_.empty() ? sources.left_out() : std::vector<std::string>{})
    messages.warn(path +
                  " is ignored by git and too large to copy; a benchmark that needs it must name it by its "
                  "absolute path");
  // Each has a copy of its own, because some projects write their programs among their sources.
  for (const std::string& config : configs) {
    const Slot& slot =
        *slots_.emplace_back(Slot::take(identity(config), selection.commit.value_or(Slot::working_tree)));
    try {
      std::ranges::move(build_in(slot, sources, selection, config, messages),
                        std::back_inserter(selection.programs));
    } catch (const BuildFailed& failed) {
      slot.make_room();
      if (sources.absent_submodules().empty()) throw;
      throw BuildFailed(
          fmt::format("{}; it may need the submodules {}: run 'git submodule update --init --recursive'",
                      failed.what(), fmt::join(sources.absent_submodules(), ", ")),
          failed.end_of_log);
    }
    slot.make_room();
  }
  selection.files.clear();
  if (repository_)
    selection.revision = selection.commit
                             ? reports::Revision{*selection.commit}
                             : reports::Revision{repository_->head().value_or(""), repository_->has_edits()};
  return selection;
}

}  // namespace percycle::harness
