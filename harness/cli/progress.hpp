#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace percycle::harness {

/// Whether this descriptor is a terminal whose user wants colour.
bool wants_colour(int descriptor);

/// Writes a line to stderr. Nobody may be reading it, which is no error.
void tell(std::string_view line);

/// What a run reports as it goes. By itself it shows nothing.
class Progress {
 public:
  virtual ~Progress() = default;
  /// `done` and `left` are steps of this activity.
  virtual void show(std::string_view /*activity*/, std::size_t /*done*/, std::size_t /*left*/,
                    std::string_view /*subject*/) {}
};

/// On stderr: a bar on a terminal, and otherwise a line now and then, also while one step takes long.
class VisibleProgress final : public Progress {
 public:
  VisibleProgress();
  ~VisibleProgress() override;

  void show(std::string_view activity, std::size_t done, std::size_t left, std::string_view subject) override;

 private:
  using Clock = std::chrono::steady_clock;

  void draw() const;
  std::string estimate() const;

  bool animated_;
  bool announced_ = false;
  std::mutex mutex_;
  std::string activity_;
  std::string subject_;
  std::size_t done_ = 0;
  std::size_t left_ = 0;
  Clock::time_point begun_;
  std::jthread ticker_;
};

}  // namespace percycle::harness
