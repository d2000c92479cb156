// Real threads on the composable future, for ThreadSanitizer and AddressSanitizer to watch.
#include <algorithm>
#include <chrono>
#include <memory>
#include <string>

#include "percycle/completion.hpp"
#include "support.hpp"

namespace {

using namespace percycle;
using namespace support;
using namespace std::chrono_literals;

constexpr int rounds = 3'000;

// Long enough to live on the heap, where the sanitizers see it.
std::string text(int number) { return std::string(32, ' ') + std::to_string(number); }

struct FutureStress : testing::Test {
  std::vector<future<std::string>> futures = std::vector<future<std::string>>(rounds);
};

TEST_F(FutureStress, FiveThreadsAttachWhileOneCompletesAndEachRunsOnce) {
  std::vector<std::array<int, 5>> runs(rounds);
  const auto attacher = [&](int who) {
    return [&, who](int i) {
      futures[i].then([&, who, i](const std::string& value) { runs[i][who] += value == text(i) ? 1 : 100; });
    };
  };
  race(rounds, attacher(0), attacher(1), attacher(2), attacher(3), attacher(4),
       [&](int i) { futures[i].complete(text(i)); });
  EXPECT_EQ(std::ranges::count(runs, std::array{1, 1, 1, 1, 1}), rounds);
}

TEST_F(FutureStress, OneOfACompletionACancellationAndATimeoutWins) {
  const unread_failures kept_quiet;
  const std::size_t timers_before = pending_timers();
  std::vector<status> winner(rounds, status::error);
  race(
      rounds, [&](int i) { futures[i].or_timeout(0s).wait_for(1us); },
      [&](int i) {
        if (futures[i].complete(text(i))) winner[i] = status::value;
      },
      [&](int i) {
        if (futures[i].cancel()) winner[i] = status::canceled;
      });
  for (int i = 0; i < rounds; ++i) ASSERT_EQ(futures[i].status(), winner[i]);
  while (pending_timers() > timers_before) std::this_thread::yield();
}

TEST_F(FutureStress, AChainGrowsAndLosesItsHandlesWhileItCompletes) {
  std::vector<future<std::string>> heads = futures;
  const auto same = [](std::string&& value) { return std::move(value); };
  race(
      rounds, [&](int i) { future(std::move(heads[i])).complete(text(i)); },
      [&](int i) {
        EXPECT_EQ(std::move(futures[i]).then(same).then(same, async).then(same).get(), text(i));
      });
}

TEST_F(FutureStress, JoinsRaceWithTheirInputsAndWithSweeps) {
  const std::vector<future<std::string>> others(rounds);
  const future<std::string> late;
  std::atomic<int> late_runs = 0;
  const auto join = [&](int i) {
    late.then([&] { ++late_runs; });
    const auto both = all_of(std::array{futures[i], others[i]});
    EXPECT_EQ(any_of(late, futures[i], others[i]).get().size(), text(1000).size());
    EXPECT_EQ(both.get(), (values<std::string>{text(1000 + i), text(5000 + i)}));
  };
  race(
      rounds, join, join, [&](int i) { futures[i].complete(text(1000 + i)); },
      [&](int i) {
        others[i].complete(text(5000 + i));
        if (i == rounds - 100) late.complete(text(9999));
      });
  EXPECT_EQ(late_runs, 2 * rounds);
}

}  // namespace
