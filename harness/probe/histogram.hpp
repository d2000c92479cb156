// Counts durations in ranges that are under 1% wide. It is one fixed array, so recording allocates nothing.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>

namespace percycle::probe {

class Histogram {
 public:
  void record(std::uint64_t ns) {
    ++counts_[std::min(index_of(ns), counts_.size() - 1)];
    longest_ = std::max(longest_, ns);
  }

  /// A range is known by its middle. The longest duration stays exact.
  void add_to(std::map<std::uint64_t, std::uint64_t>& cycles_by_ns) const {
    const std::size_t last = std::min(index_of(longest_), counts_.size() - 1);
    if (counts_[last] == 0) return;
    ++cycles_by_ns[longest_];
    for (std::size_t index = 0; index <= last; ++index) {
      const std::uint64_t count = counts_[index] - (index == last ? 1 : 0);
      if (count > 0) cycles_by_ns[std::min(middle_of(index), longest_)] += count;
    }
  }

 private:
  static constexpr unsigned bits = 7;  // 128 ranges for each doubling
  static constexpr std::size_t doublings = 36;

  static std::size_t index_of(std::uint64_t ns) {
    const unsigned shift = std::max<unsigned>(std::bit_width(ns), bits + 1) - (bits + 1);
    return (std::size_t{shift} << bits) + (ns >> shift);
  }

  static std::uint64_t middle_of(std::size_t index) {
    const std::size_t shift = std::max<std::size_t>(index >> bits, 1) - 1;
    return ((index - (shift << bits)) << shift) + (std::uint64_t{1} << shift) / 2;
  }

  std::array<std::uint64_t, doublings << bits> counts_{};
  std::uint64_t longest_ = 0;
};

}  // namespace percycle::probe
