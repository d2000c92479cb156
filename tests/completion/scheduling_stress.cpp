// Pools, loops and scopes on many more threads than CPUs, for ThreadSanitizer and AddressSanitizer to watch.
#include <chrono>
#include <memory>
#include <numeric>
#include <vector>

#include "percycle/completion.hpp"
#include "support.hpp"

namespace {

using namespace percycle;
using namespace support;
using namespace std::chrono_literals;

constexpr int rounds = 3'000;
const std::size_t crowd = 16 * std::size_t{std::clamp(std::thread::hardware_concurrency(), 1U, 8U)};

template <class Work>
void on_a_crowd(Work work) {
  std::vector<std::jthread> threads;
  while (threads.size() < crowd) threads.emplace_back(work);
}

task<long> count_leaves(thread_pool& pool, int depth, int width) {
  co_await switch_to(pool);
  if (depth == 0) co_return 1;
  std::vector<task<long>> children(static_cast<std::size_t>(width));
  for (auto& child : children) child = count_leaves(pool, depth - 1, 3);
  const auto counts = co_await when_all(children);
  co_return std::accumulate(counts.begin(), counts.end(), 0L);
}

TEST(PoolStress, ManySendersForkAndJoinOnManyWorkers) {
  thread_pool pool(crowd);
  on_a_crowd([&] { EXPECT_EQ(count_leaves(pool, 5, 3).get(), 243); });
  EXPECT_EQ(count_leaves(pool, 2, 2'000).get(), 6'000);  // makes a deque grow under its thieves
}

TEST(PoolStress, NoWakeUpIsLost) {
  thread_pool pool(2);
  on_a_crowd([&] {
    for (int i = 0; i < 100; ++i) {
      EXPECT_EQ(
          supply_async([&, i] { return supply_async([i] { return i; }, pool).to_task().get(); }, pool).get(),
          i);
    }
  });
}

template <class Executor>
void send_until_it_is_gone() {
  for (int round = 0; round < 10; ++round) {
    auto doomed = std::make_unique<Executor>();
    Executor& target = *doomed;
    std::atomic<std::size_t> senders = 0;
    std::vector<future<int>> sent(crowd);
    const std::jthread destroyer([&] {
      while (senders < crowd / 2) std::this_thread::yield();
      doomed.reset();
    });
    on_a_crowd([&] {
      const std::size_t mine = senders++;
      sent[mine] = supply_async([] { return 1; }, target);
    });
    for (const auto& each : sent)
      EXPECT_TRUE(each.wait().has_value() || each.wait().error() == errc::refused);
  }
}

TEST(LifetimeStress, WorkThatRacesWithTheEndOfItsPoolOrLoopRunsOrIsRefused) {
  send_until_it_is_gone<thread_pool>();
  send_until_it_is_gone<run_loop>();
}

TEST(LifetimeStress, WorkForALoopOrPoolThatIsGoneIsRefused) {
  auto loop = std::make_unique<run_loop>();
  auto pool = std::make_unique<thread_pool>(1);
  const future<> gone;
  const auto late = [&](run_loop& old_loop, thread_pool& old_pool) -> task<> {
    co_await gone;
    EXPECT_THROW(co_await switch_to(old_pool), std::system_error);
    EXPECT_EQ((co_await delay(old_loop, 1h).as_outcome()).error(), errc::refused);
    co_await switch_to(old_loop);
  };
  task<> refused = late(*loop, *pool);
  loop.reset();
  pool.reset();
  gone.complete();
  EXPECT_EQ(refused.take_outcome().error(), errc::refused);
}

TEST(StoppingStress, TimeoutsStopsAndResultsRace) {
  run_loop loop;
  const std::jthread runner([&](const std::stop_token& stop) { loop.run(stop); });
  thread_pool pool(crowd);
  on_a_crowd([&] {
    for (int i = 0; i < 30; ++i) {
      const std::chrono::microseconds soon(i % 3 * 50);
      const auto on_pool = [&](const cancel_token&) { return supply_async([] { return 1; }, pool); };
      const auto on_loop = [&](const cancel_token& stop) { return delay(loop, soon, stop); };
      const auto both = [&](const cancel_token& stop) {
        return when_any(stop, on_pool, on_loop, delay(soon));
      };
      scope owner;
      std::atomic<int> ended = 0;
      const auto timed = [&](auto& home) -> task<> {
        const auto how = co_await with_timeout(home, soon, both, owner.token()).as_outcome();
        ended += how.has_value() || how.error() == errc::timed_out || how.status() == status::canceled;
      };
      owner.spawn(timed(loop));
      owner.spawn(timed(pool));
      if (i % 2 == 0) owner.request_stop();
      owner.join().get();
      EXPECT_EQ(ended, 2);
    }
  });
}

TEST(StoppingStress, ATimeoutAlwaysResumesOnItsLoop) {
  run_loop loop;
  thread_pool pool(1);
  const auto on_pool = [&](const cancel_token&) { return supply_async([] {}, pool); };
  const auto count_strays = [&]() -> task<int> {
    int strays = 0;
    for (int i = 0; i < rounds; ++i) {
      co_await switch_to(loop);
      co_await with_timeout(loop, 1h, on_pool);
      strays += loop.running_in_this_thread() ? 0 : 1;
    }
    co_return strays;
  };
  task<int> strays = count_strays();
  while (!strays.ready()) {
    if (loop.tick() == 0) std::this_thread::yield();
  }
  EXPECT_EQ(strays.take(), 0);
}

TEST(LeftoverStress, DependentsAreCanceledAndSweptWhileTheirInputCompletes) {
  for (int round = 0; round < 5; ++round) {
    const future<int> input;
    std::atomic<std::size_t> runs = 0;
    std::atomic<std::size_t> attached = 0;
    on_a_crowd([&] {
      for (int i = 0; i < 20; ++i) {
        input.copy().cancel();
        when_any(input, supply_async([] {})).get();
        input.then([&] { ++runs; });
        if (++attached == crowd * 15) input.complete(1);
      }
      trim_pool();
    });
    EXPECT_EQ(runs, attached);
  }
}

TEST(SchedulingStress, ATimeoutsLoopMayBeDestroyedByAnEarlierDependent) {
  auto loop = std::make_unique<run_loop>();
  const future<int> answer;
  answer.then([&] { loop.reset(); });
  answer.or_timeout(1h, *loop);
  answer.complete(1);
  EXPECT_EQ(answer.get(), 1);
}

TEST(SchedulingStress, ATimeoutsLoopMayBeDestroyedAsSoonAsTheResultIsRead) {
  const std::vector<future<int>> answers(rounds);
  std::vector<std::unique_ptr<run_loop>> loops;
  loops.reserve(rounds);
  for (const auto& answer : answers) {
    answer.or_timeout(1h, *loops.emplace_back(std::make_unique<run_loop>()));
  }
  std::atomic<int> awaited = -1;
  const auto complete = [&](int i) {
    while (awaited < i) std::this_thread::yield();
    answers[i].complete(i);
  };
  const auto read = [&](int i) {
    awaited = i;
    EXPECT_EQ(answers[i].get(), i);
    loops[i].reset();
  };
  race(rounds, complete, read);
}

TEST(SchedulingStress, DelaysRaceWithTheirCancellationOnARunningLoop) {
  run_loop loop;
  const std::jthread runner([&](const std::stop_token& stop) { loop.run(stop); });
  std::vector<std::stop_source> stops(rounds);
  const auto travel = [&](int i) -> task<status> {
    co_await switch_to(common_pool());
    co_await switch_to(loop);
    co_return (co_await delay(loop, i % 2 == 0 ? 0h : 1h, stops[i].get_token()).as_outcome()).status();
  };
  race(
      rounds,
      [&](int i) {
        const status ended = travel(i).get();
        EXPECT_TRUE(ended == status::canceled || (ended == status::value && i % 2 == 0));
      },
      [&](int i) { stops[i].request_stop(); });
  EXPECT_EQ(loop.pending_timers(), 0U);
}

}  // namespace
