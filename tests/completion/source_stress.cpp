// Real threads on the pooled source, for ThreadSanitizer and AddressSanitizer to watch.
#include <memory>

#include "percycle/completion/source.hpp"
#include "percycle/completion/when.hpp"
#include "support.hpp"

namespace {

using namespace percycle;
using namespace support;

constexpr int rounds = 10'000;
using boxed = std::unique_ptr<int>;

struct SourceStress : testing::Test {
  SourceStress() : pairs(rounds) {
    for (auto& pair : pairs) pair = make_source<boxed>();
  }
  std::vector<source_and_task<boxed>> pairs;
};

TEST_F(SourceStress, OneOfThreeCompletersWinsAndTheContinuationRunsOnce) {
  std::vector<completer<boxed>> shared;
  shared.reserve(rounds);
  for (auto& pair : pairs) shared.push_back(pair.source.share());
  std::vector<status> winner(rounds);
  std::vector<status> seen(rounds);
  std::atomic<int> wins = 0;
  std::atomic<int> runs = 0;
  const auto note = [&](int i, bool won, status with) {
    if (won) winner[i] = with;
    wins += won ? 1 : 0;
    // Rents the slot that a continuation has just returned, while the losers still aim at it.
    EXPECT_FALSE(make_source<boxed>().task.ready());
  };
  race(
      rounds,
      [&](int i) { note(i, pairs[i].source.try_set_result(std::make_unique<int>(i)), status::value); },
      [&](int i) { note(i, shared[i].try_set_canceled(), status::canceled); },
      [&](int i) { note(i, shared[i].try_set_error(reset), status::error); },
      [&](int i) {
        pairs[i].task.on_complete([&, i](outcome<boxed> result) {
          seen[i] = result.status();
          ++runs;
        });
      });
  EXPECT_EQ(wins, rounds);
  EXPECT_EQ(runs, rounds);
  EXPECT_EQ(seen, winner);
}

TEST_F(SourceStress, ABlockedWaiterSeesTheValue) {
  race(
      rounds,
      [&](int i) {
        if (i % 64 == 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
        pairs[i].source.try_set_result(std::make_unique<int>(i));
      },
      [&](int i) { EXPECT_EQ(*pairs[i].task.get(), i); });
}

TEST_F(SourceStress, AFailureThatRacesWithDroppingTheTaskIsReportedOnce) {
  const unread_failures unread;
  race(rounds, [&](int i) { pairs[i].source.try_set_error(reset); }, [&](int i) { pairs[i].task.detach(); });
  EXPECT_EQ(unread.count(), rounds);
}

task<int> unbox(task<boxed> input) { co_return *co_await input; }

TEST_F(SourceStress, ACoroutineThatRacesWithTheCompletionResumesOnce) {
  race(
      rounds, [&](int i) { pairs[i].source.try_set_result(std::make_unique<int>(i)); },
      [&](int i) {
        task<int> number = unbox(std::move(pairs[i].task));
        if (i % 2 == 0) {
          EXPECT_EQ(number.get(), i);
        }
      });
}

TEST(WhenAllStress, ALocalInputIsLeftToItsOwnThread) {
  std::vector<source<int>> remote;
  std::vector<local_source<int>> local;
  std::vector<task<std::tuple<int, int>>> both;
  for (int i = 0; i < rounds; ++i) {
    auto first = make_source<int>();
    auto second = make_local_source<int>();
    remote.push_back(std::move(first.source));
    local.push_back(std::move(second.source));
    both.push_back(when_all(std::move(first.task), std::move(second.task)));
  }
  race(rounds, [&](int i) { remote[i].try_set_result(i); }, [&](int i) { local[i].try_set_result(-i); });
  for (int i = 0; i < rounds; ++i) ASSERT_EQ(both[i].take(), std::tuple(i, -i));
}

}  // namespace
