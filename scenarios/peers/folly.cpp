// The same questions for folly's future, with continuations that run inline.
#include <folly/coro/Task.h>
#include <folly/executors/InlineExecutor.h>
#include <folly/futures/Future.h>

#include <array>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "../cycles.hpp"

namespace {

using scenarios::escape;
using scenarios::measure;

void cycle(benchmark::State& state) {
  measure(state, [](int n) {
    auto [promise, future] = folly::makePromiseContract<int>();
    escape(promise, future);
    promise.setValue(n);
    return future.value() == n;
  });
}

void continuation(benchmark::State& state) {
  measure(state, [](int n) {
    int seen = -1;
    folly::Promise<int> promise;
    auto after = promise.getFuture().thenValueInline([&seen](int value) { seen = value; });
    escape(promise, after);
    promise.setValue(n);
    return seen == n;
  });
}

template <class Exception, class Make>
void fail(benchmark::State& state, Make make) {
  measure(state, [make](int) {
    auto [promise, future] = folly::makePromiseContract<int>();
    escape(promise, future);
    promise.setException(make());
    return future.result().template hasException<Exception>();
  });
}

void cancel(benchmark::State& state) {
  fail<folly::FutureCancellation>(state, [] { return folly::FutureCancellation(); });
}

void exception(benchmark::State& state) {
  fail<std::runtime_error>(state, [] { return std::runtime_error("boom"); });
}

folly::coro::Task<int> add_one(folly::SemiFuture<int> input) { co_return co_await std::move(input) + 1; }

void coroutine(benchmark::State& state) {
  measure(state, [](int n) {
    auto [promise, future] = folly::makePromiseContract<int>();
    auto sum =
        co_withExecutor(&folly::InlineExecutor::instance(), add_one(std::move(future))).startInlineUnsafe();
    escape(promise, sum);
    promise.setValue(n);
    return sum.value() == n + 1;
  });
}

void chain(benchmark::State& state) {
  measure(state, [](int n) {
    folly::Promise<int> head;
    auto tail = head.getFuture();
    for (int step = 0; step < 10; ++step) {
      tail = std::move(tail).thenValueInline([](int value) { return value + 1; });
    }
    escape(head, tail);
    head.setValue(n);
    return tail.value() == n + 10;
  });
}

struct sixteen {
  sixteen() {
    futures.reserve(promises.size());
    for (auto& promise : promises) futures.push_back(promise.getSemiFuture());
  }
  std::array<folly::Promise<int>, 16> promises;
  std::vector<folly::SemiFuture<int>> futures;
};

void all(benchmark::State& state) {
  measure(state, [](int n) {
    sixteen inputs;
    auto joined = folly::collect(inputs.futures);
    escape(inputs, joined);
    for (auto& promise : inputs.promises) promise.setValue(n);
    return std::accumulate(joined.value().begin(), joined.value().end(), 0) == 16 * n;
  });
}

void any(benchmark::State& state) {
  measure(state, [](int n) {
    sixteen inputs;
    auto first = folly::collectAny(inputs.futures);
    escape(inputs, first);
    for (int i = 0; i < 16; ++i) inputs.promises[i].setValue(n + i);
    return first.value().second.value() == n;
  });
}

BENCHMARK(cycle)->Name("cycle/folly");
BENCHMARK(continuation)->Name("continuation/folly");
BENCHMARK(cancel)->Name("cancel/folly");
BENCHMARK(exception)->Name("exception/folly");
BENCHMARK(coroutine)->Name("await/folly");
BENCHMARK(chain)->Name("chain10/folly");
BENCHMARK(all)->Name("all16/folly");
BENCHMARK(any)->Name("any16/folly");

}  // namespace
