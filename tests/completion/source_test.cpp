#include "percycle/completion/source.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <ctime>
#include <memory>

#include "percycle/completion/memory.hpp"
#include "support.hpp"

namespace {

using namespace percycle;
using namespace support;
using namespace std::chrono_literals;

template <class Mode>
struct EitherSource : testing::Test {
  template <class T = int>
  static auto make() {
    return make_source<T, Mode::value>();
  }
};
using Modes = testing::Types<std::integral_constant<threading, threading::concurrent>,
                             std::integral_constant<threading, threading::local>>;
TYPED_TEST_SUITE(EitherSource, Modes);

TYPED_TEST(EitherSource, TheFirstCompletionWinsAndTheOthersChangeNothing) {
  auto [source, task] = this->make();
  const auto other = source.share();
  EXPECT_EQ(task.status(), status::pending);
  EXPECT_TRUE(other.try_set_result(1));
  EXPECT_FALSE(source.try_set_result(2));
  EXPECT_FALSE(other.try_set_exception(boom()));
  EXPECT_FALSE(other.try_set_error(reset));
  EXPECT_FALSE(source.try_set_canceled());
  EXPECT_EQ(task.take(), 1);
}

TYPED_TEST(EitherSource, AnUnsharedSourceCompletesOnce) {
  auto [source, task] = this->make();
  EXPECT_TRUE(source.try_set_result(1));
  EXPECT_FALSE(source.try_set_result(2));
  EXPECT_FALSE(source.share().try_set_result(3));
  EXPECT_EQ(task.get(), 1);
}

TYPED_TEST(EitherSource, EachFailureCanBeThrownOrReadAsAValue) {
  const auto failed = [this](const failure& with) {
    auto [source, task] = this->make();
    source.try_set_failure(with);
    return std::move(task);
  };
  EXPECT_EQ(what_is_thrown([&] { failed(boom()).take(); }), "boom");
  EXPECT_THROW(failed(reset).take(), std::system_error);
  EXPECT_THROW(failed(failure::canceled()).take(), canceled_error);
  EXPECT_EQ(failed(boom()).take_outcome().status(), status::exception);
  EXPECT_EQ(failed(reset).take_outcome().error(), reset);
  EXPECT_EQ(failed(failure::canceled()).take_outcome().status(), status::canceled);
  EXPECT_EQ(failed(std::exception_ptr()).take_outcome().error(), std::errc::invalid_argument);
}

TYPED_TEST(EitherSource, MisuseThrowsAndHarmsNeitherTheFirstWaiterNorThePool) {
  auto pair = this->make();
  int seen = 0;
  EXPECT_EQ(misuse_of([&] { pair.task.take(); }), errc::not_ready);
  pair.task.on_complete([&](outcome<int> result) { seen = result.value(); });
  EXPECT_EQ(misuse_of([&] { pair.task.on_complete([&](outcome<int>) { seen = -1; }); }), errc::second_waiter);
  EXPECT_EQ(misuse_of([&] { pair.task.wait(); }), errc::second_waiter);
  pair.source.try_set_result(7);
  EXPECT_EQ(seen, 7);
}

TYPED_TEST(EitherSource, ASecondReadDoesNotPoolTheSlotTwice) {
  auto used = this->make();
  used.source.try_set_result(1);
  used.task.take();
  EXPECT_EQ(misuse_of([&] { used.task.take(); }), errc::second_read);
  auto first = this->make();
  auto second = this->make();
  first.source.try_set_result(2);
  EXPECT_FALSE(second.task.ready());
}

TYPED_TEST(EitherSource, DroppingTheSourceBreaksThePromise) {
  for (const bool shared : {false, true}) {
    auto [source, task] = this->make();
    if (shared) source.share();
    source = {};
    EXPECT_EQ(task.take_outcome().error(), errc::broken_promise);
  }
}

TYPED_TEST(EitherSource, DroppingTheTaskDestroysTheValueOnceInEitherOrder) {
  for (const bool drop_first : {false, true}) {
    auto [source, task] = this->template make<counted>();
    if (drop_first) task.detach();
    EXPECT_TRUE(source.try_set_result(1));
    task.detach();
    EXPECT_EQ(counted::alive, 0);
  }
}

TYPED_TEST(EitherSource, AFailureThatNobodyReadsIsReportedOnce) {
  const unread_failures unread;
  this->make().source.try_set_exception(boom());
  EXPECT_EQ(unread.count(), 1);
  auto [source, task] = this->make();
  task.detach();
  source.try_set_error(reset);
  EXPECT_EQ(unread.count(), 2);

  this->make().source.try_set_canceled();
  auto read = this->make();
  read.source.try_set_error(reset);
  read.task.take_outcome();
  EXPECT_EQ(unread.count(), 2);
}

// 2^17 reuses would bring a 16-bit version round twice.
TYPED_TEST(EitherSource, AStaleCompleterNeverCompletesALaterRenter) {
  const auto stale = this->make().source.share();
  for (int i = 0; i < 1 << 17; ++i) {
    auto [source, task] = this->make();
    ASSERT_FALSE(stale.try_set_result(-1));
    source.try_set_result(i);
    ASSERT_EQ(task.take(), i);
  }
}

TYPED_TEST(EitherSource, ASecondCompleterLosesWhenTheContinuationHasRentedTheSlotAgain) {
  auto first = this->make();
  const auto late = first.source.share();
  const auto continuation = [&]() -> task<bool> {
    co_await first.task;
    const auto next = this->make();
    co_return late.try_set_result(2) || next.task.ready();
  };
  task<bool> late_one_won = continuation();
  EXPECT_TRUE(first.source.try_set_result(1));
  EXPECT_FALSE(late_one_won.take());
}

TYPED_TEST(EitherSource, ValuesErrorsCancellationsAndCallbacksAllocateNothing) {
  const auto cycles = [this] {
    for (int kind = 0; kind < 3; ++kind) {
      auto [source, task] = this->make();
      task.on_complete([](outcome<int>) {});
      if (kind == 0) source.try_set_result(1);
      if (kind == 1) source.try_set_error(reset);
      if (kind == 2) source.share().try_set_canceled();
    }
  };
  EXPECT_EQ(steady_allocations(cycles), 0U);
}

TEST(Source, ALoserKeepsItsArgument) {
  auto [source, task] = make_source<std::unique_ptr<int>>();
  const auto other = source.share();
  source.try_set_result(std::make_unique<int>(1));
  auto mine = std::make_unique<int>(2);
  EXPECT_FALSE(other.try_set_result(std::move(mine)));
  EXPECT_NE(mine, nullptr);  // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(*task.take(), 1);
}

TEST(Source, ResultsMayBeVoidLargeOrOverAligned) {
  auto nothing = make_source();
  nothing.source.try_set_result();
  EXPECT_TRUE(nothing.task.take_outcome().has_value());

  struct alignas(1024) big {
    explicit big(char last) : aligned(reinterpret_cast<std::uintptr_t>(this) % 1024 == 0) {
      bytes.back() = last;
    }
    bool aligned;
    std::array<char, 100'000> bytes{};
  };
  auto large = make_source<big>();
  large.source.try_set_result('x');
  const big result = large.task.take();
  EXPECT_TRUE(result.aligned);
  EXPECT_EQ(result.bytes.back(), 'x');
}

TEST(Source, AConstructorThatThrowsBecomesTheOutcome) {
  struct fussy {
    explicit fussy(int) { throw std::runtime_error("no"); }
  };
  auto pair = make_source<fussy>();
  EXPECT_TRUE(pair.source.try_set_result(1));
  EXPECT_EQ(what_is_thrown([&] { pair.task.take(); }), "no");
}

TEST(Source, AReadThatThrowsStillDestroysTheValue) {
  struct immovable : counted {
    immovable() = default;
    immovable(const immovable& other) : counted(other) { throw std::runtime_error("stuck"); }
  };
  auto pair = make_source<immovable>();
  pair.source.try_set_result();
  EXPECT_EQ(what_is_thrown([&] { pair.task.take(); }), "stuck");
  EXPECT_EQ(counted::alive, 0);
}

TEST(Source, ACallbackThatThrowsIsReported) {
  const unread_failures unread;
  auto [source, task] = make_source<int>();
  task.on_complete([](outcome<int> result) { result.value(); });
  source.try_set_exception(boom());
  EXPECT_EQ(unread.count(), 1);
}

TEST(Source, ALocalTaskRefusesToBlockForEver) {
  auto pair = make_local_source<int>();
  EXPECT_EQ(misuse_of([&] { pair.task.get(); }), errc::not_ready);
  EXPECT_TRUE(pair.task.valid());
}

/// A value whose constructor runs a test's code in the middle of a completion.
struct midway {
  template <std::invocable F>
  explicit midway(F during) {
    during();
  }
};

TEST(Source, TheStatusIsPendingUntilTheValueIsWritten) {
  auto pair = make_source<midway>();
  const auto other = pair.source.share();
  pair.source.try_set_result([&] {
    EXPECT_EQ(pair.task.status(), status::pending);
    EXPECT_FALSE(other.try_set_canceled());
  });
  EXPECT_EQ(pair.task.status(), status::value);
}

struct ContinuationThread : testing::Test {
  void attach() {
    pair.task.on_complete([this](outcome<midway>) { ran_on.push_back(std::this_thread::get_id()); });
  }
  template <class F>
  std::thread::id complete_elsewhere(F during) {
    std::jthread thread([&] { pair.source.share().try_set_result(during); });
    return thread.get_id();
  }
  source_and_task<midway> pair = make_source<midway>();
  std::vector<std::thread::id> ran_on;
};

TEST_F(ContinuationThread, IsTheCompletersWhenRegisteredFirst) {
  attach();
  const auto completer = complete_elsewhere([] {});
  EXPECT_EQ(ran_on, std::vector{completer});
}

TEST_F(ContinuationThread, IsTheWaitersWhenCompletedFirst) {
  complete_elsewhere([] {});
  attach();
  EXPECT_EQ(ran_on, std::vector{std::this_thread::get_id()});
}

TEST_F(ContinuationThread, IsTheCompletersWhenRegisteredDuringTheCompletion) {
  const auto completer = complete_elsewhere([this] { std::jthread([this] { attach(); }); });
  EXPECT_EQ(ran_on, std::vector{completer});
}

TEST_F(ContinuationThread, IsTheWaitersWhenCompletedDuringTheRegistration) {
  // The callback is copied after on_complete has found the task pending, and before it attaches.
  struct completes_when_copied {
    explicit completes_when_copied(ContinuationThread* fixture) : test(fixture) {}
    completes_when_copied(const completes_when_copied& other) : test(other.test) {
      test->complete_elsewhere([] {});
    }
    void operator()(outcome<midway>) const { test->ran_on.push_back(std::this_thread::get_id()); }
    ContinuationThread* test;
  };
  pair.task.on_complete(completes_when_copied(this));
  EXPECT_EQ(ran_on, std::vector{std::this_thread::get_id()});
}

TEST(Source, ABlockingWaitSleeps) {
  const auto cpu_time = [] {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
  };
  auto pair = make_source<int>();
  const std::jthread completer([&] {
    std::this_thread::sleep_for(200ms);
    pair.source.try_set_result(1);
  });
  const auto before = cpu_time();
  EXPECT_EQ(pair.task.get(), 1);
  EXPECT_LT(cpu_time() - before, 50ms);
}

/// From here on, any system call but exit kills this process.
void forbid_system_calls() {
  std::array<sock_filter, 4> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)}};
  const sock_fprog program{rules.size(), rules.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    _exit(2);
  }
}

