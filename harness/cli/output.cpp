#include "cli/output.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <system_error>

#include "cli/progress.hpp"
#include "documents/text.hpp"
#include "renderers/render.hpp"

namespace percycle::harness {
namespace {

constexpr std::array<std::pair<const char*, Format>, 4> report_files{{{"results.json", Format::json},
                                                                      {"results.csv", Format::csv},
                                                                      {"report.md", Format::md},
                                                                      {"report.html", Format::html}}};

std::optional<std::size_t> screen_width() {
  constexpr long narrowest = 40;
  winsize window{};
  long columns = std::atol(environment_variable("COLUMNS").c_str());
  if (columns <= 0 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0) columns = window.ws_col;
  return columns > 0 ? std::optional(std::max(columns, narrowest)) : std::nullopt;
}

// CSV and JSON keep names as they are, which a terminal would obey.
std::string for_terminal(const std::string& data) {
  std::string shown;
  for (const std::string& line : split(data, '\n'))
    shown += reports::printable(std::string_view(line).substr(
                 0, line.size() - static_cast<std::size_t>(line.ends_with('\r')))) +
             '\n';
  return shown;
}

bool is_from_a_verdict_or_profile(const fs::path& file) {
  const std::string name = file.filename();
  if (name.starts_with("profile."))
    return name.ends_with(".svg") || name.ends_with(".folded") || name.ends_with(".heaptrack");
  // Other tools use such names too.
  return std::ranges::count(
             std::array{"verdict.md", "verdict.html", "verdict.csv", "junit.xml", "before.json"}, name) > 0 &&
         fs::exists(file.parent_path() / "verdict.md");
}

}  // namespace

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    // A reader such as head has all that it wants.
    if (errno == EPIPE) return;
    throw std::system_error(errno, std::generic_category(), "cannot write to stdout");
  }
}

void write_then_print(const std::function<void()>& write, const std::function<std::string()>& text,
                      Format format) {
  std::exception_ptr unwritten;
  try {
    write();
  } catch (const std::exception&) {
    unwritten = std::current_exception();
  }
  const bool is_data = format == Format::csv || format == Format::json || format == Format::gbench;
  print(is_data && isatty(STDOUT_FILENO) != 0 ? for_terminal(text()) : text());
  if (unwritten) std::rethrow_exception(unwritten);
}

std::string render(const reports::Document& document, Format format) {
  if (format == Format::md) return reports::to_markdown(document);
  if (format == Format::html) return reports::to_html(document);
  return reports::to_terminal(document, {wants_colour(STDOUT_FILENO), screen_width()});
}

std::string render(const reports::Results& results, const reports::Document& description, Format format,
                   const std::string& reference) {
  if (format == Format::gbench) return reports::to_google_benchmark(results);
  if (format == Format::json) return reports::to_json(results);
  if (format == Format::csv) return reports::to_csv(reports::flat_table(results, reference));
  return render(description, format);
}

void require_writable_reports(const std::optional<fs::path>& folder) {
  if (!folder) return;
  for (const auto& [name, format] : report_files) reports::require_writable(*folder / name);
}

reports::Files reports_of(const reports::Results& results, const fs::path& folder,
                          const std::string& reference) {
  reports::Files files;
  if (results.interrupted && results.rows.empty()) return files;
  const reports::Document description = reports::describe(results, reference);
  for (const auto& [name, format] : report_files)
    files[folder / name] = render(results, description, format, reference);
  return files;
}

void replace_run(const fs::path& folder, const reports::Files& files, const fs::path& kept) {
  if (files.empty()) return;
  std::vector<fs::path> stale;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    std::error_code absent;
    if (is_from_a_verdict_or_profile(file) && !files.contains(file) && !fs::equivalent(file, kept, absent))
      stale.push_back(file);
  }
  reports::replace_files(files);
  for (const fs::path& file : stale) fs::remove(file);
}

ExitStatus status_of(const reports::Results& results) {
  if (results.interrupted) return interrupted;
  return std::ranges::count(results.rows, reports::Status::failed, &reports::Row::status) > 0 ? failure
                                                                                              : fine;
}

}  // namespace percycle::harness
