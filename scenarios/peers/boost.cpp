// The same questions for Boost.Thread's future, with continuations that run inline.
#define BOOST_THREAD_VERSION 5
#define BOOST_THREAD_DONT_PROVIDE_EXECUTORS  // not used, and clang 19 rejects those of Boost 1.74

#include <array>
#include <boost/thread/future.hpp>
#include <stdexcept>
#include <vector>

#include "../cycles.hpp"

namespace {

using scenarios::escape;
using scenarios::measure;

void cycle(benchmark::State& state) {
  measure(state, [](int n) {
    boost::promise<int> promise;
    auto future = promise.get_future();
    escape(promise, future);
    promise.set_value(n);
    return future.get() == n;
  });
}

void continuation(benchmark::State& state) {
  measure(state, [](int n) {
    int seen = -1;
    boost::promise<int> promise;
    auto after = promise.get_future().then(boost::launch::sync,
                                           [&seen](boost::future<int> ready) { seen = ready.get(); });
    escape(promise, after);
    promise.set_value(n);
    return seen == n;
  });
}

void exception(benchmark::State& state) {
  measure(state, [](int) {
    boost::promise<int> promise;
    auto future = promise.get_future();
    escape(promise, future);
    promise.set_exception(std::runtime_error("boom"));
    return future.has_exception();
  });
}

void chain(benchmark::State& state) {
  measure(state, [](int n) {
    boost::promise<int> head;
    auto tail = head.get_future();
    for (int step = 0; step < 10; ++step) {
      tail = tail.then(boost::launch::sync, [](boost::future<int> ready) { return ready.get() + 1; });
    }
    escape(head, tail);
    head.set_value(n);
    return tail.get() == n + 10;
  });
}

struct sixteen {
  sixteen() {
    futures.reserve(promises.size());
    for (auto& promise : promises) futures.push_back(promise.get_future());
  }
  std::array<boost::promise<int>, 16> promises;
  std::vector<boost::future<int>> futures;
};

// Boost's when_all and when_any start a thread for each call.

void all(benchmark::State& state) {
  measure(state, [](int n) {
    sixteen inputs;
    auto joined = boost::when_all(inputs.futures.begin(), inputs.futures.end());
    escape(inputs, joined);
    for (auto& promise : inputs.promises) promise.set_value(n);
    int sum = 0;
    for (auto& each : joined.get()) sum += each.get();
    return sum == 16 * n;
  });
}

void any(benchmark::State& state) {
  measure(state, [](int n) {
    sixteen inputs;
    auto first = boost::when_any(inputs.futures.begin(), inputs.futures.end());
    escape(inputs, first);
    for (int i = 0; i < 16; ++i) inputs.promises[i].set_value(n + i);
    return first.get().front().get() == n;
  });
}

BENCHMARK(cycle)->Name("cycle/boost");
BENCHMARK(continuation)->Name("continuation/boost");
BENCHMARK(exception)->Name("exception/boost");
BENCHMARK(chain)->Name("chain10/boost");
BENCHMARK(all)->Name("all16/boost");
BENCHMARK(any)->Name("any16/boost");

}  // namespace
