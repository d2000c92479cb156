#include <chrono>
#include <memory>
#include <string>

#include "percycle/completion.hpp"
#include "support.hpp"

namespace {

using namespace percycle;
using namespace support;
using namespace std::chrono_literals;

task<int> slow(run_loop& loop, cancel_token stop, int frames, int& unwound) {
  struct note {
    ~note() { ++count; }
    int& count;
  } const on_exit{unwound};
  co_await delay_frames(loop, frames, stop).or_return();
  co_return frames;
}

struct Stopping : testing::Test {
  auto work(int frames) {
    return [this, frames](const cancel_token& stop) { return slow(loop, stop, frames, unwound); };
  }
  auto failing_after_a_frame() {
    return [this](const cancel_token& stop) -> task<int> {
      co_await yield(loop, stop);
      co_return failure(reset);
    };
  }
  void frames(int count) {
    for (int i = 0; i < count; ++i) loop.tick(now += 10ms);
  }

  const unread_failures unread;
  int unwound = 0;
  run_loop loop;
  run_loop::clock::time_point now = (loop.tick({}), run_loop::clock::time_point());
};

TEST_F(Stopping, AScopeStopsAndJoinsItsTasks) {
  scope owner;
  EXPECT_TRUE(owner.join().ready());
  owner.spawn(work(100));
  owner.spawn(slow(loop, owner.token(), 100, unwound));
  owner.spawn(failing_after_a_frame());
  const task<> joined = owner.join();
  frames(2);
  EXPECT_EQ(unread.count(), 1);
  EXPECT_EQ(owner.size(), 2U);
  const std::stop_token standard = owner.token().to_std();
  owner.request_stop();
  EXPECT_TRUE(standard.stop_requested());
  EXPECT_FALSE(joined.ready());
  frames(1);
  EXPECT_TRUE(joined.ready());
  EXPECT_EQ(unwound, 2);
  EXPECT_EQ(unread.count(), 1);
}

TEST_F(Stopping, AScopeThatGoesEndsItsWaitsAtOnceHoweverTheyNest) {
  const future<int> never;
  {
    scope owner;
    owner.spawn(work(100));
    owner.spawn([&](const cancel_token& stop) { return delay(loop, 1h, stop); });
    owner.spawn([&](const cancel_token& stop) { return with_timeout(loop, 1h, work(100), stop); });
    owner.spawn([&](const cancel_token& stop) { return when_all(stop, work(100), work(100), never); });
    frames(1);
  }
  EXPECT_EQ(unwound, 4);
  frames(1);
  EXPECT_EQ(loop.tick(now), 0U);
  EXPECT_EQ(loop.pending_timers(), 0U);
  EXPECT_EQ(unread.count(), 0);
}

TEST_F(Stopping, AScopeMayGoInTheTickInWhichItsWaitIsDue) {
  auto victim = std::make_unique<scope>();
  delay(loop, 1ms).on_complete([&](auto) { victim.reset(); });
  std::vector<status> ended;
  victim->spawn([&](const cancel_token& stop) -> task<> {
    ended.push_back((co_await delay(loop, 2ms, stop).as_outcome()).status());
  });
  frames(2);
  EXPECT_EQ(ended, std::vector{status::canceled});
}

TEST_F(Stopping, AScopeEndsATaskThatIgnoresItsCancellation) {
  {
    scope owner;
    owner.spawn([this, kept = counted()](const cancel_token& stop) -> task<> {
      for (;;) co_await yield(loop, stop).as_outcome();
    });
  }
  EXPECT_EQ(counted::alive, 0);
}

task<> nested_timeouts(run_loop& loop, int depth, const cancel_token& stop) {
  const auto inner = [&loop, depth](const cancel_token& until) {
    return nested_timeouts(loop, depth - 1, until);
  };
  return depth == 0 ? delay(loop, 1h, stop) : with_timeout(loop, 1h, inner, stop);
}

TEST_F(Stopping, AScopeEndsARetryLoopAroundNestedTimeouts) {
  {
    scope owner;
    owner.spawn([this, kept = counted()](const cancel_token& stop) -> task<> {
      for (;;) co_await nested_timeouts(loop, 30, stop).as_outcome();
    });
    frames(1);
  }
  EXPECT_EQ(counted::alive, 0);
}

TEST_F(Stopping, AFunctionsCapturesGoBeforeTheJoinCompletes) {
  scope owner;
  owner.spawn([this, kept = counted()](const cancel_token& stop) { return yield(loop, stop); });
  int alive_at_join = -1;
  owner.join().on_complete([&](auto) { alive_at_join = counted::alive; });
  frames(1);
  EXPECT_EQ(alive_at_join, 0);
}

TEST_F(Stopping, AStandardTokenComesBackAsItself) {
  const std::stop_source standard;
  EXPECT_EQ(cancel_token(standard.get_token()).to_std(), standard.get_token());
}

TEST_F(Stopping, ATimeoutStopsWorkThatFillsItsPool) {
  thread_pool pool(1);
  const auto busy = [&](const cancel_token& stop) {
    return supply_async(
        [stop] {
          while (!stop.stop_requested()) std::this_thread::yield();
        },
        pool);
  };
  EXPECT_NO_THROW(with_timeout(pool, 1ms, busy).get());
}

TEST(StoppingDeathTest, AScopeThatGoesWithATaskThatItCannotEndSaysSo) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const future<> never;
  EXPECT_DEATH(scope().spawn(never), "join");
}

