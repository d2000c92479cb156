#include <chrono>
#include <latch>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "percycle/completion.hpp"
#include "support.hpp"

namespace {

using namespace percycle;
using namespace support;
using namespace std::chrono_literals;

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

TEST(ThreadPool, StartsOutsideJobsInOrderAndAWorkersOwnNewestFirst) {
  std::string trace;
  {
    thread_pool pool(1);
    const auto add = [&](char name) { supply_async([&trace, name] { trace += name; }, pool); };
    for (const char name : {'a', 'b', 'c'}) add(name);
    supply_async([&] { add('1'), add('2'), add('3'); }, pool);
  }
  EXPECT_EQ(trace, "abc321");
}

TEST(ThreadPool, AThiefTakesTheOldestJobOfABusyWorker) {
  thread_pool pool(2);
  std::atomic<int> first_stolen = 0;
  const auto fork_and_stay_busy = [&] {
    for (int i = 1; i <= 3; ++i) {
      supply_async(
          [&, i] {
            int none = 0;
            first_stolen.compare_exchange_strong(none, i);
          },
          pool);
    }
    while (first_stolen == 0) std::this_thread::yield();
  };
  supply_async(fork_and_stay_busy, pool).get();
  EXPECT_EQ(first_stolen, 1);
}

TEST(ThreadPool, NoJobStarvesBehindOneThatQueuesItselfAgain) {
  std::atomic<int> others = 0;
  thread_pool pool(1);
  const auto spin = [&]() -> task<> {
    co_await switch_to(pool);
    supply_async([&] { ++others; }, pool);
    while (others < 2) co_await switch_to(pool);
  };
  task<> spinning = spin();
  supply_async([&] { ++others; }, pool);
  spinning.get();
  EXPECT_EQ(others, 2);
}

task<> hop(thread_pool& pool) { co_await switch_to(pool); }

TEST(ThreadPool, NoJobStarvesBehindALoopThatForksOrOnABlockedWorker) {
  std::atomic<int> others = 0;
  thread_pool pool(1);
  const auto frames = [&]() -> task<> {
    co_await switch_to(pool);
    supply_async([&] { ++others; }, pool);
    while (others < 2) co_await when_all(hop(pool), hop(pool));
  };
  const future<> both_sent;
  supply_async(
      [&] {
        while (!both_sent.ready()) std::this_thread::yield();
        hop(pool).get();
        ++others;
      },
      pool);
  task<> looping = frames();
  both_sent.complete();
  looping.get();
  EXPECT_EQ(others, 2);
}

TEST(ThreadPool, AWaitDoesNotRunADependentThatWaitsForIt) {
  thread_pool pool(1);
  const auto reader = [&] {
    const future<> has_read;
    const future<int> first = supply_async([] { return 1; }, pool);
    const future<int> second = first.then([&](int value) { return has_read.get(), value + 1; });
    first.get();
    has_read.complete();
    return second.get();
  };
  EXPECT_EQ(supply_async(reader, pool).get(), 2);
}

int depth_by_waiting(thread_pool& pool, int depth) {
  return depth == 0
             ? 0
             : 1 + supply_async([&pool, depth] { return depth_by_waiting(pool, depth - 1); }, pool).get();
}

TEST(ThreadPool, DeepWaitsDoNotOverflowAWorkersStack) {
  thread_pool pool(1);
  EXPECT_EQ(depth_by_waiting(pool, 30'000), 30'000);
}

task<long> fib(thread_pool& pool, int n) {
  co_await switch_to(pool);
  if (n < 2) co_return n;
  const auto [a, b] = co_await when_all(fib(pool, n - 1), fib(pool, n - 2));
  co_return a + b;
}

TEST(ThreadPool, ForkJoinNeedsLittleMemory) {
  thread_pool pool(2);
  trim_pool();
  const std::size_t before = pool_bytes();
  EXPECT_EQ(fib(pool, 24).get(), 46'368);
  EXPECT_LT(pool_bytes() - before, std::size_t{1} << 20);
}

/// The threads that have called `note`.
struct threads_seen {
  void note() {
    const std::lock_guard lock(mutex);
    ids.insert(std::this_thread::get_id());
  }
  std::mutex mutex;
  std::set<std::thread::id> ids;
};

TEST(ThreadPool, ReplacesBlockedWorkersUpToItsCap) {
  threads_seen threads;
  std::atomic<int> started = 0;
  const future<> gate;
  {
    thread_pool pool(2, 3);
    for (int i = 0; i < 50; ++i) supply_async([&] { threads.note(), ++started, gate.get(); }, pool);
    while (started < 5) std::this_thread::yield();
    std::this_thread::sleep_for(20ms);
    EXPECT_EQ(started, 5);
    gate.complete();
  }
  EXPECT_EQ(started, 50);
  EXPECT_EQ(threads.ids.size(), 5U);
}

int blocking_fib(thread_pool& pool, threads_seen& threads, int n, bool through_tasks) {
  threads.note();
  if (n < 2) return n;
  const auto fork = [&](int m) {
    return supply_async([&, m, through_tasks] { return blocking_fib(pool, threads, m, through_tasks); },
                        pool);
  };
  const future<int> a = fork(n - 1);
  const future<int> b = fork(n - 2);
  return through_tasks ? a.to_task().get() + b.to_task().get() : a.get() + b.get();
}

TEST(ThreadPool, AWorkerRunsTheJobThatItWaitsFor) {
  threads_seen threads;
  thread_pool pool(1);
  EXPECT_EQ(supply_async([&] { return blocking_fib(pool, threads, 15, false); }, pool).get(), 610);
  EXPECT_EQ(threads.ids.size(), 1U);
}

TEST(ThreadPool, BlockingRecursionFinishesAtTheCap) {
  for (const std::size_t spares : {0, 1, 4}) {
    threads_seen threads;
    thread_pool pool(2, spares);
    EXPECT_EQ(supply_async([&] { return blocking_fib(pool, threads, 12, true); }, pool).get(), 144);
    EXPECT_LE(threads.ids.size(), 2 + spares);
  }
}

TEST(ThreadPool, MayBeDestroyedByItsOwnJob) {
  auto pool = std::make_unique<thread_pool>(1, 0);
  const future<> all_sent;
  std::atomic<int> others = 0;
  const auto destroy = [&] {
    all_sent.get();
    for (int i = 0; i < 10; ++i) supply_async([&] { ++others; }, *pool);
    pool.reset();
    return others.load();
  };
  const future<int> destroyed = supply_async(destroy, *pool);
  all_sent.complete();
  EXPECT_EQ(destroyed.get(), 10);
}

}  // namespace
