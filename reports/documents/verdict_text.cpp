#include "documents/verdict_text.hpp"

#include <fmt/format.h>

#include <array>

#include "documents/text.hpp"

namespace percycle::reports {
namespace {

std::string figure_of(const Total& total, const MetricInfo& metric) {
  const auto one = [&](std::uint64_t value) {
    const double figure = per_cycle(value, metric.per_cycle ? total.cycles : 1);
    return metric.instrument == Instrument::instructions ? significant(figure) : amount(figure);
  };
  const auto [low, high] = total.range;
  return low == high ? one(low) : fmt::format("{} – {}", one(low), one(high));
}

std::string size_of(const TimeChange& time) {
  const Estimate& ratio = time.ratio;
  if (!ratio.low) return percent_change(ratio.value);
  return fmt::format("{} ({} to {}, {})", percent_change(ratio.value), percent_change(*ratio.low),
                     percent_change(*ratio.high), counted(ratio.launches, "launch"));
}

std::string figures_of(const Comparison& comparison) {
  if (comparison.time) {
    std::string size = size_of(*comparison.time);
    if (comparison.outcome != Outcome::failed) return size;
    return fmt::format("{}; the threshold is {:g}%", size, comparison.time->threshold * 100);
  }
  const Total& before = *comparison.before;
  const Total& after = *comparison.after;
  const std::optional<double> ratio = comparison.ratio();
  std::string change = ratio ? percent_change(*ratio) : "";
  const MetricInfo& metric = info(comparison.metric);
  if (comparison.outcome == Outcome::unchanged && ratio > 1 && !metric.per_cycle)
    change += ", within the allowance";
  if (metric.instrument == Instrument::instructions || !metric.per_cycle) return change;
  if (comparison.outcome == Outcome::unchanged) return "over " + counted(after.cycles, "cycle");
  return fmt::format("{}{}{} to {} in {}", change, ratio ? "; " : "", grouped(before.range.low),
                     grouped(after.range.low), counted(after.cycles, "cycle"));
}

std::string with_change(const Comparison& comparison, const std::string& remark) {
  const std::optional<double> ratio = comparison.ratio();
  return ratio ? fmt::format("{}; {}", percent_change(*ratio), remark) : remark;
}

std::string evidence_of(const Move& move) {
  return fmt::format(
      "it may be only that its code moved: {} is not aligned, and begins {} B into a cache line where it "
      "began {}, while {} instructions run per cycle where {} did; build both sides with "
      "-falign-functions=64 to decide",
      short_name(move.function), move.new_offset, move.old_offset, significant(move.new_instructions),
      significant(move.old_instructions));
}

std::string news_of(const Row& row) {
  if (!row.counts) return "not in the baseline";
  const Counts& counts = *row.counts;
  return fmt::format("{} B in {} allocations per cycle, over {}",
                     amount(per_cycle(counts.bytes, counts.cycles)),
                     amount(per_cycle(counts.allocations, counts.cycles)), counted(counts.cycles, "cycle"));
}

bool is_region(const Finding& finding) {
  return finding.row && finding.row->counts && finding.row->counts->of_region();
}

std::string remark_of(const Comparison& comparison, const Finding& finding) {
  switch (comparison.reason) {
    case Reason::figures:
      return figures_of(comparison);
    case Reason::scenario_failed:
      return "failed: " + finding.row->message;
    case Reason::vanished:
      return "vanished: removed or renamed since the baseline; if that is meant, use --accept or --exclude";
    case Reason::not_in_baseline:
      return news_of(*finding.row);
    case Reason::newly_skipped:
      return "newly skipped: " + finding.row->message;
    case Reason::skipped_on_both_sides:
      return "skipped on both sides";
    case Reason::error_on_both_sides:
      return "it skips itself with an error on both sides";
    case Reason::identical:
      return "the builds are identical";
    case Reason::unfinished:
      return (comparison.time ? size_of(*comparison.time) + "; " : "") +
             "the run ended before this was known, by --total-time or an interrupt";
    case Reason::runs_now:
      return "runs now; in the baseline it failed or was skipped";
    case Reason::nothing_compared:
      return "what was asked for was not compared";
    case Reason::baseline_has_none:
      return "the baseline has none";
    case Reason::candidate_has_none:
      return "the baseline has them, and the candidate none";
    case Reason::inherited_load:
      return "its workers inherit a lazy load, so their first cycle is not cold";
    case Reason::varies:
      return with_change(comparison, "varies between runs");
    case Reason::other_length:
      if (is_region(finding))
        return with_change(comparison, "without the first entry, since the number of entries differs");
      return fmt::format("over {}, not the baseline's --cycles={}",
                         counted(comparison.after->cycles, "cycle"), comparison.before->cycles);
    case Reason::same_beginning:
      return figures_of(comparison) + ", which both sides begin with";
    case Reason::single_entry:
      return "one side has only its first entry";
    case Reason::other_call:
      return "one side counted the first call of this Iterations(n) function, and the other the second; "
             "store the baseline again";
    case Reason::other_toolchain:
      return "the toolchain differs";
    case Reason::depends_on_schedule:
      return "with threads or races they depend on the schedule";
    case Reason::no_old_build:
      return "to gate time, give the old build as --baseline";
    case Reason::not_timed:
      if (is_region(finding))
        return "a region is timed only with --max-time, --total-time or a threshold, if its counts pass and "
               "it is long enough";
      return "the candidate was not timed: its counts failed, its loop is empty or --counts-only was given";
    case Reason::too_noisy:
      return size_of(*comparison.time) + "; too noisy to decide in the time allowed (see --max-time)";
    case Reason::rare_cost:
      return fmt::format(
          "{}; short slices show only {}, so the cause is a rare stall or something that builds up",
          figures_of(comparison), percent_change(*finding.row->pairing->slice_ratio));
    case Reason::moved:
      return fmt::format("{}; {}", size_of(*comparison.time), evidence_of(*finding.row->pairing->move));
    case Reason::moved_though_aligned:
      return fmt::format("{}; as many instructions run as before, but {} lies at another address",
                         figures_of(comparison), short_name(finding.row->pairing->move->function));
  }
  return {};
}

}  // namespace

std::string_view name_of(Outcome outcome) {
  return std::array{"not compared", "shown only", "unchanged", "new", "improved", "undecided", "FAILED"}.at(
      static_cast<std::size_t>(outcome));
}

ComparisonText text_of(const Comparison& comparison, const Finding& finding) {
  const MetricInfo& metric = info(comparison.metric);
  ComparisonText text{.measure = std::string(metric.title), .remark = remark_of(comparison, finding)};
  if (comparison.metric == Metric::time) text.measure = "time/cycle";
  if (comparison.time) {
    text.before = duration(comparison.time->before_ns);
    text.after = duration(comparison.time->after_ns);
  } else if (comparison.before && comparison.after) {
    text.before = figure_of(*comparison.before, metric);
    text.after = figure_of(*comparison.after, metric);
  }
  return text;
}

}  // namespace percycle::reports
