// Durations and deadlines. They saturate, so that `hours::max()` means never instead of long ago.
#pragma once

#include <chrono>

namespace percycle::detail {

using clock = std::chrono::steady_clock;

inline constexpr clock::time_point never = clock::time_point::max();

template <class Rep, class Period>
clock::duration clock_duration(std::chrono::duration<Rep, Period> wait) noexcept {
  constexpr std::chrono::duration<double> century = std::chrono::years(100);
  if (std::chrono::duration<double>(wait) >= century) return clock::duration::max();
  return wait <= wait.zero() ? clock::duration::zero() : std::chrono::ceil<clock::duration>(wait);
}

inline clock::time_point later_by(clock::time_point start, clock::duration wait) noexcept {
  return wait == clock::duration::max() || start > never - wait ? never : start + wait;
}

}  // namespace percycle::detail
