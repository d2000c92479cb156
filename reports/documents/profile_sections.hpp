#pragma once

#include <string>

#include "documents/document.hpp"

namespace percycle::reports {

/// The call sites by bytes, the user's own frames first, and a flame graph.
Section profile_section(const RowKey& key, const Profile& profile);

/// The first few whole stacks, one frame a line.
std::string stack_listing(const Profile& profile, std::size_t most);

}  // namespace percycle::reports
