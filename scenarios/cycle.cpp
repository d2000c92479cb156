// What does it cost to create a completion, complete it with an int, and read it?
#include <future>

#include "cycles.hpp"
#include "percycle/completion/future.hpp"
#include "percycle/completion/memory.hpp"
#include "percycle/completion/source.hpp"

namespace {

using scenarios::escape;

template <percycle::threading Mode>
void owned(benchmark::State& state) {
  scenarios::measure_zero_bytes<scenarios::with_tail>(state, [](int n) {
    auto [source, task] = percycle::make_source<int, Mode>();
    escape(source, task);
    source.try_set_result(n);
    return task.take() == n;
  });
}

void shared(benchmark::State& state) {
  scenarios::measure_zero_bytes<scenarios::with_tail>(state, [](int n) {
    auto [source, task] = percycle::make_source<int>();
    auto completer = source.share();
    escape(source, task, completer);
    completer.try_set_result(n);
    return task.take() == n;
  });
}

void future(benchmark::State& state) {
  scenarios::measure_zero_bytes<scenarios::with_tail>(state, [](int n) {
    percycle::future<int> future;
    escape(future);
    future.complete(n);
    return future.get() == n;
  });
}

void std_promise(benchmark::State& state) {
  scenarios::measure_baseline<scenarios::with_tail>(state, [](int n) {
    std::promise<int> promise;
    auto future = promise.get_future();
    escape(promise, future);
    promise.set_value(n);
    return future.get() == n;
  });
}

// Each run has new threads, and a thread's first use of the pool allocates its cache.
template <auto Scenario>
void on_new_threads(benchmark::State& state) {
  percycle::reserve_sources<int>(2, 2);
  percycle::reserve_blocks(2, 2);
  Scenario(state);
}

BENCHMARK(owned<percycle::threading::concurrent>)->Name("cycle/pooled");
BENCHMARK(shared)->Name("cycle/shared");
BENCHMARK(owned<percycle::threading::local>)->Name("cycle/local");
BENCHMARK(future)->Name("cycle/future");
BENCHMARK(std_promise)->Name("cycle/std_promise");
BENCHMARK(on_new_threads<owned<percycle::threading::concurrent>>)->Name("two_at_once/pooled")->Threads(2);
BENCHMARK(on_new_threads<future>)->Name("two_at_once/future")->Threads(2);
BENCHMARK(std_promise)->Name("two_at_once/std_promise")->Threads(2);

}  // namespace
