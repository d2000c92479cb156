#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <chrono>
#include <latch>
#include <memory>
#include <string>

#include "percycle/completion.hpp"
#include "support.hpp"

namespace {

using namespace percycle;
using namespace support;
using namespace std::chrono_literals;

constexpr int million = 1'000'000;

task<int> constant(int value) { co_return value; }
task<int> add_one(task<int> input) { co_return co_await input + 1; }
task<int> failing(failure with) { co_return with; }
run_loop::clock::time_point in(std::chrono::hours wait) { return run_loop::clock::now() + wait; }

TEST(Task, StartsAtOnceAndResumesWhenItsInputCompletes) {
  auto [source, input] = make_source<int>();
  task<int> sum = add_one(std::move(input));
  EXPECT_FALSE(sum.ready());
  source.try_set_result(1);
  EXPECT_EQ(sum.take(), 2);
}

TEST(Task, PassesOnExceptionsAndCancellation) {
  EXPECT_EQ(what_is_thrown([] { add_one(failing(boom())).take(); }), "boom");
  EXPECT_EQ(add_one(failing(failure::canceled())).status(), status::canceled);
}

TEST(Task, CanAwaitAFailureAsAValue) {
  const auto error_of = [](task<int> input) -> task<std::error_code> {
    co_return (co_await input.as_outcome()).error();
  };
  EXPECT_EQ(error_of(failing(reset)).take(), reset);
}

TEST(Task, ASecondAwaitThrowsAndLeavesTheFirstAlone) {
  const auto borrow = [](task<int>& input) -> task<int> { co_return co_await input; };
  auto pair = make_source<int>();
  task<int> first = borrow(pair.task);
  EXPECT_EQ(misuse_of([&] { borrow(pair.task).take(); }), errc::second_waiter);
  pair.source.try_set_result(1);
  EXPECT_EQ(first.take(), 1);
}

TEST(Task, ADetachedCoroutineFinishesReportsItsFailureAndFreesItsFrame) {
  const unread_failures unread;
  auto [source, input] = make_source<int>();
  [](task<int> awaited,
     counted /*in_frame*/) -> task<> { co_await awaited; }(std::move(input), counted()).detach();
  EXPECT_EQ(counted::alive, 1);
  source.try_set_exception(boom());
  EXPECT_EQ(counted::alive, 0);
  EXPECT_EQ(unread.count(), 1);
}

TEST(Task, ADestructorThatThrowsAfterTheReturnReplacesTheValue) {
  struct commit {
    ~commit() noexcept(false) { throw std::runtime_error("late"); }  // NOLINT(bugprone-exception-escape)
  };
  const auto work = []() -> task<counted> {
    const commit at_the_end;
    co_return counted();
  };
  EXPECT_EQ(what_is_thrown([&] { work().take(); }), "late");
  EXPECT_EQ(counted::alive, 0);
}

/// Someone else's coroutine type, whose owner may destroy it while it is suspended.
struct foreign {
  struct promise_type {
    foreign get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

TEST(Task, DestroyingASuspendedCoroutineDropsItsWait) {
  auto [source, input] = make_source<counted>();
  [](task<counted> awaited) -> foreign {
    co_await awaited;
    ADD_FAILURE() << "resumed";
  }(std::move(input))
                                   .handle.destroy();
  EXPECT_TRUE(source.try_set_result(1));
  EXPECT_EQ(counted::alive, 0);
}

TEST(Task, FramesAndAwaitsAllocateNothing) {
  run_loop loop;
  const auto cycle = [&] {
    auto [source, input] = make_source<int>();
    auto all = when_all(add_one(std::move(input)), when_any(yield(loop), delay(loop, 0s)));
    source.try_set_result(1);
    loop.tick();
    all.take();
  };
  EXPECT_EQ(steady_allocations(cycle), 0U);
}

TEST(Task, AMillionSynchronousAwaitsFitASmallStack) {
  const auto count = []() -> local_task<int> {
    int sum = 0;
    for (int i = 0; i < million; ++i) sum += co_await constant(1);
    co_return sum;
  };
  on_small_stack([&] { EXPECT_EQ(count().take(), million); });
}

TEST(Task, AMillionCoroutinesThatAwaitEachOtherUnwindOnASmallStack) {
  on_small_stack([] {
    auto [source, chain] = make_source<int>();
    for (int i = 0; i < million; ++i) chain = add_one(std::move(chain));
    source.try_set_result(0);
    EXPECT_EQ(chain.take(), million);
  });
}

TEST(WhenAll, GivesTheValuesInOrder) {
  run_loop loop;
  auto [source, late] = make_source<std::unique_ptr<int>>();
  auto all = when_all(std::move(late), constant(2), yield(loop));
  source.try_set_result(std::make_unique<int>(1));
  EXPECT_FALSE(all.ready());
  loop.tick();
  const auto [first, second, nothing] = all.take();
  EXPECT_EQ(*first, 1);
  EXPECT_EQ(second, 2);

  EXPECT_EQ(when_all(std::array{constant(3), constant(4)}).take(), (values<int>{3, 4}));
  EXPECT_TRUE(when_all(std::vector<task<int>>()).take().empty());
}

TEST(WhenAll, WaitsForAllThenGivesTheFirstFailureAndReportsTheOthers) {
  const unread_failures unread;
  auto [source, late] = make_source<int>();
  auto all = when_all(std::array{failing(reset), failing(boom()), std::move(late)});
  EXPECT_FALSE(all.ready());
  source.try_set_result(1);
  EXPECT_EQ(all.take_outcome().error(), reset);
  EXPECT_EQ(unread.count(), 1);
  EXPECT_EQ(when_all(constant(1), failing(reset), failing(boom())).take_outcome().error(), reset);
  EXPECT_EQ(unread.count(), 2);
}

TEST(WhenAll, ThrowsAtTheCallerForAConsumedInput) {
  EXPECT_EQ(misuse_of([] { when_all(constant(1), task<int>()).detach(); }), errc::second_waiter);
}

TEST(WhenAny, NestsToAnyDepthOnASmallStack) {
  const auto wrap = [](task<int> input) -> task<int> {
    co_return std::get<0>(co_await when_any(std::move(input))) + 1;
  };
  on_small_stack([&] {
    auto [source, chain] = make_source<int>();
    for (int i = 0; i < 10'000; ++i) chain = wrap(std::move(chain));
    source.try_set_result(0);
    EXPECT_EQ(chain.take(), 10'000);
  });
}

TEST(WhenAny, GivesTheFirstAndSaysWhichItWas) {
  run_loop loop;
  EXPECT_EQ(std::get<1>(when_any(yield(loop), constant(5)).take()), 5);
  auto [source, late] = make_source<int>();
  const indexed<int> winner = when_any(std::array{std::move(late), constant(6)}).take();
  EXPECT_EQ(winner.index, 1U);
  EXPECT_EQ(winner.value, 6);
  EXPECT_EQ(when_any(failing(reset), constant(1)).take_outcome().error(), reset);
  EXPECT_EQ(misuse_of([] { when_any(std::vector<task<int>>()).detach(); }), errc::no_inputs);
  loop.tick();
}

TEST(WhenAny, ReportsALosersFailure) {
  const unread_failures unread;
  auto [source, loser] = make_source<int>();
  EXPECT_EQ(when_any(constant(1), std::move(loser)).take().index(), 0U);
  source.try_set_exception(boom());
  EXPECT_EQ(unread.count(), 1);
}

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

int depth_by_blocking(thread_pool& pool, int depth) {
  if (depth == 0) return 0;
  future<int> below = supply_async([&pool, depth] { return depth_by_blocking(pool, depth - 1); }, pool);
  return 1 + (depth % 2 == 0 ? below.get() : below.to_task().get());
}

TEST(ThreadPool, FinishesWhenEveryWorkerBlocksOnWorkQueuedBehindIt) {
  const int twice_the_workers = 2 * static_cast<int>(std::thread::hardware_concurrency());
  EXPECT_EQ(depth_by_blocking(common_pool(), twice_the_workers), twice_the_workers);
  std::jthread([] {
    cpu_set_t one_cpu{};
    CPU_SET(sched_getcpu(), &one_cpu);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one_cpu), &one_cpu), 0);
    thread_pool pool(1);
    EXPECT_EQ(depth_by_blocking(pool, 50), 50);
  });
}

TEST(ThreadPool, RunsAsManyJobsAtOnceAsItsParallelismAndFinishesThemBeforeItGoes) {
  std::latch three_at_once(3);
  std::atomic<int> running = 0;
  std::atomic<int> finished = 0;
  {
    thread_pool pool(3);
    for (int i = 0; i < 100; ++i) {
      const auto work = [&, i] {
        EXPECT_LE(++running, 3);
        if (i < 3) three_at_once.arrive_and_wait();
        std::this_thread::sleep_for(100us);
        --running;
        ++finished;
      };
      supply_async(work, pool);
    }
  }
  EXPECT_EQ(finished, 100);
}

TEST(ThreadPoolDeathTest, TheProcessExitsWithTimersAndWorkPending) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave_a_mess = [] {
    static const future<int> never = future<int>().or_timeout(12h);
    supply_async([] { never.get(); });
    supply_async([] {
      for (;;) delay(10us).get();
    });
    for (int i = 0; i < 1000; ++i) supply_async([] { std::this_thread::sleep_for(1h); });
    delay(5ms).get();
    std::exit(0);
  };
  EXPECT_EXIT(leave_a_mess(), testing::ExitedWithCode(0), "");
}

TEST(Asio, RunsDependentsAndCoroutinesInItsContext) {
  asio::io_context context;
  const asio_executor on_asio(context.get_executor());
  const auto inside = [&] { return context.get_executor().running_in_this_thread(); };
  const auto travel = [&]() -> task<bool> {
    co_await switch_to(on_asio);
    co_return inside();
  };
  const future<bool> dependent = ready_future().then(inside, on_asio);
  task<bool> coroutine = travel();
  EXPECT_FALSE(dependent.ready());
  context.run();
  EXPECT_TRUE(dependent.get());
  EXPECT_TRUE(coroutine.take());
}

TEST(Asio, RefusesWorkThatItsContextNeverRan) {
  auto context = std::make_unique<asio::io_context>();
  const asio_executor on_asio(context->get_executor());
  const future<int> never_ran = supply_async([] { return 1; }, on_asio);
  context.reset();
  EXPECT_EQ(never_ran.wait().error(), errc::refused);
}

}  // namespace
