#include "plan/bisection.hpp"

#include <algorithm>
#include <cmath>

namespace percycle::harness {
namespace {

using namespace reports;
using Rows = std::set<RowKey>;

const Comparison* comparison_of(const Finding& finding, Metric metric) {
  const auto found = std::ranges::find(finding.comparisons, metric, &Comparison::metric);
  return found != finding.comparisons.end() && (found->time || (found->before && found->after)) ? &*found
                                                                                                : nullptr;
}

// A time that is in doubt is followed by its estimate, and stays marked as undecided.
bool has_changed(const Comparison& comparison) {
  if (comparison.metric == Metric::presence) return false;
  if (comparison.outcome == Outcome::undecided && comparison.time)
    return std::abs(std::log(comparison.time->ratio.value)) > std::log1p(comparison.time->threshold);
  return comparison.outcome == Outcome::failed || comparison.outcome == Outcome::improved;
}

bool has_figures(const Finding& finding) {
  return comparison_of(finding, Metric::bytes) != nullptr ||
         comparison_of(finding, Metric::time) != nullptr ||
         std::ranges::count(finding.comparisons, Reason::identical, &Comparison::reason) > 0;
}

Rows rows_of(const Verdict& verdict) {
  Rows rows;
  for (const Finding& finding : verdict.findings) rows.insert(finding.key);
  return rows;
}

Verdict only(const Rows& rows, Verdict verdict) {
  std::erase_if(verdict.findings, [&](const Finding& finding) { return !rows.contains(finding.key); });
  std::erase_if(verdict.explanations, [&](Explanation& explanation) {
    std::erase_if(explanation.rows, [&](const RowKey& key) { return !rows.contains(key); });
    return explanation.rows.empty();
  });
  return verdict;
}

// The middle of the longest run of commits that may still serve, so that a broken stretch is soon left.
std::optional<std::size_t> middle_of(std::size_t from, std::size_t to,
                                     const std::set<std::size_t>& unusable) {
  std::optional<std::size_t> middle;
  std::size_t longest = 1;
  for (std::size_t start = from, end = from + 1; end <= to; ++end) {
    if (end < to && !unusable.contains(end)) continue;
    if (end - start > longest) {
      longest = end - start;
      middle = start + longest / 2;
    }
    start = end;
  }
  return middle;
}

class Bisection {
 public:
  Bisection(History& history, const Answerer& answer, const Policy& policy)
      : history_(history), answer_(answer), policy_(policy) {}

  void run() {
    const std::size_t last = history_.commits.size() - 1;
    history_.ends = ask({0, last, {}, last == 1});
    for (const Finding& finding : history_.ends.findings) {
      read(finding, 0, last);
      ends_[finding.key] = &finding;
    }
    search(0, last, changes_in(history_.ends), {});
    std::ranges::stable_sort(history_.changes, {}, &Change::to);
  }

 private:
  Verdict ask(const Question& question) {
    Verdict verdict = answer_(question);
    history_.interrupted = history_.interrupted || verdict.interrupted;
    return verdict;
  }

  // Moved code shifts times a little both ways. So a small step counts only in the direction of the whole.
  bool is_followed(const RowKey& key, const Comparison& comparison) const {
    const Comparison* whole =
        ends_.contains(key) ? comparison_of(*ends_.at(key), comparison.metric) : nullptr;
    if (whole == nullptr || !has_changed(*whole) || !has_changed(comparison)) return false;
    if (!comparison.time) return true;
    const double step = std::log(comparison.time->ratio.value);
    return step * std::log(whole->time->ratio.value) > 0 || std::abs(step) > std::log1p(policy_.threshold);
  }

  Verdict changes_in(Verdict verdict) const {
    Rows changed;
    for (Finding& finding : verdict.findings) {
      std::erase_if(finding.comparisons,
                    [&](const Comparison& one) { return !is_followed(finding.key, one); });
      if (!finding.comparisons.empty()) changed.insert(finding.key);
    }
    return only(changed, std::move(verdict));
  }

