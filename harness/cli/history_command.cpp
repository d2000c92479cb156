#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/gate.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "documents/text.hpp"
#include "model/storage.hpp"
#include "plan/bisection.hpp"
#include "process/signals.hpp"
#include "project/project.hpp"
#include "renderers/render.hpp"
#include "run/tools.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

constexpr std::array<std::pair<const char*, Format>, 3> files{
    {{"history.html", Format::html}, {"history.md", Format::md}, {"history.csv", Format::csv}}};

Options options_for(const Question& question, const std::vector<Commit>& commits, Options options) {
  options.gate.old_commit = commits[question.from].id;
  options.selection.commit = commits[question.to].id;
  options.gate.explains = question.wants_causes;
  options.goals.times_failed_rows = true;
  if (question.rows.empty()) return options;

  Selection& selection = options.selection;
  selection.rows = question.rows;
  selection.scenarios.clear();
  selection.configs.clear();
  for (const RowKey& key : question.rows) selection.configs.push_back(key.config);
  // The user's thresholds have chosen the rows. Steps are smaller.
  options.gate.thresholds = {fmt::format("all={}", 100 * options.policy.step_threshold)};
  if (!question.wants_causes && !options.goals.max_time) options.goals.max_time = options.policy.halving_time;
  return options;
}

Verdict answer(const Question& question, const std::vector<Commit>& commits, const Options& given) try {
  tell(fmt::format("comparing {} with {}: {}", short_id(commits[question.from].id),
                   short_id(commits[question.to].id),
                   question.rows.empty() ? "all rows" : counted(question.rows.size(), "row")));
  const Options options = options_for(question, commits, given);
  const Sides sides = measure_against_build(options);
  return judge(sides.before, sides.after, options.plan().rules);
} catch (const Interrupted&) {
  return {.interrupted = true};
}

std::string render(const History& history, const Document& document, Format format) {
  return format == Format::csv ? to_csv(flat_table(history)) : harness::render(document, format);
}

}  // namespace

ExitStatus history_command(const Options& options) {
  if (options.goals.instructions) require_valgrind();
  const std::vector<Commit> commits = Project(*options.project).repository().commits_in(options.range);
  for (const auto& [name, format] : files) {
    if (options.out) require_writable(*options.out / name);
  }
  const History history = bisect(
      commits, [&](const Question& question) { return answer(question, commits, options); }, options.policy);
  const Document document = describe(history);
  const auto write = [&] {
    if (!options.out || history.ends.findings.empty()) return;
    Files contents;
    for (const auto& [name, format] : files)
      contents[*options.out / name] = render(history, document, format);
    replace_files(contents);
  };
  write_then_print(write, [&] { return render(history, document, options.format); }, options.format);
  if (history.interrupted) return interrupted;
  if (history.readings.empty())
    throw InputError(
        "nothing was compared: no selected scenario has figures at both ends; begin the range at a commit "
        "that has them");
  return fine;
}

}  // namespace percycle::harness
