// What does a completion cost when a second thread takes part?
#include <atomic>
#include <future>
#include <optional>
#include <utility>

#include "cycles.hpp"
#include "percycle/completion/memory.hpp"
#include "percycle/completion/source.hpp"

namespace {

using scenarios::partner;

// handoff: the producer goes to the other thread, which completes it while this one blocks in get.

void handoff_pooled(benchmark::State& state) {
  using message = std::pair<percycle::source<int>, int>;
  partner<message> other([](message& order) { order.first.try_set_result(order.second); });
  scenarios::measure_zero_bytes(state, [&](int n) {
    auto [source, task] = percycle::make_source<int>();
    other.send({std::move(source), n});
    return task.get() == n;
  });
}

void handoff_std_promise(benchmark::State& state) {
  using message = std::pair<std::optional<std::promise<int>>, int>;
  partner<message> other([](message& order) { order.first->set_value(order.second); });
  scenarios::measure_baseline(state, [&](int n) {
    std::promise<int> promise;
    auto future = promise.get_future();
    other.send({std::move(promise), n});
    return future.get() == n;
  });
}

// race: both threads try to complete, exactly one wins, and the winner's value is read.

void race_pooled(benchmark::State& state) {
  bool other_won = false;
  partner<percycle::completer<int>> other([&](auto& completer) { other_won = completer.try_set_result(-1); });
  scenarios::measure_zero_bytes(state, [&](int n) {
    auto [source, task] = percycle::make_source<int>();
    other.send(source.share());
    const bool won = source.try_set_result(n);
    other.finish();
    return won != other_won && task.get() == (won ? n : -1);
  });
}

// A second set_value throws, so users of std::promise settle the race with a flag.
struct guarded_promise {
  bool try_set(int value) {
    if (claimed.exchange(true)) return false;
    promise.set_value(value);
    return true;
  }
  std::promise<int> promise;
  std::atomic<bool> claimed = false;
};

void race_std_promise(benchmark::State& state) {
  bool other_won = false;
  partner<guarded_promise*> other([&](guarded_promise* shared) { other_won = shared->try_set(-1); });
  scenarios::measure_baseline(state, [&](int n) {
    guarded_promise shared;
    auto future = shared.promise.get_future();
    other.send(&shared);
    const bool won = shared.try_set(n);
    other.finish();
    return won != other_won && future.get() == (won ? n : -1);
  });
}

BENCHMARK(handoff_pooled)->Name("handoff/pooled");
BENCHMARK(handoff_std_promise)->Name("handoff/std_promise");
BENCHMARK(race_pooled)->Name("race/pooled");
BENCHMARK(race_std_promise)->Name("race/std_promise");

}  // namespace
