// A unit test that pins down what a function allocates. It needs no harness.
#include <gtest/gtest.h>

#include <percycle/counter.hpp>
#include <string>
#include <string_view>

namespace {

void greet(std::string& into, std::string_view name) { into.assign("Hello, ").append(name); }

TEST(Greeting, AllocatesOnlyToGrowItsBuffer) {
  const std::string_view name = "a name that is too long to fit inside a string";
  std::string buffer;

  const auto first = percycle::count_allocations([&] { greet(buffer, name); });
  EXPECT_EQ(first.allocations, 1U) << first;

  const auto again = percycle::count_allocations([&] { greet(buffer, name); });
  EXPECT_EQ(again, percycle::no_allocations);
}

}  // namespace
