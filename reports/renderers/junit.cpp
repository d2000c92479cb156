#include <fmt/format.h>

#include "documents/profile_sections.hpp"
#include "documents/text.hpp"
#include "documents/verdict_text.hpp"
#include "renderers/render.hpp"

namespace percycle::reports {
namespace {

std::string test_case(const Finding& finding) {
  const Outcome outcome = finding.outcome();
  std::vector<std::string> reasons;
  for (const Comparison& comparison : finding.comparisons) {
    if (comparison.outcome != outcome) continue;
    const ComparisonText change = text_of(comparison, finding);
    const std::string values =
        change.after.empty() ? "" : fmt::format(" {} to {}", change.before, change.after);
    reasons.push_back(fmt::format("{}{}: {}", change.measure, values, change.remark));
  }
  const char* element = outcome == Outcome::failed       ? "failure"
                        : outcome == Outcome::undecided  ? "error"
                        : outcome <= Outcome::shown_only ? "skipped"
                                                         : nullptr;
  std::string out = fmt::format(
      R"(    <testcase classname="{}" name="{}">)",
      markup_escaped(finding.key.config + (finding.key.allocator.empty() ? "" : ".") + finding.key.allocator),
      markup_escaped(finding.key.scenario));
  if (element != nullptr) {
    out += fmt::format(R"(<{0} message="{1}">{2}</{0}>)", element,
                       markup_escaped(fmt::to_string(fmt::join(reasons, "; "))),
                       finding.profile ? markup_escaped_lines(stack_listing(*finding.profile, 8)) : "");
  }
  return out + "</testcase>\n";
}

}  // namespace

std::string to_junit(const Verdict& verdict) {
  std::string out = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"percycle\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
      verdict.findings.size(), verdict.count(Outcome::failed), verdict.count(Outcome::undecided),
      verdict.count(Outcome::not_compared) + verdict.count(Outcome::shown_only));
  for (const Finding& finding : verdict.findings) out += test_case(finding);
  return out + "  </testsuite>\n</testsuites>\n";
}

}  // namespace percycle::reports
