#include <array>
#include <chrono>
#include <climits>
#include <cstdint>
#include <memory>
#include <string>

#include "percycle/completion.hpp"
#include "support.hpp"

namespace {

using namespace percycle;
using namespace support;
using namespace std::chrono_literals;

constexpr int million = 1'000'000;

int add_one(int value) { return value + 1; }

TEST(Future, TheFirstCompletionWins) {
  const future<std::string> answer;
  EXPECT_EQ(answer.status(), status::pending);
  EXPECT_EQ(answer.get_now("later"), "later");
  EXPECT_TRUE(answer.complete("first"));
  EXPECT_FALSE(answer.complete("second"));
  EXPECT_FALSE(answer.fail(boom()));
  EXPECT_FALSE(answer.cancel());
  EXPECT_EQ(answer.get(), "first");
  EXPECT_EQ(answer.get_now("later"), "first");
}

TEST(Future, DependentsRunInOrderOnTheCompletingThreadOrAtOnce) {
  const future<std::string> answer;
  std::string trace;
  std::thread::id ran_on;
  answer.then([&](const std::string& value) { trace += "a" + value; });
  answer.then([&](std::string&& value) { trace += "b" + std::string(std::move(value)); });
  answer.then([&] { ran_on = std::this_thread::get_id(); });
  std::jthread completer([&] { answer.complete("1"); });
  const auto completer_id = completer.get_id();
  completer.join();
  answer.then([&](const std::string& value) { trace += "c" + value; });
  EXPECT_EQ(trace, "a1b1c1");
  EXPECT_EQ(ran_on, completer_id);
}

TEST(Future, DerivedFuturesInheritTheDefaultExecutor) {
  run_loop home;
  run_loop away;
  const future<int> head(home);
  const future<int> tail = any_of(head.then(add_one, away)).then(add_one, async);
  head.complete(0);
  EXPECT_EQ(home.tick(), 0U);
  EXPECT_EQ(away.tick(), 1U);
  EXPECT_EQ(home.tick(), 1U);
  EXPECT_EQ(tail.get_now(-1), 2);
  head.via(away).then(add_one, async);
  EXPECT_EQ(away.tick(), 1U);
  EXPECT_NE(ready_future().then(std::this_thread::get_id, async).get(), std::this_thread::get_id());
}

TEST(Future, AnExecutorThatRefusesFailsTheDependent) {
  struct {
    void execute(job& /*work*/) const { throw std::runtime_error("full"); }
  } const full;
  EXPECT_EQ(what_is_thrown([&] { ready_future(1).then(add_one, full).get(); }), "full");
  EXPECT_EQ(failed_future<int>(reset).then(add_one, full).wait().error(), reset);
}

TEST(Future, WhenCompleteOnlyWatches) {
  const unread_failures kept_quiet;
  const auto complain = [](const outcome<int>&) { throw std::runtime_error("watcher"); };
  EXPECT_EQ(ready_future(1).when_complete([](const outcome<int>&) { return 2; }).get(), 1);
  EXPECT_EQ(what_is_thrown([&] { ready_future(1).when_complete(complain).get(); }), "watcher");
  EXPECT_EQ(what_is_thrown([&] { failed_future<int>(boom()).when_complete(complain).get(); }), "boom");
}

TEST(Future, CancellationTravelsDownAndNotUp) {
  const future<int> head;
  const future<int> middle = head.then([](int) -> int { throw std::logic_error("ran"); });
  const future<int> tail = middle.then(add_one);
  const std::stop_token stop = middle.stop_token();
  EXPECT_FALSE(stop.stop_requested());
  EXPECT_TRUE(middle.cancel());
  EXPECT_TRUE(stop.stop_requested());
  EXPECT_THROW(tail.get(), canceled_error);
  EXPECT_TRUE(head.complete(1));
  EXPECT_EQ(middle.status(), status::canceled);
}

TEST(Future, RunningWorkCanWatchAStopToken) {
  const future<> started;
  const future<> stopped;
  const future<int> answer;
  answer.complete_async([=](const std::stop_token& stop) {
    started.complete();
    while (!stop.stop_requested()) std::this_thread::yield();
    stopped.complete();
    return 1;
  });
  started.get();
  answer.cancel();
  EXPECT_TRUE(stopped.wait_for(1min));
  EXPECT_EQ(answer.status(), status::canceled);
}

TEST(Future, CompleteAsyncRunsItsWorkUnlessCanceledFirst) {
  EXPECT_EQ(future<int>().complete_async([] { return 1; }).get(), 1);
  run_loop loop;
  bool ran = false;
  future<>().complete_async([&] { ran = true; }, loop).cancel();
  loop.tick();
  EXPECT_FALSE(ran);
}

TEST(Future, CompleteAsyncRunsDependentsOnTheExecutorHoweverSoonItFinishes) {
  struct {
    void execute(job& work) const { std::jthread(&job::run, &work).join(); }
  } const prompt;
  auto answer = std::make_unique<future<int>>();
  const auto ran_on = answer->then(std::this_thread::get_id);
  answer->then([&] { answer.reset(); });
  EXPECT_EQ(answer->complete_async([] { return 1; }, prompt).get(), 1);
  EXPECT_NE(ran_on.get(), std::this_thread::get_id());
}

template <class Handle>
concept completable = requires(Handle handle) { handle.cancel(); };

TEST(Future, NeitherAStageNorACopyCanCompleteTheOriginal) {
  static_assert(completable<future<int>> && !completable<stage<int>>);
  static_assert(!std::is_constructible_v<future<int>, stage<int>>);
  const future<int> original;
  const stage<int>& view = original;
  EXPECT_TRUE(view.copy().cancel());
  const future<int> copy = view.copy();
  EXPECT_TRUE(original.complete(1));
  EXPECT_EQ(copy.get(), 1);
}

TEST(Future, ANodeReleasesWhatItCapturedOnceItHasFired) {
  const future<int> head;
  const future<int> derived = head.then([held = counted()](int value) { return value; });
  const future<int> waiting = head.compose([held = counted()](int) { return future<int>(); });
  EXPECT_EQ(counted::alive, 2);
  head.complete(1);
  EXPECT_EQ(counted::alive, 0);
  EXPECT_EQ(waiting.wait().error(), errc::broken_promise);
}

TEST(Future, ACallbackMayDestroyTheHandleThatIsBeingCompleted) {
  auto head = std::make_unique<future<counted>>();
  head->then([&] { head.reset(); });
  const future<int> second = head->then([](const counted& value) { return value.value; });
  head->complete(5);
  EXPECT_EQ(second.get(), 5);
  EXPECT_EQ(counted::alive, 0);
}

TEST(Future, AMoveOnlyValueIsSeenByAllAndTakenByOne) {
  using boxed = std::unique_ptr<int>;
  const future<boxed> head = ready_future(std::make_unique<int>(1)).copy();
  EXPECT_EQ(head.then([](const boxed& value) { return *value; }).get(), 1);
  EXPECT_EQ(*all_of(std::array{any_of(head)}).get().front(), 1);
  EXPECT_EQ(misuse_of([&] { head.then([](boxed value) { return *value; }).get(); }), errc::second_read);
}

TEST(Future, TakingACopyableValueLeavesItForOtherHandles) {
  const future<std::string> kept = ready_future(std::string(100, 'x'));
  EXPECT_EQ(future(kept).get().size(), 100U);
  EXPECT_EQ(kept.copy().get().size(), 100U);
  EXPECT_EQ(kept.get().size(), 100U);
}

template <class T>
void expect_unchanged(T value) {
  const future<T> head;
  const future<T> first = head.copy();
  const future<T> second = head.then([](T same) { return same; });
  head.complete(value);
  EXPECT_TRUE(first.get() == value && second.wait().value() == value && head.to_task().take() == value);
}

TEST(Future, ScalarsArriveUnchangedWhetherOrNotTheyFitInTheStateWord) {
  for (int bit = 0; bit < 64; ++bit) {
    const std::uint64_t power = std::uint64_t{1} << bit;
    for (const std::uint64_t value : {power, power - 1, ~power, ~power + 1}) expect_unchanged(value);
  }
  for (const double value : {0.0, -1.5, 1e300}) expect_unchanged(value);
  for (const int value : {0, -1, INT_MIN, INT_MAX}) expect_unchanged(value);
  expect_unchanged(&million);
}

TEST(Future, MisuseThrows) {
  future<int> moved;
  const future<int> kept = std::move(moved);
  // NOLINTBEGIN(bugprone-use-after-move)
  EXPECT_EQ(misuse_of([&] { moved.get(); }), errc::moved_from);
  EXPECT_EQ(misuse_of([&] { moved.then(add_one); }), errc::moved_from);
  EXPECT_EQ(misuse_of([&] { all_of(std::array{kept, moved}); }), errc::moved_from);
  // NOLINTEND(bugprone-use-after-move)
  EXPECT_EQ(misuse_of([] { any_of(std::vector<future<int>>()); }), errc::no_inputs);
}

TEST(Future, JoinsInputsOfDifferentTypes) {
  const future<int> number;
  const auto all = all_of(number, ready_future(std::string("a")), ready_future());
  const auto after_both = combine(number, ready_future(), [] { return true; });
  EXPECT_FALSE(all.ready() || after_both.ready());
  number.complete(1);
  EXPECT_EQ(all.get(), std::tuple(1, "a", unit()));
  EXPECT_TRUE(after_both.get());
  EXPECT_TRUE(all_of(std::vector<future<int>>()).get().empty());
}

TEST(Future, ConvertsToAndFromTasks) {
  const future<int> head;
  const auto doubled = [](stage<int> input) -> task<int> { co_return 2 * co_await input; };
  const future<int> tail = to_future(doubled(head)).then(add_one);
  head.complete(3);
  EXPECT_EQ(tail.get_now(0), 7);
  EXPECT_EQ(to_future(failed_future<int>(reset).to_task()).wait().error(), reset);
}

TEST(Future, ATimedGetGivesUpAndLeavesTheFutureAlone) {
  const future<int> answer;
  EXPECT_FALSE(answer.wait_for(-1h));
  EXPECT_THROW(answer.get_for(1ms), std::system_error);
  answer.complete_on_timeout(1, 5ms);
  EXPECT_EQ(answer.get_for(std::chrono::hours::max()), 1);
  EXPECT_EQ(future<int>().or_timeout(1ms).wait().error(), errc::timed_out);
}

TEST(Future, ABlockedReaderWakesAlthoughAnEarlierCallbackWaitsForIt) {
  const future<int> head;
  const future<> was_read;
  const future<bool> callback = head.then([=] { return was_read.wait_for(20s); });
  const std::jthread completer([=] {
    std::this_thread::sleep_for(20ms);
    head.complete(1);
  });
  head.get();
  was_read.complete();
  EXPECT_TRUE(callback.get());
}

TEST(Future, ChainsAndJoinsAllocateNothing) {
  run_loop loop;
  const auto cycle = [&] {
    const std::array<future<int>, 16> inputs;
    const auto all = all_of(inputs);
    const auto sum = combine(any_of(inputs).then(add_one, loop), inputs[1].or_timeout(1h, loop), std::plus());
    for (const auto& input : inputs) input.complete(1);
    loop.tick();
    ASSERT_EQ(sum.get() + all.get().back(), 4);
  };
  EXPECT_EQ(steady_allocations(cycle), 0U);
}

future<int> million_links_after(const future<int>& head) {
  future<int> tail = head;
  // Both ways of attaching: one keeps the handle, and one gives it up.
  for (int i = 0; i < million / 2; ++i) tail = tail.then(add_one).then(add_one);
  return tail;
}

TEST(AMillionLinks, CompleteWithAValueOnASmallStack) {
  on_small_stack([] {
    const future<int> head;
    const future<int> tail = million_links_after(head);
    head.complete(0);
    EXPECT_EQ(tail.get(), million);
  });
}

TEST(AMillionLinks, FailOnASmallStack) {
  on_small_stack([] {
    const future<int> head;
    const future<int> tail = million_links_after(head);
    head.fail(boom());
    EXPECT_EQ(what_is_thrown([&] { tail.get(); }), "boom");
  });
}

TEST(AMillionLinks, AreDestroyedUnfinishedOnASmallStack) {
  on_small_stack([] {
    million_links_after(future<int>()).then([held = counted()] {});
    EXPECT_EQ(counted::alive, 0);
  });
}

future<int> count_from(int number, placement where) {
  return ready_future(number).compose(
      [where](int value) { return value == million ? ready_future(value) : count_from(value + 1, where); },
      where);
}

TEST(AMillionLinks, ComposeRecursivelyOnASmallStack) {
  on_small_stack([] {
    EXPECT_EQ(count_from(0, {}).get_now(-1), million);
    run_loop loop;
    const future<int> through_the_loop = count_from(0, loop);
    while (loop.tick() > 0) {
    }
    EXPECT_EQ(through_the_loop.get_now(-1), million);
  });
}

TEST(Future, AChainThatCrossesToTasksAndBackFitsASmallStack) {
  on_small_stack([] {
    const future<int> head;
    future<int> tail = head;
    int in_order = 0;
    for (int i = 0; i < 10'000; ++i) {
      const future<int> crossed = to_future(tail.to_task());
      crossed.then([&](int value) { in_order += value == in_order ? 1 : 0; });
      tail = crossed.then(add_one);
    }
    head.complete(0);
    EXPECT_EQ(tail.get_now(-1), 10'000);
    EXPECT_EQ(in_order, 10'000);
  });
}

int nested_reads(int depth) { return depth == 0 ? 0 : ready_future(depth - 1).then(nested_reads).get() + 1; }

TEST(Future, ACallbackThatWasPutOffRunsWhenItsResultIsWaitedFor) { EXPECT_EQ(nested_reads(100), 100); }

/// How much the heap and the pool grow over `count` calls, once a few have warmed them.
template <class Work>
std::ptrdiff_t growth(int count, Work work) {
  for (int i = 0; i < 100; ++i) work(i);
  const std::ptrdiff_t before = live_bytes();
  for (int i = 0; i < count; ++i) work(i);
  return live_bytes() - before;
}

// Each runs in a new process, where no blocks left by other tests can hide a leak.
struct LeakDeathTest : testing::Test {
  template <class Work>
  static void expect_flat(int count, Work work) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(std::_Exit(growth(count, work) == 0 ? 0 : 1), testing::ExitedWithCode(0), "");
  }
  const future<int> never;
};

TEST_F(LeakDeathTest, AMillionAnyOfsAgainstAFutureThatNeverCompletes) {
  expect_flat(million, [this](int) {
    const future<int> soon;
    const future<int> first = any_of(never, soon);
    soon.complete(1);
  });
}

TEST_F(LeakDeathTest, AnyOfsThatAreCanceled) {
  expect_flat(10'000, [this](int) { any_of(never, never).cancel(); });
}

TEST_F(LeakDeathTest, TimedGetsThatGiveUp) {
  expect_flat(2'000, [this](int) { never.wait_for(0s); });
}

TEST(Future, NoTimerRemainsOfTimeoutsEndedByValueFailureOrCancellation) {
  const unread_failures kept_quiet;
  const std::size_t before = pending_timers();
  const std::vector<future<int>> futures(100'000);
  for (const auto& each : futures) each.or_timeout(12h);
  EXPECT_EQ(pending_timers(), before + futures.size());
  for (std::size_t i = 0; i < futures.size(); ++i) {
    i % 3 == 0 ? futures[i].complete(1) : i % 3 == 1 ? futures[i].fail(reset) : futures[i].cancel();
  }
  EXPECT_EQ(pending_timers(), before);
}

}  // namespace
