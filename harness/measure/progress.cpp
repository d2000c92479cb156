#include "measure/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "reports/text.hpp"

namespace percycle::harness {
namespace {

bool can_move_cursor(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace

bool wants_colour(int descriptor) {
  const char* no_colour = std::getenv("NO_COLOR");
  return can_move_cursor(descriptor) && (no_colour == nullptr || *no_colour == '\0');
}

Progress::Progress(std::string_view activity, std::size_t steps)
    : activity_(activity), steps_(steps), animated_(can_move_cursor(STDERR_FILENO)) {
  if (!animated_ && steps > 0) fmt::print(stderr, "{}...\n", activity);
}

Progress::~Progress() {
  if (animated_) fmt::print(stderr, "\r{:79}\r", "");
}

void Progress::step(std::string_view subject) {
  constexpr std::size_t width = 20;
  const std::size_t filled = std::min(width, done_++ * width / steps_);
  if (!animated_) return;
  fmt::print(stderr, "\r{:<12} {:█<{}}{:░<{}} {:>3}% {:<39.39}", activity_, "", filled, "", width - filled,
             (done_ - 1) * 100 / steps_, reports::printable(subject));
}

}  // namespace percycle::harness
