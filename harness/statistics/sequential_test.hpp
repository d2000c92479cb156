#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace percycle::harness {

/// A sign test on new/old time ratios that may be consulted after every one of them. docs/gate.md has the
/// method.
class SequentialTest {
 public:
  enum class Answer : std::uint8_t { not_yet, slower, no_slower, faster };

  /// `threshold` is a fraction. The chance of any false "slower" among `comparisons` tests is at most 1%.
  SequentialTest(double threshold, std::size_t comparisons)
      : threshold_(threshold), comparisons_(comparisons) {}

  void add(double ratio) { ratios_.push_back(ratio); }
  const std::vector<double>& ratios() const { return ratios_; }
  Answer answer() const;

 private:
  double threshold_;
  std::size_t comparisons_;
  std::vector<double> ratios_;
};

}  // namespace percycle::harness
