#include <fmt/core.h>

#include <algorithm>

#include "analysis/statistics.hpp"
#include "cli/commands.hpp"
#include "cli/gate.hpp"
#include "cli/output.hpp"
#include "documents/text.hpp"
#include "model/storage.hpp"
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
  if (results.interrupted) throw InputError(files.front() + " is from a run that was interrupted");
  estimate_missing_times(results);
  return results;
}

bool compared_anything(const reports::Verdict& verdict) {
  return std::ranges::any_of(verdict.findings, [](const reports::Finding& finding) {
    return finding.outcome() != Outcome::not_compared && finding.outcome() != Outcome::added;
  });
}

void deliver(const Verdict& verdict, const Sides& sides, bool baseline_is_build, const Options& options) {
  const reports::Document document = reports::describe(verdict);
  if (options.out && !(verdict.interrupted && verdict.findings.empty())) {
    write_reports(sides.after, options.out);
    // With these two files, the verdict can be made again.
    if (baseline_is_build)
      reports::replace_file(*options.out / "before.json", reports::to_json(sides.before));
    reports::replace_file(*options.out / "verdict.md", reports::to_markdown(document));
    reports::replace_file(*options.out / "junit.xml", reports::to_junit(verdict));
  }
  print(options.format == Format::junit ? reports::to_junit(verdict)
        : options.format == Format::csv ? reports::to_csv(reports::flat_table(verdict))
                                        : render(document, options.format));
}

void accept(Verdict& verdict, const Results& baseline, const Results& candidate, const Options& options) {
  verdict.baseline = options.gate.baseline;
  verdict.acceptance = Verdict::Acceptance::refused;
  if (candidate.interrupted) return;
  if (candidate.rows.empty()) throw InputError("nothing was selected, so there is nothing to accept");
  if (verdict.unrelated) {
    throw InputError("--accept would replace every selected row of " + options.gate.baseline +
                     ", which is from another suite; if you mean that, delete the file first");
  }
  if (harness::status_of(candidate) != fine) return;
  reports::replace_file(options.gate.baseline, reports::to_json(accepted(baseline, candidate, options)));
  verdict.acceptance = Verdict::Acceptance::written;
}

ExitStatus status_of(const Verdict& verdict) {
  if (verdict.interrupted) return interrupted;
  if (verdict.acceptance == Verdict::Acceptance::written) return fine;
  if (verdict.count(Outcome::failed) > 0) return failure;
  return verdict.count(Outcome::undecided) > 0 ? too_noisy : fine;
}

void check_combination(const Options& options, bool baseline_is_build) {
  const auto refuse_if = [](bool wrong, const std::string& message) {
    if (wrong) throw InputError(message);
  };
  const bool has_candidate_file = !options.results_files.empty();
  refuse_if(!options.gate.accept && !fs::exists(options.gate.baseline),
            fmt::format("the baseline {} does not exist; --accept creates it", options.gate.baseline));
  refuse_if(baseline_is_build && options.gate.accept,
            "--accept rewrites stored results, and this baseline is a build");
  refuse_if(baseline_is_build && has_candidate_file,
            "a baseline build is run beside --plugin or --exec, not stored results");
  refuse_if(has_candidate_file && (!options.selection.files.empty() || options.selection.shard),
            "give either stored results to judge, or --plugin, --exec and --shard to measure");
  refuse_if(options.gate.accept && options.selection.shard,
            "--accept needs the whole run: give it all shards' results.json");
  std::error_code absent;
  refuse_if(options.out && fs::equivalent(*options.out / "results.json", options.gate.baseline, absent),
            "--out would overwrite the baseline; choose another folder");
}

}  // namespace

ExitStatus gate_command(const Options& options) {
  const bool is_build =
      fs::is_directory(options.gate.baseline) ||
      (fs::is_regular_file(options.gate.baseline) && ElfFile(options.gate.baseline).is_elf());
  check_combination(options, is_build);
  if (options.goals.instructions) require_valgrind();
  const Rules rules = options.plan().rules;
  const Results baseline =
      !is_build && fs::exists(options.gate.baseline) ? read_whole_run({options.gate.baseline}) : Results{};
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
  Verdict verdict = judge(sides.before.rows, sides.after.rows, rules);
  verdict.interrupted = sides.after.interrupted;
  if (options.gate.accept) accept(verdict, baseline, sides.after, options);
  const bool is_empty = !options.gate.accept && !verdict.interrupted && !compared_anything(verdict);
  // A failing entry, so that no format shows a pass.
  if (is_empty) {
    verdict.findings.push_back(
        {{"(all)", "", ""},
         {{reports::Metric::presence, Outcome::failed, reports::Reason::nothing_compared}}});
  }
  deliver(verdict, sides, is_build, options);
  if (is_empty) throw InputError("nothing was compared: no selected scenario has figures on both sides");
  return status_of(verdict);
}

}  // namespace percycle::harness
