// Built with -fno-exceptions.
#include <gtest/gtest.h>

#include <chrono>
#include <memory>

#include "percycle/completion.hpp"

namespace {

using namespace percycle;
using namespace std::chrono_literals;

task<> step(run_loop& loop, cancel_token stop, bool fails) {
  co_await switch_to(loop).or_return();
  co_await delay(loop, fails ? 0h : 1h, stop).or_return();
  if (fails) co_yield std::make_error_code(std::errc::io_error);
}

TEST(NoExceptions, FailuresTravelThroughCoroutinesJoinsAndFutures) {
  run_loop loop;
  const auto work = [&](bool fails) {
    return [&, fails](const cancel_token& stop) { return step(loop, stop, fails); };
  };
  const future<int> joined = to_future(when_all({}, work(true), work(false))).then([] { return 1; }, async);
  task<> timed = with_timeout(loop, 0s, work(false));
  while (!joined.ready() || !timed.ready()) loop.tick();
  EXPECT_EQ(joined.wait().error(), std::errc::io_error);
  EXPECT_EQ(timed.take_outcome().error(), errc::timed_out);
  EXPECT_EQ(supply_async([] { return 2; }).get(), 2);
}

TEST(NoExceptions, ALoopThatGoesEndsItsCoroutines) {
  auto loop = std::make_unique<run_loop>();
  task<> waiting = step(*loop, {}, false);
  loop.reset();
  EXPECT_EQ(waiting.take_outcome().error(), errc::refused);
}

TEST(NoExceptionsDeathTest, WhatWouldThrowEndsTheProgramWithItsMessage) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(failed_task(errc::timed_out).take(), "no result came in time");
  EXPECT_DEATH(task<>().take(), "already been read");
}

}  // namespace