  // A time is carried over by its paired ratio, since the machine's own speed drifts between comparisons.
  void read(const Finding& finding, std::size_t from, std::size_t to) {
    if (!has_figures(finding)) return;
    std::map<std::size_t, Reading>& readings = history_.readings[finding.key];
    const Comparison* time = comparison_of(finding, Metric::time);
    const Comparison* bytes = comparison_of(finding, Metric::bytes);
    const auto rate = [](const Total& total) { return per_cycle(total.range.low, total.cycles); };
    Reading& before = readings[from];
    if (!before.ns && time != nullptr) before.ns = time->time->before_ns;
    if (!before.bytes && bytes != nullptr) before.bytes = rate(*bytes->before);
    const bool is_identical = time == nullptr && bytes == nullptr;
    readings.try_emplace(
        to, is_identical ? before
                         : Reading{time != nullptr ? std::optional(*before.ns * time->time->ratio.value)
                                                   : std::nullopt,
                                   bytes != nullptr ? std::optional(rate(*bytes->after)) : std::nullopt});
  }

  void settle(std::size_t from, std::size_t to, Verdict changes) {
    if (to - from > 1) changes = changes_in(ask({from, to, rows_of(changes), true}));
    if (!changes.findings.empty()) history_.changes.push_back({from, to, std::move(changes)});
  }

  // `lacking` are commits that build, but in which these rows do not run.
  void search(std::size_t from, std::size_t to, const Verdict& changes, std::set<std::size_t> lacking) {
    while (!changes.findings.empty() && !history_.interrupted) {
      for (const auto& [commit, reason] : history_.passed_over) lacking.insert(commit);
      const std::optional<std::size_t> middle = middle_of(from, to, lacking);
      if (!middle) return settle(from, to, changes);
      Verdict first;
      try {
        first = ask({from, *middle, rows_of(changes), *middle - from == 1});
      } catch (const InputError& error) {
        history_.passed_over[*middle] = error.what();
        continue;
      }
      return split(from, *middle, to, changes, first, lacking);
    }
  }

  void split(std::size_t from, std::size_t middle, std::size_t to, const Verdict& changes,
             const Verdict& first, std::set<std::size_t> lacking) {
    Rows present;
    Rows absent = rows_of(changes);
    for (const Finding& finding : first.findings) {
      read(finding, from, middle);
      if (has_figures(finding)) present.insert(absent.extract(finding.key));
    }
    if (!present.empty() && !history_.interrupted) {
      const Verdict early = changes_in(first);
      const Verdict late = changes_in(ask({middle, to, present, to - middle == 1}));
      Verdict spread = only(present, changes);
      drop_measures_of(early, spread);
      drop_measures_of(late, spread);
      if (!spread.findings.empty() && !history_.interrupted)
        history_.changes.push_back({from, to, std::move(spread), true});
      search(from, middle, early, lacking);
      search(middle, to, late, lacking);
    }
    lacking.insert(middle);
    search(from, to, only(absent, changes), lacking);
  }

  static void drop_measures_of(const Verdict& half, Verdict& whole) {
    std::set<std::pair<RowKey, Metric>> found;
    for (const Finding& finding : half.findings) {
      for (const Comparison& comparison : finding.comparisons) found.emplace(finding.key, comparison.metric);
    }
    std::erase_if(whole.findings, [&](Finding& finding) {
      std::erase_if(finding.comparisons,
                    [&](const Comparison& one) { return found.contains({finding.key, one.metric}); });
      return finding.comparisons.empty();
    });
  }

  History& history_;
  const Answerer& answer_;
  const Policy& policy_;
  std::map<RowKey, const Finding*> ends_;
};

}  // namespace

History bisect(std::vector<Commit> commits, const Answerer& answer, const Policy& policy) {
  History history{std::move(commits)};
  Bisection(history, answer, policy).run();
  return history;
}

}  // namespace percycle::harness
