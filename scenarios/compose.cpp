// What do chains and joins of composable futures cost? std::future can only wait for all, one by one.
#include <array>
#include <functional>
#include <future>
#include <numeric>
#include <vector>

#include "cycles.hpp"
#include "percycle/completion/combinators.hpp"

namespace {

using percycle::future;
using scenarios::escape;

// Written as `head.then(f).then(f)...`, each handle is given up to the next step. Keeping it costs more, and
// so does a value that does not fit in the future's state word.
template <class Value, bool KeepHandles>
void chain(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int n) {
    const auto add_one = [](Value value) { return value + 1; };
    future<Value> head;
    future<Value> tail = head.then(add_one);
    for (int step = 1; step < 10; ++step) {
      tail = KeepHandles ? tail.then(add_one) : std::move(tail).then(add_one);
    }
    escape(head, tail);
    head.complete(n);
    return tail.get() == n + 10;
  });
}

void failure_down_chain(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int) {
    future<int> head;
    future<int> tail = head;
    for (int step = 0; step < 10; ++step) tail = tail.then([](int value) { return value + 1; });
    escape(head, tail);
    head.fail(percycle::errc::timed_out);
    return tail.wait().error() == percycle::errc::timed_out;
  });
}

void compose(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int n) {
    future<int> first;
    future<int> second;
    auto composed = first.compose([&second] { return second; });
    escape(first, second, composed);
    first.complete(0);
    second.complete(n);
    return composed.get() == n;
  });
}

void combine(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int n) {
    future<int> first;
    future<int> second;
    auto sum = percycle::combine(first, second, std::plus());
    escape(first, second, sum);
    first.complete(n);
    second.complete(1);
    return sum.get() == n + 1;
  });
}

void handle(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int n) {
    future<int> input;
    auto handled = input.handle([](const auto& given) { return given.has_value() ? given.value() + 1 : -1; });
    escape(input, handled);
    input.complete(n);
    return handled.get() == n + 1;
  });
}

void thousand_dependents(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int n) {
    int sum = 0;
    future<int> input;
    for (int i = 0; i < 1000; ++i) input.then([&sum](int value) { sum += value; });
    escape(input);
    input.complete(n);
    return sum == 1000 * n;
  });
}

template <int Count>
void all(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int n) {
    std::array<future<int>, Count> inputs;
    auto joined = percycle::all_of(inputs);
    escape(inputs, joined);
    for (const auto& input : inputs) input.complete(n);
    return std::accumulate(joined.get().begin(), joined.get().end(), 0) == Count * n;
  });
}

void all_std_promise(benchmark::State& state) {
  scenarios::measure_baseline(state, [](int n) {
    std::array<std::promise<int>, 16> inputs;
    std::array<std::future<int>, 16> futures;
    for (std::size_t i = 0; i < inputs.size(); ++i) futures[i] = inputs[i].get_future();
    escape(inputs, futures);
    for (auto& input : inputs) input.set_value(n);
    int sum = 0;
    for (auto& each : futures) sum += each.get();
    return sum == 16 * n;
  });
}

template <int Count>
void any(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int n) {
    std::array<future<int>, Count> inputs;
    auto first = percycle::any_of(inputs);
    escape(inputs, first);
    for (int i = 0; i < Count; ++i) inputs[i].complete(n + i);
    return first.get() == n;
  });
}

BENCHMARK(chain<int, false>)->Name("chain10/future");
BENCHMARK(chain<int, true>)->Name("chain10/future_kept_handles");
BENCHMARK(chain<double, false>)->Name("chain10/future_of_double");
BENCHMARK(failure_down_chain)->Name("failure_chain10/future");
BENCHMARK(compose)->Name("compose/future");
BENCHMARK(combine)->Name("combine/future");
BENCHMARK(handle)->Name("handle/future");
BENCHMARK(thousand_dependents)->Name("dependents1000/future");
BENCHMARK(all<16>)->Name("all16/future");
BENCHMARK(all_std_promise)->Name("all16/std_promise");
BENCHMARK(any<16>)->Name("any16/future");
BENCHMARK(all<10'000>)->Name("all10000/future");
BENCHMARK(any<10'000>)->Name("any10000/future");

}  // namespace
