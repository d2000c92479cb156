#pragma once

#include <string>

#include "documents/document.hpp"

namespace percycle::reports {

/// The call sites by bytes, the user's own frames first, and a flame graph.
Section profile_section(const RowKey& key, const Profile& profile);

/// The functions and lines by time, and a flame graph.
Section time_section(const RowKey& key, const Profile& profile);

/// "file:line"
std::string place_of(const Frame& frame);

/// The first few whole stacks, one frame a line.
std::string stack_listing(const Profile& profile, std::size_t most);

}  // namespace percycle::reports
