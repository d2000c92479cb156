#include <chrono>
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

TEST(Task, AnErrorCodeIsStillOneAfterPlainAwaits) {
  EXPECT_EQ(add_one(add_one(failing(reset))).take_outcome().error(), reset);
  const auto own = []() -> task<> {
    throw std::system_error(reset, "with a message");
    co_return;
  };
  EXPECT_EQ(own().take_outcome().status(), status::exception);
}

TEST(Task, OrReturnEndsTheCoroutineWithoutAThrowAndDestroysItsLocals) {
  const auto passes = [](task<int> input) -> task<int> {
    const counted local;
    try {
      co_return co_await input.or_return() + 1;
    } catch (...) {
      co_return -1;
    }
  };
  EXPECT_EQ(passes(constant(1)).take(), 2);
  EXPECT_EQ(passes(failing(reset)).take_outcome().error(), reset);
  EXPECT_EQ(what_is_thrown([&] { passes(failing(boom())).take(); }), "boom");
  auto [source, input] = make_source<int>();
  const task<int> pending = passes(passes(std::move(input)));
  source.try_set_canceled();
  EXPECT_EQ(pending.status(), status::canceled);
  EXPECT_EQ(counted::alive, 0);
}

TEST(Task, AMillionCoroutinesPassOnAFailureOnASmallStack) {
  const auto passes = [](task<int> input) -> task<int> { co_return co_await input.or_return(); };
  on_small_stack([&] {
    auto [source, chain] = make_source<int>();
    for (int i = 0; i < million; ++i) chain = passes(std::move(chain));
    source.try_set_error(reset);
    EXPECT_EQ(chain.take_outcome().error(), reset);
  });
}

TEST(Task, ItsParametersGoBeforeItsResultIsSeen) {
  auto [source, input] = make_source<>();
  int alive_in_continuation = -1;
  [](task<> awaited, counted /*in_frame*/)
      -> task<> { co_await awaited; }(std::move(input), counted()).on_complete([&](auto) {
    alive_in_continuation = counted::alive;
  });
  source.try_set_result();
  EXPECT_EQ(alive_in_continuation, 0);
}

TEST(Task, EachMayCompleteTheNextOnesSourceOrFutureOnASmallStack) {
  constexpr int count = 100'000;
  const auto relay = [](task<> mine, source<> next) -> task<> {
    co_await mine;
    next.try_set_result();
  };
  const auto relay_future = [](future<> mine, future<> next) -> task<> {
    co_await mine;
    next.complete();
  };
  on_small_stack([&] {
    auto [first, last] = make_source<>();
    const std::vector<future<>> arrived(count + 1);
    for (int i = 0; i < count; ++i) {
      auto pair = make_source<>();
      relay(std::exchange(last, std::move(pair.task)), std::move(pair.source)).detach();
      relay_future(arrived[i], arrived[i + 1]).detach();
    }
    first.try_set_result();
    arrived[0].complete();
    EXPECT_EQ(last.status(), status::value);
    EXPECT_EQ(arrived.back().status(), status::value);
  });
}

void count_down(int& left) {
  ready_task().on_complete([&left](auto) {
    if (--left > 0) count_down(left);
  });
}

TEST(Task, CallbacksOnReadyTasksNestToAnyDepthOnASmallStack) {
  int left = 100'000;
  on_small_stack([&] { count_down(left); });
  EXPECT_EQ(left, 0);
}

TEST(Task, ALambdaThatIsACoroutineKeepsItsCapturesAndItsValue) {
  run_loop loop;
  const auto callback = [&loop, capture = counted(1)](const counted& value) -> task<int> {
    co_await yield(loop);
    co_return capture.value + value.value;
  };
  const future<int> composed = ready_future(counted(2)).compose(callback);
  future<task<int>> nested = ready_future(counted(3)).then(callback);
  EXPECT_EQ(counted::alive, 5);
  loop.tick();
  EXPECT_EQ(counted::alive, 1);
  EXPECT_EQ(composed.get(), 3);
  EXPECT_EQ(std::move(nested).get().take(), 4);
}

TEST(Task, ALambdaThatIsACoroutineMayTakeSmallValuesByReference) {
  run_loop loop;
  const auto late = [&loop](const auto& given) -> task<std::decay_t<decltype(given)>> {
    co_await yield(loop);
    co_return given;
  };
  std::vector<future<int>> numbers;
  std::vector<future<std::array<int, 4>>> arrays;
  for (const int value : {1, 2}) {
    numbers.push_back(ready_future(value).compose(late));
    arrays.push_back(ready_future(std::array{value, value, value, value}).compose(late));
  }
  loop.tick();
  EXPECT_EQ(numbers[0].get(), 1);
  EXPECT_EQ(arrays[0].get()[3], 1);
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

TEST(WhenAll, TakesFuturesToo) {
  const future<int> shared;
  auto both = when_all(constant(1), shared);
  auto all = when_all(std::array{shared, shared});
  shared.complete(2);
  EXPECT_EQ(both.take(), std::tuple(1, 2));
  EXPECT_EQ(all.take(), (values<int>{2, 2}));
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

}  // namespace
