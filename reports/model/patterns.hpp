// --scenario: all, a name, a group or a glob.
#pragma once

#include <string>
#include <vector>

namespace percycle::reports {

/// No patterns match everything.
bool matches_any(const std::vector<std::string>& patterns, const std::string& scenario);

/// Throws for a pattern that matches nothing, and suggests the nearest name.
void require_matches(const std::vector<std::string>& patterns, const std::vector<std::string>& scenarios);

}  // namespace percycle::reports
