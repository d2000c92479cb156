// What the harness told this process through its environment.
#pragma once

#include <sys/types.h>

#include <array>
#include <climits>

namespace percycle::probe {

/// Plain data, because hooks ask for it before any constructor has run, and even from inside malloc.
struct Session {
  pid_t harness = 0;  // 0 if this process is not a worker
  int channel = -1;
  std::array<char, PATH_MAX> token{};
};

const Session& session();

/// A program's own children are not measured.
void hide_session_from_children();

}  // namespace percycle::probe
