#include <fmt/format.h>
#include <fmt/ranges.h>

#include "documents/explanation_section.hpp"
#include "documents/text.hpp"
#include "documents/verdict_text.hpp"
#include "renderers/render.hpp"

namespace percycle::reports {
namespace {

const char* element_for(Outcome outcome, const Verdict& verdict) {
  if (outcome == Outcome::failed) return "failure";
  if (outcome == Outcome::undecided) return verdict.undecided_passes ? "skipped" : "error";
  return outcome <= Outcome::shown_only ? "skipped" : nullptr;
}

std::string test_case(const Finding& finding, const char* element, const Explanation* explanation) {
  std::vector<std::string> reasons;
  for (const Comparison& comparison : finding.comparisons) {
    if (comparison.outcome != finding.outcome()) continue;
    const ComparisonText text = text_of(comparison, finding);
    const std::string values = text.after.empty() ? "" : fmt::format(" {} to {}", text.before, text.after);
    reasons.push_back(fmt::format("{}{}: {}", text.measure, values, text.remark));
  }
  // GitLab shows only the body.
  std::string body;
  for (const std::string& line : reasons) body += printable(line) + '\n';
  for (const std::string& line : finding.row ? finding.row->warnings : std::vector<std::string>{})
    body += printable(line) + '\n';
  if (explanation != nullptr) body += listing_of(*explanation);
  std::string out = fmt::format(
      R"(    <testcase classname="{}" name="{}">)",
      markup_escaped(finding.key.config + (finding.key.allocator.empty() ? "" : ".") + finding.key.allocator),
      markup_escaped(finding.key.scenario));
  if (element != nullptr) {
    out += fmt::format(R"(<{0} message="{1}">{2}</{0}>)", element,
                       markup_escaped(fmt::to_string(fmt::join(reasons, "; "))), markup_escaped_lines(body));
  }
  return out + "</testcase>\n";
}

}  // namespace

std::string to_junit(const Verdict& verdict) {
  std::map<RowKey, const Explanation*> explanations;
  for (const Explanation& explanation : verdict.explanations) {
    for (const RowKey& key : explanation.rows) explanations[key] = &explanation;
  }
  std::map<std::string, std::size_t> counts;
  std::string cases;
  for (const Finding& finding : verdict.findings) {
    const char* element = element_for(finding.outcome(), verdict);
    if (element != nullptr) ++counts[element];
    cases += test_case(finding, element, explanations[finding.key]);
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"percycle\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n{}"
      "  </testsuite>\n</testsuites>\n",
      verdict.findings.size(), counts["failure"], counts["error"], counts["skipped"], cases);
}

}  // namespace percycle::reports
