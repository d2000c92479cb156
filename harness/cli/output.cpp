#include "cli/output.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <system_error>

#include "cli/progress.hpp"
#include "model/storage.hpp"
#include "renderers/render.hpp"

namespace percycle::harness {
namespace {

constexpr std::array<std::pair<const char*, Format>, 4> report_files{{{"results.json", Format::json},
                                                                      {"results.csv", Format::csv},
                                                                      {"report.md", Format::md},
                                                                      {"report.html", Format::html}}};

}  // namespace

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    // A reader such as head has all that it wants.
    if (errno == EPIPE) return;
    throw std::system_error(errno, std::generic_category(), "cannot write to stdout");
  }
}

void write_then_print(const std::function<void()>& write, const std::string& text) {
  std::exception_ptr unwritten;
  try {
    write();
  } catch (const std::exception&) {
    unwritten = std::current_exception();
  }
  print(text);
  if (unwritten) std::rethrow_exception(unwritten);
}

std::string render(const reports::Document& document, Format format) {
  if (format == Format::md) return reports::to_markdown(document);
  if (format == Format::html) return reports::to_html(document);
  return reports::to_terminal(document, wants_colour(STDOUT_FILENO));
}

std::string render(const reports::Results& results, const reports::Document& description, Format format) {
  if (format == Format::json) return reports::to_json(results);
  if (format == Format::csv) return reports::to_csv(reports::flat_table(results));
  return render(description, format);
}

void require_writable_reports(const std::optional<fs::path>& folder) {
  if (!folder) return;
  for (const auto& [name, format] : report_files) reports::require_writable(*folder / name);
}

void write_reports(const reports::Results& results, const std::optional<fs::path>& folder) {
  // A run that was interrupted at once must not replace an earlier one's reports with nothing.
  if (!folder || (results.interrupted && results.rows.empty())) return;
  const reports::Document description = reports::describe(results);
  for (const auto& [name, format] : report_files)
    reports::replace_file(*folder / name, render(results, description, format));
}

ExitStatus status_of(const reports::Results& results) {
  if (results.interrupted) return interrupted;
  return std::ranges::count(results.rows, reports::Status::failed, &reports::Row::status) > 0 ? failure
                                                                                              : fine;
}

}  // namespace percycle::harness
