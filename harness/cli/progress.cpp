#include "cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "documents/text.hpp"
#include "model/storage.hpp"

namespace percycle::harness {
namespace {

using namespace std::chrono_literals;

// CI systems take a few minutes of silence for a hang, and people less.
constexpr std::chrono::milliseconds between_lines = 15s;
constexpr std::chrono::milliseconds between_frames = 200ms;

void write_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

bool can_move_cursor(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace

bool wants_colour(int descriptor) {
  const char* no_colour = std::getenv("NO_COLOR");
  return can_move_cursor(descriptor) && (no_colour == nullptr || *no_colour == '\0');
}

void tell(std::string_view line) {
  write_error(reports::printable(reports::valid_utf8(std::string(line))) + '\n');
}

VisibleProgress::VisibleProgress()
    : animated_(can_move_cursor(STDERR_FILENO)), ticker_([this](const std::stop_token& stop) {
        std::condition_variable_any never;
        std::unique_lock lock(mutex_);
        while (!never.wait_for(lock, stop, animated_ ? between_frames : between_lines,
                               [&] { return stop.stop_requested(); })) {
          draw();
        }
      }) {}

VisibleProgress::~VisibleProgress() {
  ticker_.request_stop();
  ticker_.join();
  if (animated_) write_error(fmt::format("\r{:79}\r", ""));
}

void VisibleProgress::show(std::string_view activity, std::size_t done, std::size_t left,
                           std::string_view subject) {
  const std::lock_guard lock(mutex_);
  if (activity != activity_) {
    activity_ = activity;
    begun_ = Clock::now();
    announced_ = false;
  }
  if (!animated_ && left > 1 && !std::exchange(announced_, true)) tell(activity_ + "...");
  done_ = done;
  left_ = left;
  subject_ = subject;
}

// Until a step is done, the first is taken to be half way.
std::string VisibleProgress::estimate() const {
  const double spent = std::chrono::duration<double>(Clock::now() - begun_).count();
  const double seconds =
      std::ceil(spent / std::max(static_cast<double>(done_), 0.5) * static_cast<double>(left_));
  return seconds < 120 ? fmt::format("about {} s left", seconds)
                       : fmt::format("about {} min left", std::ceil(seconds / 60));
}

void VisibleProgress::draw() const {
  if (left_ == 0) return;
  const std::size_t all = done_ + left_;
  if (!animated_)
    return tell(fmt::format("{}: {} of {}, {} ({})", activity_, done_, all, estimate(), subject_));
  constexpr std::size_t width = 20;
  const std::size_t filled = done_ * width / all;
  write_error(fmt::format("\r{:<10} {:█<{}}{:░<{}} {:<18.18} {:<28.28}", activity_, "", filled, "",
                          width - filled, estimate(), reports::printable(subject_)));
}

}  // namespace percycle::harness
