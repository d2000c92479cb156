// What does a completion cost when a second thread takes part?
#include <atomic>
#include <future>
#include <optional>
#include <utility>

#include "cycles.hpp"
#include "percycle/completion/future.hpp"
#include "percycle/completion/memory.hpp"
#include "percycle/completion/source.hpp"

namespace {

using scenarios::partner;

// handoff: the producer goes to the other thread, which completes it while this one blocks in get.

void handoff_pooled(benchmark::State& state) {
  using message = std::pair<percycle::source<int>, int>;
  partner<message> other([](message& order) { order.first.try_set_result(order.second); });
  scenarios::measure_zero_bytes<scenarios::with_tail>(state, [&](int n) {
    auto [source, task] = percycle::make_source<int>();
    other.send({std::move(source), n});
    return task.get() == n;
  });
}

void handoff_std_promise(benchmark::State& state) {
  using message = std::pair<std::optional<std::promise<int>>, int>;
  partner<message> other([](message& order) { order.first->set_value(order.second); });
  scenarios::measure_baseline<scenarios::with_tail>(state, [&](int n) {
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

// Which thread frees a block depends on a race, so the other one gets its cache beforehand.
void reserve() { percycle::reserve_blocks(200, 2); }

// Both threads attach a hundred dependents to one future, which is then completed.
void contend_to_attach(benchmark::State& state) {
  int sum = 0;
  const auto attach = [&sum](const percycle::future<int>* input) {
    for (int i = 0; i < 100; ++i) input->then([&sum](int value) { sum += value; });
  };
  partner<const percycle::future<int>*> other(attach, reserve);
  scenarios::measure_zero_bytes(state, [&](int n) {
    const percycle::future<int> input;
    other.send(&input);
    attach(&input);
    other.finish();
    sum = 0;
    input.complete(n);
    return sum == 200 * n;
  });
}

// One thread completes while the other attaches. Whichever comes second runs the dependent.
void attach_against_complete(benchmark::State& state) {
  using message = std::pair<const percycle::future<int>*, int>;
  partner<message> other([](message& order) { order.first->complete(order.second); }, reserve);
  scenarios::measure_zero_bytes(state, [&](int n) {
    int seen = -1;
    const percycle::future<int> input;
    other.send({&input, n});
    input.then([&seen](int value) { seen = value; });
    other.finish();
    return seen == n;
  });
}

BENCHMARK(handoff_pooled)->Name("handoff/pooled");
BENCHMARK(handoff_std_promise)->Name("handoff/std_promise");
BENCHMARK(race_pooled)->Name("race/pooled");
BENCHMARK(race_std_promise)->Name("race/std_promise");
BENCHMARK(contend_to_attach)->Name("attach_contended/future");
BENCHMARK(attach_against_complete)->Name("attach_race/future");

}  // namespace
