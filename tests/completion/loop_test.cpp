#include <chrono>
#include <memory>
#include <string>

#include "percycle/completion.hpp"
#include "support.hpp"

namespace {

using namespace percycle;
using namespace support;
using namespace std::chrono_literals;

run_loop::clock::time_point in(std::chrono::hours wait) { return run_loop::clock::now() + wait; }

TEST(RunLoop, AYieldWaitsForTheNextTick) {
  run_loop loop;
  std::string trace;
  const auto twice = [&](char name) -> task<> {
    for (int i = 0; i < 2; ++i) {
      co_await yield(loop);
      trace += name;
    }
  };
  twice('a').detach();
  twice('b').detach();
  EXPECT_EQ(loop.tick(), 2U);
  EXPECT_EQ(trace, "ab");
  loop.tick();
  EXPECT_EQ(trace, "abab");
  EXPECT_EQ(loop.tick(), 0U);
}

TEST(RunLoop, DelaysEndInTheOrderOfTheirDeadlines) {
  run_loop loop;
  std::string trace;
  for (const int hours : {3, 1, 9, 2}) {
    delay(loop, std::chrono::hours(hours)).on_complete([&, hours](auto) { trace += std::to_string(hours); });
  }
  task<> never = delay(loop, std::chrono::hours::max());
  EXPECT_EQ(loop.tick(), 0U);
  loop.tick(in(4h));
  EXPECT_EQ(trace, "123");
  loop.tick(in(1'000h));
  EXPECT_FALSE(never.ready());
  never.on_complete([](auto) {});
}

TEST(RunLoop, AStopRequestCancelsADelayInTheNextTick) {
  run_loop loop;
  std::stop_source stop;
  const task<> earlier = delay(loop, 1h, stop.get_token());
  stop.request_stop();
  const task<> later = delay(loop, 1h, stop.get_token());
  loop.tick();
  EXPECT_EQ(earlier.status(), status::canceled);
  EXPECT_EQ(later.status(), status::canceled);
  EXPECT_EQ(loop.pending_timers(), 0U);
}

TEST(RunLoop, ADelayThatExpiresInTheTickOfItsCancellationResumesOnce) {
  for (const bool cancel_first : {true, false}) {
    run_loop loop;
    std::stop_source stop;
    std::vector<status> resumed;
    delay(loop, cancel_first ? 1h : 3h).on_complete([&](auto) { stop.request_stop(); });
    delay(loop, 2h, stop.get_token()).on_complete([&](outcome<void> how) {
      resumed.push_back(how.status());
    });
    loop.tick(in(4h));
    loop.tick(in(4h));
    EXPECT_EQ(resumed, std::vector{cancel_first ? status::canceled : status::value});
  }
}

TEST(RunLoop, RefusesWhatIsLeftWhenItIsDestroyed) {
  auto loop = std::make_unique<run_loop>();
  task<> yielded = yield(*loop);
  task<> delayed = delay(*loop, 1h);
  task<> switched = [](run_loop& target) -> task<> { co_await switch_to(target); }(*loop);
  const future<int> timed = future<int>().or_timeout(1h, *loop);
  loop.reset();
  EXPECT_EQ(yielded.take_outcome().error(), errc::refused);
  EXPECT_EQ(delayed.take_outcome().error(), errc::refused);
  EXPECT_THROW(switched.take(), std::system_error);
  EXPECT_EQ(timed.wait().error(), errc::refused);
}

TEST(RunLoop, ACoroutineSwitchesToThePoolAndBack) {
  run_loop loop;
  std::stop_source stop;
  const auto travel = [&]() -> task<std::pair<std::thread::id, std::thread::id>> {
    co_await switch_to(common_pool());
    const auto away = std::this_thread::get_id();
    std::this_thread::sleep_for(5ms);  // so that the loop has to be woken
    co_await switch_to(loop);
    stop.request_stop();
    co_return std::pair(away, std::this_thread::get_id());
  };
  auto visited = travel();
  loop.run(stop.get_token());
  const auto [away, back] = visited.take();
  EXPECT_NE(away, std::this_thread::get_id());
  EXPECT_EQ(back, std::this_thread::get_id());
}

TEST(Timer, ADelayAndADelayedExecutorWaitAtLeastTheirTime) {
  const task<> far_off = delay(12h);  // the timer thread sleeps for this one first
  const auto start = run_loop::clock::now();
  delay(10ms).get();
  EXPECT_GE(run_loop::clock::now() - start, 10ms);
  const delayed_executor later(10ms);
  EXPECT_GE(supply_async(run_loop::clock::now, later).get() - start, 20ms);
}

TEST(RunLoop, ADelayCountsFromTheTimeOfTheLastTick) {
  for (const auto start : {run_loop::clock::time_point(), in(1'000h)}) {
    run_loop loop;
    auto game = start;
    loop.tick(game);
    const auto ticks_until = [&](const task<>& wait) {
      int ticks = 0;
      for (; !wait.ready() && ticks < 1000; ++ticks) loop.tick(game += 1ms);
      return ticks;
    };
    EXPECT_EQ(ticks_until(delay(loop, 100ms)), 100);
    EXPECT_EQ(loop.now(), start + 100ms);
    EXPECT_EQ(ticks_until(delay_until(loop, start + 130ms)), 30);
  }
}

TEST(RunLoop, ADelayFromBeforeTheFirstTickFollowsAClockThatStartsAtZero) {
  run_loop loop;
  loop.tick();
  const task<> early = delay(loop, 5ms);
  const task<> never = delay(loop, std::chrono::hours::max());
  const run_loop::clock::time_point zero;
  loop.tick(zero);
  loop.tick(zero + 4ms);
  EXPECT_FALSE(early.ready());
  loop.tick(zero + 5ms);
  EXPECT_TRUE(early.ready());
  EXPECT_FALSE(never.ready());
}

TEST(RunLoop, WaitsForFramesAndConditions) {
  run_loop loop;
  int asked = 0;
  const task<> frames = delay_frames(loop, 3);
  const task<> condition = wait_until(loop, [&] { return ++asked == 2; });
  task<> throwing = wait_until(loop, []() -> bool { throw std::runtime_error("boom"); });
  loop.tick();
  EXPECT_EQ(what_is_thrown([&] { throwing.take(); }), "boom");
  EXPECT_FALSE(condition.ready());
  loop.tick();
  EXPECT_TRUE(condition.ready());
  EXPECT_FALSE(frames.ready());
  loop.tick();
  EXPECT_TRUE(frames.ready());
  EXPECT_EQ(asked, 2);
}

TEST(RunLoop, AStopRequestCancelsEachKindOfWaitInTheNextTick) {
  run_loop loop;
  std::stop_source stop;
  const std::array waits{
      yield(loop, stop.get_token()), delay_frames(loop, 9, stop.get_token()),
      wait_until(loop, [] { return false; }, stop.get_token()), delay_until(loop, in(1h), stop.get_token())};
  stop.request_stop();
  for (const task<>& each : waits) EXPECT_FALSE(each.ready());
  loop.tick();
  for (const task<>& each : waits) EXPECT_EQ(each.status(), status::canceled);
}

TEST(RunLoop, AWaitThatLostOrWasDroppedGoes) {
  run_loop loop;
  int asked = 0;
  auto [source, reply] = make_source<int>();
  auto first = when_any(std::move(reply), delay(loop, 1h), wait_until(loop, [&] { return ++asked < 0; }));
  delay(loop, 1h).detach();
  EXPECT_EQ(loop.pending_timers(), 1U);
  source.try_set_result(1);
  EXPECT_EQ(std::get<0>(first.take()), 1);
  EXPECT_EQ(loop.pending_timers(), 0U);
  loop.tick();
  EXPECT_EQ(loop.tick(), 0U);
  EXPECT_EQ(asked, 0);
}

TEST(RunLoop, ShutsDownInSilenceThoughACoroutineWillNotEnd) {
  const unread_failures unread;
  const auto stubborn = [](run_loop& loop, counted /*in_frame*/) -> task<> {
    const auto one_frame = [&]() -> task<> { co_await yield(loop); };
    for (;;) {
      try {
        co_await one_frame();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      }
    }
  };
  task<> ended;
  {
    run_loop loop;
    ended = stubborn(loop, counted());
    [](run_loop& on) -> task<> { co_await delay(on, 1h); }(loop).detach();
  }
  EXPECT_EQ(ended.take_outcome().error(), errc::refused);
  EXPECT_EQ(counted::alive, 0);
  EXPECT_EQ(unread.count(), 0);
}

TEST(RunLoop, RefusesALongChainToItsEnd) {
  future<> last = ready_future();
  {
    run_loop loop;
    for (int i = 0; i < 100; ++i) last = last.when_complete([](const auto&) {}, loop);
  }
  EXPECT_EQ(last.status(), status::error);
}

TEST(RunLoop, MayBeDestroyedByItsOwnJob) {
  auto loop = std::make_unique<run_loop>();
  const future<> after = supply_async([&] { loop.reset(); }, *loop).then([] {}, *loop);
  loop->tick();
  EXPECT_EQ(after.status(), status::error);
}

TEST(Timer, ItsThreadMayNotBlock) {
  const auto blocks = [](task<>& on_task, future<> on_future) -> task<int> {
    while (!detail::process::this_thread.is_timer_thread) co_await delay(100us);
    co_return (misuse_of([&] { on_task.wait(); }) == errc::blocked_timer_thread) +
        (misuse_of([&] { on_future.wait_for(1h); }) == errc::blocked_timer_thread);
  };
  auto pair = make_source<>();
  EXPECT_EQ(blocks(pair.task, future<>()).get(), 2);
  EXPECT_TRUE(pair.task.valid());
}

}  // namespace
