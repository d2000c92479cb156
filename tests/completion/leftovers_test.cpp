// What nobody reads is reported, and what nobody can see goes.
#include <chrono>
#include <memory>
#include <string>

#include "percycle/completion.hpp"
#include "support.hpp"

namespace {

using namespace percycle;
using namespace support;
using namespace std::chrono_literals;

int identity(int value) { return value; }

TEST(UnreadFailure, OfAFutureIsReportedOnceHoweverFarItHasTravelled) {
  const unread_failures unread;
  {
    const future<int> head;
    const auto text = head.then(identity).then([](int) { return std::string(); });
    all_of(head, text);
    head.fail(boom());
    EXPECT_EQ(head.status(), status::exception);
    EXPECT_TRUE(head.stop_token().stop_requested());
    EXPECT_EQ(unread.count(), 0);
  }
  EXPECT_EQ(unread.count(), 1);
  ready_future(1).then([] { throw std::runtime_error("boom"); });
  to_future(failed_task(reset));
  EXPECT_EQ(unread.count(), 3);
}

TEST(UnreadFailure, OfAFutureIsNotReportedIfAnyoneReadIt) {
  const unread_failures unread;
  const auto with_a_dropped_branch = [](auto read) {
    const future<int> head;
    head.then([](int) { return std::string(); });
    const future<double> tail = head.then([](int) { return 0.5; });
    head.fail(reset);
    read(tail);
  };
  with_a_dropped_branch([](const auto& tail) { EXPECT_THROW(tail.get(), std::system_error); });
  with_a_dropped_branch([](const auto& tail) { tail.wait(); });
  with_a_dropped_branch([](const auto& tail) { tail.handle([](const auto&) {}); });
  with_a_dropped_branch([](const auto& tail) { tail.exceptionally([](const failure&) { return 1.0; }); });
  with_a_dropped_branch([](const auto& tail) { tail.to_task().take_outcome(); });
  EXPECT_FALSE(ready_future().fail(boom()));
  future<int>().cancel();
  failed_future(std::make_exception_ptr(canceled_error()));
  EXPECT_EQ(unread.count(), 0);
}

TEST(UnreadFailure, ThatLostToAnotherIsReported) {
  const unread_failures unread;
  all_of(failed_future(reset), failed_future(boom())).wait();
  EXPECT_EQ(unread.count(), 1);
  any_of(ready_future(), failed_future(boom())).wait();
  EXPECT_EQ(unread.count(), 2);
  failed_future(reset).when_complete([](const auto&) { throw std::runtime_error("boom"); });
  EXPECT_EQ(unread.count(), 3);
  auto [source, late] = make_source<int>();
  to_future(std::move(late)).cancel();
  source.try_set_exception(boom());
  EXPECT_EQ(unread.count(), 4);
}

TEST(Leftovers, DeadDependentsOfAFutureThatNeverCompletesGo) {
  run_loop loop;
  const future<int> never;
  int runs = 0;
  never.then([&] { ++runs; });
  const auto expect_no_growth = [](auto leave_one) {
    trim_pool();
    const std::size_t before = pool_bytes();
    for (int i = 0; i < 20'000; ++i) leave_one();
    EXPECT_LT(pool_bytes() - before, std::size_t{256} * 1024);
  };
  expect_no_growth([&] { never.copy().cancel(); });
  expect_no_growth([&] { never.copy().complete_on_timeout(1, 0s, loop), loop.tick(); });
  expect_no_growth([&] { ready_future().compose([&] { return future<int>(never); }).cancel(); });
  expect_no_growth([&] { when_any(never, ready_task()).take(); });
  expect_no_growth([&] { never.to_task().detach(); });
  never.complete(1);
  EXPECT_EQ(runs, 1);
}

TEST(Leftovers, ThePoolIsTrimmedAfterABurstAndStaleCompletersStayHarmless) {
  constexpr int burst = 50'000;
  trim_pool();
  const std::size_t before = pool_bytes();
  std::vector<source_and_task<int>> pairs;
  std::vector<completer<int>> stale;
  stale.reserve(burst);
  for (int i = 0; i < burst; ++i) stale.push_back(pairs.emplace_back(make_source<int>()).source.share());
  pairs.clear();
  const std::size_t grown = pool_bytes() - before;
  trim_pool();
  EXPECT_LT(pool_bytes(), before + grown / 8);

  for (const auto& each : stale) ASSERT_FALSE(each.try_set_result(1));
  for (int i = 0; i < burst; ++i) pairs.emplace_back(make_source<int>()).source.share();
  for (const auto& each : stale) ASSERT_FALSE(each.try_set_result(1));
  for (auto& pair : pairs) ASSERT_TRUE(pair.source.try_set_result(2) && pair.task.take() == 2);
}

}  // namespace
