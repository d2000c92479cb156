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

percycle::task<int> add_through(int coroutines, percycle::task<int> input) {
  if (coroutines > 1) input = add_through(coroutines - 1, std::move(input));
  co_return co_await input.or_return() + 1;
}

// The same through three coroutines, each of which passes a failure on without a throw.
template <percycle::status Status>
void three_coroutines(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int n) {
    auto [source, task] = percycle::make_source<int>();
    auto sum = add_through(3, std::move(task));
    escape(source, sum);
    if constexpr (Status == percycle::status::value) source.try_set_result(n);
    if constexpr (Status == percycle::status::canceled) source.try_set_canceled();
    if constexpr (Status == percycle::status::error) source.try_set_error(percycle::errc::timed_out);
    const auto read = sum.take_outcome();
    return read.status() == Status && (!read.has_value() || read.value() == n + 3);
  });
}

BENCHMARK(callback)->Name("continuation/pooled");
BENCHMARK(future_callback)->Name("continuation/future");
BENCHMARK(coroutine)->Name("await/pooled");
BENCHMARK(three_coroutines<percycle::status::value>)->Name("value_await/pooled");
BENCHMARK(three_coroutines<percycle::status::canceled>)->Name("cancel_await/pooled");
BENCHMARK(three_coroutines<percycle::status::error>)->Name("error_await/pooled");

}  // namespace
