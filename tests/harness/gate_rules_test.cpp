#include <gtest/gtest.h>

#include "analysis/compare.hpp"
#include "analysis/pairing.hpp"
#include "model/system_files.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

Row with_bytes(Range bytes, std::uint64_t cycles = 1000) {
  Counts counts{.cycles = cycles, .bytes = bytes.low};
  if (bytes.low != bytes.high) counts.variation = Variation{{}, bytes};
  return {.key = {"a", "release", "glibc"}, .counts = counts};
}

Outcome outcome(const Row& before, const Row& after) {
  return compare_totals(Instrument::counter, before, after, {}).front().outcome;
}

TEST(CountRules, OneByteIsSeenInTotalsBeyondADoublesPrecision) {
  constexpr std::uint64_t huge = 1ULL << 60U;
  EXPECT_EQ(outcome(with_bytes({huge, huge}), with_bytes({huge + 1, huge + 1})), Outcome::failed);
}

TEST(CountRules, AVaryingBaselineAllowsHalfItsSpreadAgain) {
  EXPECT_EQ(outcome(with_bytes({100, 200}), with_bytes({250, 900})), Outcome::unchanged);
  EXPECT_EQ(outcome(with_bytes({100, 200}), with_bytes({251, 260})), Outcome::failed);
  EXPECT_EQ(outcome(with_bytes({0, 0}), with_bytes({1, 5000})), Outcome::failed);
}

TEST(CountRules, OverAnotherLengthOnlyWhatScalesIsJudged) {
  EXPECT_EQ(outcome(with_bytes({8000, 8000}), with_bytes({80, 80}, 10)), Outcome::unchanged);
  EXPECT_EQ(outcome(with_bytes({8000, 8000}), with_bytes({81, 81}, 10)), Outcome::failed);
  EXPECT_EQ(outcome(with_bytes({64, 64}), with_bytes({128, 128}, 10)), Outcome::undecided);
}

TEST(CountRules, OverAnotherLengthWhatComesOnceOrNowAndThenIsNoChange) {
  EXPECT_EQ(outcome(with_bytes({8064, 8064}), with_bytes({4064, 4064}, 500)), Outcome::unchanged);
  EXPECT_EQ(outcome(with_bytes({8064, 8064}), with_bytes({16128, 16128}, 2000)), Outcome::unchanged);
  EXPECT_EQ(outcome(with_bytes({8064, 8064}), with_bytes({4564, 4564}, 500)), Outcome::undecided);
  EXPECT_EQ(outcome(with_bytes({8000, 8000}), with_bytes({8000, 8000}, 500)), Outcome::failed);
}

TEST(CountRules, LosingTheCountsIsNoPass) { EXPECT_EQ(outcome(with_bytes({0, 0}), Row{}), Outcome::failed); }

TEST(TimeRules, ASlowdownIsUndecidedOnlyIfMovedCodeRanAsManyInstructions) {
  const Row before{.key = {}, .time = Estimate{100}, .pairing = Pairing{"run"}};
  Row after = before;
  after.pairing = {.run = "run", .comparisons = 1, .ratios = std::vector(20, 1.3)};
  const auto verdict = [&] { return compare_times(before, after, {{}, Thresholds({}, {})}).outcome; };
  EXPECT_EQ(verdict(), Outcome::failed);
  after.pairing->move = {"f", 0, 48, 1000, 1001};
  EXPECT_EQ(verdict(), Outcome::undecided);
  after.pairing->move->new_instructions = 1010;
  EXPECT_EQ(verdict(), Outcome::failed);
  after.pairing->move = {"aligned", 0, 0, 1000, 1001};
  EXPECT_EQ(verdict(), Outcome::failed);
  EXPECT_EQ(compare_times(before, after, {{}, Thresholds({}, {})}).reason, Reason::moved_though_aligned);
}

TEST(TimeRules, OnlyAFunctionWhoseStartIsKnownOnBothSidesCanHaveMoved) {
  const auto moved = [](std::vector<Hit> before, std::vector<Hit> after) {
    std::array<Observations, 2> sides;
    for (Observations& side : sides) side.samples.emplace().stacks.emplace_back().samples = 10;
    sides[0].samples->hits = std::move(before);
    sides[1].samples->hits = std::move(after);
    return moved_function(sides[0], sides[1], {}).has_value();
  };
  EXPECT_TRUE(moved({{"f", 64, 70, 10}}, {{"f", 80, 86, 10}}));
  EXPECT_FALSE(moved({{"(no symbol)", {}, 70, 10}}, {{"(no symbol)", {}, 86, 10}}));
  EXPECT_FALSE(moved({{"f", 64, 70, 6}, {"f", 200, 210, 4}}, {{"f", 200, 210, 6}, {"f", 64, 70, 4}}));
}

TEST(Counterparts, AProjectInUsrSrcIsNotTheSystems) {
  for (const char* file : {"/lib/x86_64-linux-gnu/libc.so.6", "/usr/lib/libz.so", "/usr/lib64/libz.so"})
    EXPECT_TRUE(is_in_system_library_folder(file)) << file;
  for (const char* file : {"/usr/src/app/libmy.so", "/usr/src/app/lib/libmy.so", "/libmy/build/libmy.so"})
    EXPECT_FALSE(is_in_system_library_folder(file)) << file;
}

TEST(CountRules, APeakMayRiseByATenthAndAPage) {
  const auto peak = [](std::int64_t bytes) { return Row{.key = {}, .counts = Counts{1, 1, 1, 0, bytes}}; };
  EXPECT_EQ(compare_counts(peak(100'000), peak(114'096), {}), Outcome::unchanged);
  EXPECT_EQ(compare_counts(peak(100'000), peak(114'097), {}), Outcome::failed);
}

TEST(InstructionRules, MallocMayTakeOtherPathsOnlyOnAnotherHeap) {
  Row before{.key = {}, .counts = Counts{100, 300, 1}, .instructions = Instructions{1000, 2'287'000, 0, 0}};
  Row after = before;
  after.instructions = {1000, 2'305'000, 0, 0, true};
  EXPECT_EQ(compare_totals(Instrument::instructions, before, after, {})[0].outcome, Outcome::unchanged);
  before.instructions->level_heap = true;
  EXPECT_EQ(compare_totals(Instrument::instructions, before, after, {})[0].outcome, Outcome::failed);
}

TEST(InstructionRules, OneMoreLockedInstructionInAThousandCyclesFails) {
  const Row before{.key = {}, .instructions = Instructions{10'000, 500'000, 10'000, 0}};
  Row after = before;
  after.instructions = {10'000, 500'100, 10'010, 1};
  const std::vector<Comparison> changes = compare_totals(Instrument::instructions, before, after, {});
  EXPECT_EQ(std::tuple(changes[0].outcome, changes[1].outcome, changes[2].outcome),
            std::tuple(Outcome::unchanged, Outcome::failed, Outcome::unchanged));
}

}  // namespace
}  // namespace percycle::harness
