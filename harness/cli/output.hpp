// Where results go: stdout, and the folder given with --out.
#pragma once

#include <functional>
#include <string>

#include "cli/options.hpp"
#include "documents/document.hpp"

namespace percycle::harness {

/// Throws if it cannot be written whole.
void print(const std::string& text);

/// Each is tried even if the other fails, so that a full disk or a closed pipe loses no measurement.
void write_then_print(const std::function<void()>& write, const std::string& text);

/// As a table, Markdown or HTML.
std::string render(const reports::Document& document, Format format);
/// In any format. CSV and JSON come from the results, the others from their description.
std::string render(const reports::Results& results, const reports::Document& description, Format format);

/// Call before measuring, so that nothing measured is lost.
void require_writable_reports(const std::optional<fs::path>& folder);
void write_reports(const reports::Results& results, const std::optional<fs::path>& folder);

ExitStatus status_of(const reports::Results& results);

}  // namespace percycle::harness