TEST_F(Stopping, ATimeoutStopsTheWorkAndWaitsForIt) {
  task<int> timed = with_timeout(loop, 30ms, work(100));
  frames(3);
  EXPECT_FALSE(timed.ready());
  frames(1);
  EXPECT_EQ(unwound, 1);
  EXPECT_EQ(timed.take_outcome().error(), errc::timed_out);
}

TEST_F(Stopping, ATimeoutThatIsNotNeededGoesWithTheResult) {
  task<int> timed = with_timeout(loop, 1h, work(2));
  frames(2);
  EXPECT_EQ(timed.take(), 2);
  timed = with_timeout(loop, 1h, ready_task(1));
  frames(1);
  EXPECT_EQ(timed.take(), 1);
  EXPECT_EQ(loop.pending_timers(), 0U);
}

TEST_F(Stopping, ATimeoutDropsATaskThatIsUnderWayAndItsFailureIsReported) {
  auto [source, reply] = make_source<int>();
  task<int> timed = with_timeout(loop, 10ms, std::move(reply));
  frames(1);
  EXPECT_EQ(timed.take_outcome().error(), errc::timed_out);
  source.try_set_exception(boom());
  EXPECT_EQ(unread.count(), 1);
}

TEST_F(Stopping, ATimeoutResumesOnTheLoopAndPassesOnAnOuterStop) {
  const future<int> elsewhere;
  task<int> timed = with_timeout(loop, 1h, elsewhere);
  std::jthread([&] { elsewhere.complete(1); }).join();
  EXPECT_FALSE(timed.ready());
  frames(1);
  EXPECT_EQ(timed.take(), 1);

  std::stop_source outer;
  timed = with_timeout(loop, 1h, work(100), outer.get_token());
  outer.request_stop();
  frames(1);
  EXPECT_EQ(timed.status(), status::canceled);
}

TEST_F(Stopping, WhenAnyStopsItsLosers) {
  auto first = when_any({}, work(100), work(2));
  auto first_of_range = when_any({}, std::array{work(2), work(100)});
  frames(3);
  EXPECT_EQ(std::get<1>(first.take()), 2);
  EXPECT_EQ(first_of_range.take().index, 0U);
  EXPECT_EQ(unwound, 4);
}

TEST_F(Stopping, WhenAllEndsAtTheFirstFailure) {
  const future<int> never;
  const future<int> failing;
  auto all = when_all({}, work(100), failing_after_a_frame(), never);
  auto all_of_range = when_all({}, std::array{never, failing});
  failing.fail(reset);
  EXPECT_EQ(all_of_range.take_outcome().error(), reset);
  frames(2);
  EXPECT_EQ(all.take_outcome().error(), reset);
  EXPECT_EQ(unwound, 1);
  EXPECT_EQ(unread.count(), 0);
}

TEST_F(Stopping, WhenAllGivesTheValuesIfNothingFails) {
  auto all = when_all({}, work(2), work(1), yield(loop));
  auto all_of_range = when_all({}, std::array{work(2), work(1)});
  frames(2);
  EXPECT_EQ(all.take(), std::tuple(2, 1, unit()));
  EXPECT_EQ(all_of_range.take(), (values<int>{2, 1}));
}

TEST_F(Stopping, DeathsAndTimeoutsAllocateNothing) {
  const auto cycle = [&] {
    scope owner;
    owner.spawn([&](const cancel_token& stop) -> task<> {
      co_await with_timeout(loop, 10ms, work(100), stop).as_outcome();
      co_await when_any(stop, work(100), work(100)).or_return();
    });
    frames(3);
  };
  cycle();
  EXPECT_EQ(steady_allocations(cycle), 0U);
}

}  // namespace
