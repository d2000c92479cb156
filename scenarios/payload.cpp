// What does a cycle cost with a result that is large, or can only be moved?
#include <array>
#include <future>
#include <memory>
#include <utility>

#include "cycles.hpp"
#include "percycle/completion/future.hpp"
#include "percycle/completion/source.hpp"

namespace {

using scenarios::escape;

struct large {
  int& number() { return words.back(); }
  std::array<int, 64> words{};
};

struct move_only {
  int& number() { return *owned; }
  std::unique_ptr<int> owned = std::make_unique<int>();
};

/// One payload makes the round trip again and again, so that making it is not measured.
template <class Payload, class RoundTrip>
void carry(benchmark::State& state, RoundTrip round_trip) {
  Payload payload;
  scenarios::measure(state, [&](int n) {
    payload.number() = n;
    payload = round_trip(std::move(payload));
    escape(payload);
    return payload.number() == n;
  });
}

template <class Payload>
void pooled(benchmark::State& state) {
  percycle::budget_bytes(state, 0);
  carry<Payload>(state, [](Payload&& payload) {
    auto [source, task] = percycle::make_source<Payload>();
    escape(source, task);
    source.try_set_result(std::move(payload));
    return task.take();
  });
}

template <class Payload>
void future(benchmark::State& state) {
  percycle::budget_bytes(state, 0);
  carry<Payload>(state, [](Payload&& payload) {
    percycle::future<Payload> future;
    escape(future);
    future.complete(std::move(payload));
    return std::move(future).get();
  });
}

template <class Payload>
void std_promise(benchmark::State& state) {
  percycle::baseline(state);
  carry<Payload>(state, [](Payload&& payload) {
    std::promise<Payload> promise;
    auto future = promise.get_future();
    escape(promise, future);
    promise.set_value(std::move(payload));
    return future.get();
  });
}

BENCHMARK(pooled<large>)->Name("bytes256/pooled");
BENCHMARK(future<large>)->Name("bytes256/future");
BENCHMARK(std_promise<large>)->Name("bytes256/std_promise");
BENCHMARK(pooled<move_only>)->Name("move_only/pooled");
BENCHMARK(future<move_only>)->Name("move_only/future");
BENCHMARK(std_promise<move_only>)->Name("move_only/std_promise");

}  // namespace
