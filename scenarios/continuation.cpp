// What does it cost to be told of a result, by a callback or in a coroutine? std::promise can do neither.
#include "cycles.hpp"
#include "percycle/completion/future.hpp"
#include "percycle/completion/source.hpp"

namespace {

using scenarios::escape;

void callback(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int n) {
    int seen = -1;
    auto [source, task] = percycle::make_source<int>();
    task.on_complete([&seen](percycle::outcome<int>&& result) { seen = result.value(); });
    escape(source, task);
    source.try_set_result(n);
    return seen == n;
  });
}

void future_callback(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int n) {
    int seen = -1;
    percycle::future<int> future;
    future.then([&seen](int value) { seen = value; });
    escape(future);
    future.complete(n);
    return seen == n;
  });
}

percycle::task<int> add_one(percycle::task<int> input) { co_return co_await input + 1; }

// A whole coroutine call each cycle: it starts, suspends, is resumed, returns and is read.
void coroutine(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int n) {
    auto [source, task] = percycle::make_source<int>();
    auto sum = add_one(std::move(task));
    escape(source, sum);
    source.try_set_result(n);
    return sum.take() == n + 1;
  });
}

BENCHMARK(callback)->Name("continuation/pooled");
BENCHMARK(future_callback)->Name("continuation/future");
BENCHMARK(coroutine)->Name("await/pooled");

}  // namespace
