// What do chains and joins of composable futures cost? std::future can only wait for all, one by one.
#include <array>
#include <future>
#include <numeric>
#include <vector>

#include "cycles.hpp"
#include "percycle/completion/combinators.hpp"

namespace {

using percycle::future;
using scenarios::escape;

void chain(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int n) {
    const auto add_one = [](int value) { return value + 1; };
    future<int> head;
    future<int> tail = head.then(add_one);
    for (int step = 1; step < 10; ++step) tail = std::move(tail).then(add_one);
    escape(head, tail);
    head.complete(n);
    return tail.get() == n + 10;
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

BENCHMARK(chain)->Name("chain10/future");
BENCHMARK(all<16>)->Name("all16/future");
BENCHMARK(all_std_promise)->Name("all16/std_promise");
BENCHMARK(any<16>)->Name("any16/future");
BENCHMARK(all<10'000>)->Name("all10000/future");
BENCHMARK(any<10'000>)->Name("any10000/future");

}  // namespace
