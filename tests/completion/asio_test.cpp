#include "percycle/asio.hpp"

#include <asio/bind_executor.hpp>
#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <asio/use_awaitable.hpp>
#include <chrono>
#include <memory>
#include <string>

#include "percycle/completion.hpp"
#include "support.hpp"

namespace {

using namespace percycle;
using namespace support;
using namespace std::chrono_literals;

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

TEST(Asio, RefusesWorkOnceItsContextIsGone) {
  auto context = std::make_unique<asio::io_context>();
  const asio_executor on_asio(context->get_executor());
  const future<int> input;
  const future<int> late = input.then([](int value) { return value; }, on_asio);
  task<> dropped = asio::post(*context, use_task);
  context.reset();
  input.complete(1);
  EXPECT_EQ(late.wait().error(), errc::refused);
  EXPECT_EQ(dropped.take_outcome().error(), errc::refused);
}

template <class Executor>
void expect_run_to_wait(asio::io_context& context, const Executor& executor) {
  const asio_executor on_asio(executor);
  const auto back_off = [&]() -> task<> {
    co_await switch_to(on_asio);
    co_await delay(5ms);
    co_await switch_to(on_asio);
  };
  const task<> coroutine = back_off();
  context.restart();
  context.run();
  EXPECT_EQ(coroutine.status(), status::value);

  const future<int> dependent = to_future(delay(5ms)).then([] { return 1; }, on_asio);
  context.restart();
  context.run();
  EXPECT_EQ(dependent.status(), status::value);
}

TEST(Asio, RunDoesNotReturnWhileOurWorkIsPending) {
  asio::io_context context;
  expect_run_to_wait(context, context.get_executor());
  expect_run_to_wait(context, asio::any_io_executor(context.get_executor()));
  expect_run_to_wait(context, asio::make_strand(context));
}

TEST(Asio, ACanceledDependentDoesNotKeepItRunning) {
  asio::io_context context;
  const asio_executor on_asio(context.get_executor());
  const future<> never;
  never.then([] {}, on_asio).cancel();
  context.poll();
  EXPECT_TRUE(context.stopped());
}

TEST(Asio, AContextThatGoesEndsARetryLoopAndDropsAWaitingHandler) {
  const future<int> late;
  task<> retrying;
  {
    asio::io_context context;
    retrying = [](asio::io_context& in) -> task<> {
      for (;;) co_await asio::post(in, use_task).as_outcome();
    }(context);
    async_get(late, asio::bind_executor(
                        context, [kept = counted()](const std::exception_ptr&, int) { ADD_FAILURE(); }));
  }
  EXPECT_EQ(retrying.take_outcome().error(), errc::refused);
  EXPECT_EQ(counted::alive, 0);
  late.complete(1);
}

TEST(Asio, AnOperationThatLostIsNotCanceledLater) {
  asio::io_context context;
  asio::steady_timer late(context, 1h);
  const scope owner;
  when_any(late.async_wait(use_task(owner.token())), ready_task()).take();
  owner.request_stop();
  context.poll();
  EXPECT_EQ(late.cancel(), 1U);
}

TEST(Asio, AnOperationGivesATaskAndKeepsItsErrorCode) {
  asio::io_context context;
  asio::steady_timer soon(context, 0s);
  asio::steady_timer late(context, 1h);
  task<> elapsed = soon.async_wait(use_task);
  task<> aborted = late.async_wait(use_task);
  task<int> spawned = asio::co_spawn(context, []() -> asio::awaitable<int> { co_return 3; }, use_task);
  late.cancel();
  context.run();
  EXPECT_EQ(elapsed.status(), status::value);
  EXPECT_EQ(aborted.take_outcome().error(), asio::error::operation_aborted);
  EXPECT_EQ(spawned.take(), 3);
}

TEST(Asio, ATimeoutCancelsAnOperationAndResumesInTheContext) {
  asio::io_context context;
  const asio_executor home(context.get_executor());
  asio::steady_timer late(context, 1h);
  const auto wait = [&](const cancel_token& stop) { return late.async_wait(use_task(stop)); };
  const auto timed = [&]() -> task<bool> {
    const outcome<void> how = co_await with_timeout(home, 1ms, wait).as_outcome();
    co_return how.error() == errc::timed_out&& home.running_in_this_thread();
  };
  task<bool> timed_out_at_home = timed();
  context.run();
  EXPECT_TRUE(timed_out_at_home.take());
}

TEST(Asio, AnOperationIsNotStartedAfterAStop) {
  asio::io_context context;
  asio::steady_timer late(context, 1h);
  const scope stopped;
  stopped.request_stop();
  EXPECT_EQ(late.async_wait(use_task(stopped.token())).status(), status::canceled);
}

TEST(Asio, ItsCoroutinesAwaitTasksAndFutures) {
  asio::io_context context;
  const auto awaits = [&]() -> asio::awaitable<int> {
    co_await async_get(delay(2ms), asio::use_awaitable);
    EXPECT_TRUE(context.get_executor().running_in_this_thread());
    EXPECT_THROW(co_await async_get(failed_task<int>(reset), asio::use_awaitable), std::system_error);
    co_return co_await async_get(ready_future(4), asio::use_awaitable);
  };
  task<int> value = asio::co_spawn(context, awaits, use_task);
  context.run();
  EXPECT_EQ(value.take(), 4);
}

}  // namespace
