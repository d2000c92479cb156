#pragma once

#include <string>

#include "documents/document.hpp"

namespace percycle::reports {

std::string to_terminal(const Document& document, bool colour);
std::string to_markdown(const Document& document);
std::string to_html(const Document& document);
std::string to_csv(const Table& table);
std::string to_junit(const Verdict& verdict);

/// A standalone SVG picture; widths are bytes.
std::string to_flame_graph(const Profile& profile);
/// One "root;...;leaf bytes" line a stack, as flame graph tools read.
std::string to_folded_stacks(const Profile& profile);

}  // namespace percycle::reports
