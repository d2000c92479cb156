// Where results go: stdout, and the folder given with --out.
#pragma once

#include <functional>
#include <string>

#include "cli/options.hpp"
#include "documents/document.hpp"
#include "model/storage.hpp"

namespace percycle::harness {

/// Throws if it cannot be written whole.
void print(const std::string& text);

/// Each is tried even if the other fails, so that a full disk or a closed pipe loses no measurement.
void write_then_print(const std::function<void()>& write, const std::function<std::string()>& text,
                      Format format);

/// As a table, Markdown or HTML.
std::string render(const reports::Document& document, Format format);
/// In any format. `description` serves those three.
std::string render(const reports::Results& results, const reports::Document& description, Format format,
                   const std::string& reference = "");

/// Call before measuring, so that nothing measured is lost.
void require_writable_reports(const std::optional<fs::path>& folder);
/// None if the run was interrupted at once, since they would replace an earlier run's reports with nothing.
reports::Files reports_of(const reports::Results& results, const fs::path& folder,
                          const std::string& reference = "");
/// Writes a new run's files, and removes those that an earlier verdict or profile left, except `kept`.
void replace_run(const fs::path& folder, const reports::Files& files, const fs::path& kept = {});

ExitStatus status_of(const reports::Results& results);

}  // namespace percycle::harness
