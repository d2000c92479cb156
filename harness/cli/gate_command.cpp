#include <fmt/format.h>

#include <algorithm>

#include "analysis/statistics.hpp"
#include "cli/accept.hpp"
#include "cli/commands.hpp"
#include "cli/gate.hpp"
#include "cli/output.hpp"
#include "documents/verdict_text.hpp"
#include "model/storage.hpp"
#include "project/project.hpp"
#include "renderers/render.hpp"
#include "run/tools.hpp"
#include "suite/elf_file.hpp"

namespace percycle::harness {
namespace {

using reports::InputError;
using reports::Outcome;
using reports::Results;
using reports::Verdict;

Results read_whole_run(const std::vector<std::string>& files) {
  Results results = reports::read_and_merge(files);
  if (results.interrupted)
    throw InputError(files.front() + " is from a run that was interrupted; run it again to its end");
  estimate_missing_times(results);
  return results;
}

bool compared_anything(const reports::Verdict& verdict) {
  return std::ranges::any_of(verdict.findings, [](const reports::Finding& finding) {
    return finding.outcome() != Outcome::not_compared && finding.outcome() != Outcome::added;
  });
}

// GitHub takes no longer comment.
constexpr std::size_t most_markdown = 65'535;

std::string render(const Verdict& verdict, const reports::Document& document, Format format) {
  if (format == Format::junit) return reports::to_junit(verdict);
  if (format == Format::csv) return reports::to_csv(reports::flat_table(verdict));
  return format == Format::md ? reports::to_markdown(document, most_markdown)
                              : harness::render(document, format);
}

void deliver(const Verdict& verdict, const Sides& sides, bool baseline_is_build, const Options& options) {
  const reports::Document document = reports::describe(verdict);
  write_then_print(
      [&] {
        if (!options.out || (verdict.interrupted && verdict.findings.empty())) return;
        reports::Files files = reports_of(sides.after, *options.out);
        // With these two files, the verdict can be made again.
        if (baseline_is_build) files[*options.out / "before.json"] = reports::to_json(sides.before);
        for (const auto& [name, format] : {std::pair("verdict.md", Format::md),
                                           {"verdict.html", Format::html},
                                           {"verdict.csv", Format::csv},
                                           {"junit.xml", Format::junit}}) {
          files[*options.out / name] = render(verdict, document, format);
        }
        replace_run(*options.out, files, options.gate.baseline);
      },
      [&] { return render(verdict, document, options.format); }, options.format);
}

ExitStatus status_of(const Verdict& verdict) {
  if (verdict.interrupted) return interrupted;
  if (verdict.acceptance == Verdict::Acceptance::written) return fine;
  if (verdict.count(Outcome::failed) > 0) return failure;
  const bool may_pass = verdict.undecided_passes && verdict.acceptance == Verdict::Acceptance::not_asked;
  return verdict.count(Outcome::undecided) > 0 && !may_pass ? too_noisy : fine;
}

/// Refuses an option that these stored rows cannot serve. `side` names them.
void require_what_was_asked(const Results& results, const std::string& side, const Options& options) {
  const bool has_times =
      std::ranges::any_of(results.rows, [](const reports::Row& row) { return row.time.has_value(); });
  for (const reports::Row& row : results.rows) {
    if (row.status != reports::Status::ok || row.pairing || !is_selected(row.key, options.selection))
      continue;
    if (options.goals.instructions && !row.instructions)
      throw InputError(
          fmt::format("--instructions cannot be honoured: {} has none for {}; store it with --instructions",
                      side, row.key.text()));
    // A region that is too short has no time to store.
    if (options.gate.stored_times && !row.time && !(row.counts && row.counts->of_region() && has_times)) {
      throw InputError(fmt::format(
          "{} cannot be honoured: {} has no time for {}; store it with --stored-times, or give the old build "
          "as --baseline",
          options.gate.thresholds.empty() ? "--stored-times" : "--threshold", side, row.key.text()));
    }
  }
}

// What only the verdict shows: why the gate has not done what it was asked to.
std::optional<std::string> shortfall(const Verdict& verdict, const Sides& sides, const Options& options) {
  if (options.gate.accept || verdict.interrupted) return std::nullopt;
  if (!compared_anything(verdict) && !sides.related_elsewhere)
    return "nothing was compared: no selected scenario has figures on both sides; check the selection and "
           "the baseline";
  if (!options.goals.instructions || verdict.count(Outcome::failed) > 0) return std::nullopt;
  std::optional<std::string> left_out;
  bool compared_some = false;
  for (const reports::Finding& finding : verdict.findings) {
    const auto found =
        std::ranges::find(finding.comparisons, reports::Metric::instructions, &reports::Comparison::metric);
    if (found == finding.comparisons.end()) continue;
    if (found->outcome != Outcome::not_compared) {
      compared_some = true;
      continue;
    }
    left_out = fmt::format("--instructions cannot be honoured for {}: {}", finding.key.text(),
                           text_of(*found, finding).remark);
    // A row with threads never has any to compare, which is no reason to refuse the others.
    if (found->reason != reports::Reason::depends_on_schedule) return left_out;
  }
  return compared_some ? std::nullopt : left_out;
}

void check_combination(const Options& options, bool baseline_is_build) {
  const auto refuse_if = [](bool wrong, const std::string& message) {
    if (wrong) throw InputError(message);
  };
  const bool has_candidate_file = !options.results_files.empty();
  const bool has_revision = !options.gate.against.empty();
  refuse_if(options.gate.baseline.empty() && !has_revision,
            "the gate needs --against=REVISION or --baseline=FILE; see --help");
  refuse_if(options.project && baseline_is_build && !has_revision,
            "a project's old build is given as a revision, with --against");
  refuse_if(!has_revision && !options.gate.accept && !fs::exists(options.gate.baseline),
            fmt::format("the baseline {} does not exist; --accept creates it", options.gate.baseline));
  refuse_if(baseline_is_build && options.gate.accept,
            "--accept rewrites stored results, and this baseline is a build");
  refuse_if(baseline_is_build && has_candidate_file,
            "a baseline build is run beside --plugin or --exec, not stored results");
  refuse_if(
      has_candidate_file && (!options.selection.files.empty() || options.project || options.selection.shard),
      "give either stored results to judge, or --project, --plugin, --exec and --shard to measure");
  refuse_if(options.gate.accept && options.selection.shard,
            "--accept needs the whole run: give it all shards' results.json");
  refuse_if(options.goals.time == Goals::Time::none &&
                (options.gate.stored_times || !options.gate.thresholds.empty()),
            "--counts-only measures no time, so --threshold and --stored-times cannot be honoured");
  std::error_code absent;
  refuse_if(options.out && fs::equivalent(*options.out / "results.json", options.gate.baseline, absent),
            "--out would overwrite the baseline; choose another folder");
}

}  // namespace

ExitStatus gate_command(const Options& given) {
  Options options = given;
  const bool is_build =
      !options.gate.against.empty() || fs::is_directory(options.gate.baseline) ||
      (fs::is_regular_file(options.gate.baseline) && ElfFile(options.gate.baseline).is_elf());
  check_combination(options, is_build);
  if (!options.gate.against.empty())
    options.gate.old_commit = Project(*options.project).repository().merge_base_with(options.gate.against);
  if (options.goals.instructions) require_valgrind();
  const Results baseline =
      !is_build && fs::exists(options.gate.baseline) ? read_whole_run({options.gate.baseline}) : Results{};
  // A threshold means nothing unless times decide.
  options.gate.stored_times = options.gate.stored_times || !options.gate.thresholds.empty() ||
                              (options.gate.accept && keeps_times(baseline));
  const Rules rules = options.plan().rules;
  if (!options.gate.accept) require_what_was_asked(baseline, options.gate.baseline, options);
  require_writable_reports(options.out);
  if (options.gate.accept) reports::require_writable(options.gate.baseline);
  const bool imported =
      !baseline.rows.empty() && baseline.rows.front().key.config == reports::imported_config;
  if (options.gate.accept && imported && options.results_files.empty()) {
    throw InputError(options.gate.baseline +
                     " holds Google Benchmark's results; --accept needs a file of its own");
  }

  const Sides sides = is_build ? measure_against_build(options)
                      : options.results_files.empty()
                          ? measure_against_results(baseline, options)
                          : select_stored(baseline, read_whole_run(options.results_files), options);
  if (!options.results_files.empty())
    require_what_was_asked(sides.after, options.results_files.front(), options);
  Verdict verdict = judge(sides.before, sides.after, rules);
  verdict.undecided_passes = options.gate.undecided_passes;
  if (options.gate.accept) accept(verdict, sides, options);
  const std::optional<std::string> refusal = shortfall(verdict, sides, options);
  // A failing entry, so that no format shows a pass.
  if (refusal)
    verdict.findings.push_back(
        {{"(all)", "", ""},
         {{reports::Metric::presence, Outcome::failed, reports::Reason::nothing_compared}}});
  deliver(verdict, sides, is_build, options);
  if (refusal) throw InputError(*refusal);
  return status_of(verdict);
}

}  // namespace percycle::harness
