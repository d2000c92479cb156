// percycle::counter, as a user's unit test links it.
#include "percycle/counter.hpp"

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <latch>
#include <memory>
#include <thread>

namespace {

using percycle::count_allocations;

#ifdef __SANITIZE_ADDRESS__

TEST(Counter, SaysThatItCannotCountUnderASanitizer) {
  EXPECT_THROW(static_cast<void>(count_allocations([] {})), percycle::cannot_count);
}

#else

[[gnu::noinline]] void borrow_for_the_test(std::size_t bytes) {
  const auto block = std::make_unique<char[]>(bytes);
}

TEST(Counter, GivesTheExactTotals) {
  void* kept = nullptr;
  const auto count = count_allocations([&] {
    kept = std::malloc(10);
    borrow_for_the_test(100);
    borrow_for_the_test(50);
  });
  std::free(kept);
  EXPECT_EQ(count.allocations, 3U);
  EXPECT_EQ(count.bytes, 160U);
  EXPECT_EQ(count.peak_bytes, 110);
  EXPECT_EQ(count.kept_bytes, 10);
  EXPECT_EQ(count_allocations([] {}), percycle::no_allocations);
}

TEST(Counter, AFailedCheckPrintsTheStack) {
  const auto count = count_allocations([] { borrow_for_the_test(100); });
  EXPECT_NONFATAL_FAILURE(EXPECT_EQ(count, percycle::no_allocations), "100 B in 1 allocation at");
  EXPECT_NONFATAL_FAILURE(EXPECT_EQ(count, percycle::no_allocations), "borrow_for_the_test");
  EXPECT_NONFATAL_FAILURE(EXPECT_EQ(count, percycle::no_allocations), "counter_test.cpp:");
}

TEST(Counter, ALargeBlockAfterManySmallOnesIsShown) {
  const auto count = count_allocations([] {
    for (int i = 0; i < 110'000; ++i) borrow_for_the_test(1);
    borrow_for_the_test(7'000'000);
  });
  EXPECT_NE(testing::PrintToString(count).find("7000000 B in 1 allocation at"), std::string::npos);
}

TEST(Counter, TakesInOtherThreads) {
  std::latch go(1);
  std::latch done(1);
  const std::jthread helper([&] {
    go.wait();
    borrow_for_the_test(77);
    done.count_down();
  });
  const auto count = count_allocations([&] {
    go.count_down();
    done.wait();
  });
  EXPECT_EQ(count.bytes, 77U);
}

TEST(Counter, NestsAndSurvivesAThrow) {
  EXPECT_THROW(static_cast<void>(count_allocations([] { throw 1; })), int);
  percycle::allocation_count inner;
  const auto outer = count_allocations([&] {
    borrow_for_the_test(1'000'000);
    inner = count_allocations([] { borrow_for_the_test(5); });
  });
  EXPECT_EQ(inner.bytes, 5U);
  EXPECT_EQ(outer.bytes, 1'000'005U);
}

#ifdef EXPECTS_MIMALLOC
extern "C" bool mi_is_in_heap_region(const void* block);

TEST(Counter, LeavesTheBlocksToMimalloc) { EXPECT_TRUE(mi_is_in_heap_region(std::make_unique<int>().get())); }
#endif

#endif

}  // namespace
