#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "gate/gate.hpp"
#include "measure/instructions.hpp"
#include "reports/render.hpp"
#include "reports/storage.hpp"
#include "reports/text.hpp"
#include "statistics/statistics.hpp"
#include "suite/elf_file.hpp"

namespace percycle::harness {
namespace {

using reports::InputError;
using reports::Outcome;
using reports::Results;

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

void deliver(const Judgement& judgement, const Options& options) {
  const reports::Document document = reports::describe(judgement.verdict);
  if (options.out) {
    write_reports(judgement.candidate, options.out);
    reports::replace_file(*options.out / "verdict.md", reports::to_markdown(document));
    reports::replace_file(*options.out / "junit.xml", reports::to_junit(judgement.verdict));
  }
  print(options.format == "junit" ? reports::to_junit(judgement.verdict)
        : options.format == "csv" ? reports::to_csv(reports::flat_table(judgement.verdict))
                                  : render(document, options.format));
}

void check_combination(const Options& options, bool baseline_is_build) {
  const auto refuse_if = [](bool wrong, const std::string& message) {
    if (wrong) throw InputError(message);
  };
  const bool has_candidate_file = !options.results_files.empty();
  refuse_if(!options.accept && !fs::exists(options.baseline),
            fmt::format("the baseline {} does not exist; --accept creates it", options.baseline));
  refuse_if(baseline_is_build && options.accept,
            "--accept rewrites stored results, and this baseline is a build");
  refuse_if(baseline_is_build && has_candidate_file,
            "a baseline build is run beside --plugin or --exec, not stored results");
  refuse_if(has_candidate_file && (!options.selection.files.empty() || options.selection.shard),
            "give either stored results to judge, or --plugin, --exec and --shard to measure");
  refuse_if(options.accept && options.selection.shard,
            "--accept needs the whole run: give it all shards' results.json");
  std::error_code absent;
  refuse_if(options.out && fs::equivalent(*options.out / "results.json", options.baseline, absent),
            "--out would overwrite the baseline; choose another folder");
}

}  // namespace

ExitStatus gate_command(const Options& options) {
  const bool is_build = fs::is_directory(options.baseline) ||
                        (fs::is_regular_file(options.baseline) && ElfFile(options.baseline).is_elf());
  check_combination(options, is_build);
  if (options.passes.instructions) require_valgrind();
  const GateSettings settings{options.selection, options.passes,       Thresholds(options.thresholds),
                              options.max_time,  options.stored_times, options.accept};
  const Results baseline =
      !is_build && fs::exists(options.baseline) ? read_whole_run({options.baseline}) : Results{};
  require_writable_reports(options.out);
  if (options.accept) reports::require_writable(options.baseline);
  const bool imported =
      !baseline.rows.empty() && baseline.rows.front().key.config == reports::imported_config;
  if (options.accept && imported && options.results_files.empty()) {
    throw InputError(options.baseline +
                     " holds Google Benchmark's results; --accept needs a file of its own");
  }

  Judgement judgement = is_build ? judge_against_build(options.baseline, settings)
                        : options.results_files.empty()
                            ? judge_against_results(baseline, settings)
                            : judge_file(baseline, read_whole_run(options.results_files), settings);
  reports::Verdict& verdict = judgement.verdict;
  if (options.accept) {
    if (judgement.candidate.rows.empty())
      throw InputError("nothing was selected, so there is nothing to accept");
    if (verdict.unrelated)
      throw InputError("--accept would replace every selected row of " + options.baseline +
                       ", which is from another suite; if you mean that, delete the file first");
    verdict.accepted = status_of(judgement.candidate) == fine;
    if (verdict.accepted)
      reports::replace_file(options.baseline,
                            reports::to_json(accepted(baseline, judgement.candidate, settings)));
    verdict.notes.push_back(verdict.accepted ? "Wrote " + options.baseline + "."
                                             : "Nothing was accepted, because a scenario failed.");
  } else if (!compared_anything(verdict)) {
    // A failing entry, so that no format shows a pass.
    verdict.findings.push_back(
        {{"(all)", "", ""}, {{reports::presence_measure, Outcome::failed, "nothing was compared"}}});
    deliver(judgement, options);
    throw InputError("nothing was compared: no selected scenario has figures on both sides");
  }
  deliver(judgement, options);
  if (verdict.accepted) return fine;
  return verdict.count(Outcome::failed) > 0      ? failure
         : verdict.count(Outcome::undecided) > 0 ? too_noisy
                                                 : fine;
}

}  // namespace percycle::harness
