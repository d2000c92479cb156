#include "session.hpp"

#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "protocol.hpp"

namespace percycle::probe {

const Session& session() {
  static const Session found = [] {
    const char* parent = std::getenv(parent_variable);
    if (parent == nullptr || std::atoi(parent) != getppid()) return Session{};
    Session ours{getppid(), std::atoi(std::getenv(channel_variable))};
    std::string_view(std::getenv(token_variable)).copy(ours.token.data(), ours.token.size() - 1);
    return ours;
  }();
  return found;
}

void hide_session_from_children() {
  for (const char* variable : {"LD_PRELOAD", parent_variable}) unsetenv(variable);
  if (const char* theirs = std::getenv(preload_variable); theirs != nullptr && *theirs != '\0')
    setenv("LD_PRELOAD", theirs, 1);
}

}  // namespace percycle::probe
