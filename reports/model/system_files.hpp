#pragma once

#include <string_view>

namespace percycle::reports {

/// Not all of /usr is the system's: containers often build a project in /usr/src.
constexpr bool is_in_system_library_folder(std::string_view file) {
  if (file.starts_with("/usr/")) file.remove_prefix(4);
  return file.starts_with("/lib/") || file.starts_with("/lib64/");
}

}  // namespace percycle::reports
