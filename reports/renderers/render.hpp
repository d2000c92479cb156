#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "documents/document.hpp"

namespace percycle::reports {

struct Screen {
  bool colour = false;
  std::optional<std::size_t> width = {};  // without one, each row keeps to one line
};

std::string to_terminal(const Document& document, const Screen& screen);
/// Long tables and texts are cut short until it has at most `most_bytes`.
std::string to_markdown(const Document& document, std::size_t most_bytes = SIZE_MAX);
std::string to_html(const Document& document);
std::string to_csv(const Sheet& sheet);
std::string to_junit(const Verdict& verdict);

/// An HTML figure.
std::string to_figure(const Chart& chart);

/// A standalone SVG picture; widths are bytes or time. Against an older profile, colours show what has
/// gained.
std::string to_flame_graph(const Profile& profile, const std::optional<Profile>& before = {});
/// One "root;...;leaf weight" line a stack, as flame graph tools read. Weights are bytes or samples.
std::string to_folded_stacks(const Profile& profile);

}  // namespace percycle::reports