TEST(SourceDeathTest, CompletionMakesNoSystemCallWhenNobodySleeps) {
  const auto cycles = [] {
    reserve_sources<int>(2);
    reserve_blocks(1);
    forbid_system_calls();
    auto [source, task] = make_source<int>();
    source.try_set_result(0);
    auto watched = make_source<int>();
    watched.task.on_complete([](outcome<int>) {});
    watched.source.share().try_set_canceled();
    _exit(task.get());
  };
  EXPECT_EXIT(cycles(), testing::ExitedWithCode(0), "");
}

std::vector<source_and_task<int>> rent(int count) {
  std::vector<source_and_task<int>> pairs(count);
  for (auto& pair : pairs) pair = make_source<int>();
  return pairs;
}

TEST(Pool, DoesNotGrowWhenOneThreadRentsAndAnotherReturns) {
  std::array<source_and_task<int>, 50> batch;
  std::atomic<int> turn = 0;
  const auto take_turn = [&](int number, auto work) {
    while (turn != number) std::this_thread::yield();
    for (auto& pair : batch) pair = work();
    ++turn;
  };
  constexpr int rounds = 400;
  const std::jthread returner([&] {
    for (int i = 0; i < rounds; ++i) take_turn(2 * i + 1, [] { return source_and_task<int>(); });
  });
  std::size_t warm = 0;
  for (int i = 0; i < rounds; ++i) {
    take_turn(2 * i, [] { return make_source<int>(); });
    if (i == rounds / 4) warm = allocations();
  }
  EXPECT_EQ(allocations(), warm);
}

TEST(Pool, HoldsWhatWasReservedWhileSeveralThreadsWork) {
  reserve_sources<int>(3000, 3);
  const std::size_t reserved = pool_bytes();
  const auto work = [](int) { rent(1000); };
  race(50, work, work, work);
  EXPECT_EQ(pool_bytes(), reserved);
}

TEST(Pool, AThreadsSlotsSurviveItsExit) {
  completer<int> stale;
  const auto short_life = [&] {
    std::jthread([&] {
      // Destroyed after the thread's cache, which it therefore has to do without.
      static thread_local source_and_task<int> last;
      last = make_source<int>();
      stale = rent(500).front().source.share();
    });
  };
  short_life();
  short_life();
  const std::size_t bytes = pool_bytes();
  for (int i = 0; i < 200; ++i) short_life();
  EXPECT_EQ(pool_bytes(), bytes);
  EXPECT_FALSE(stale.try_set_result(1));
}

TEST(Pool, GrowsOnlyWithPeakUse) {
  const std::size_t before = pool_bytes();
  for (int round = 0; round < 10; ++round) rent(10'000);
  EXPECT_LE(pool_bytes() - before, std::size_t{10'100} * 64);
}

}  // namespace
