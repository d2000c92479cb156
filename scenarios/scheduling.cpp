// What does it cost to go through a loop or a timer?
#include "percycle/completion/scheduling.hpp"

#include <chrono>

#include "cycles.hpp"
#include "percycle/completion/future.hpp"

namespace {

using namespace std::chrono_literals;
using scenarios::escape;

percycle::task<int> answer_on(percycle::run_loop& loop, int n) {
  co_await percycle::switch_to(loop);
  co_return n;
}

void coroutine_to_loop(benchmark::State& state) {
  percycle::run_loop loop;
  scenarios::measure_zero_bytes(state, [&](int n) {
    auto answer = answer_on(loop, n);
    escape(answer);
    loop.tick();
    return answer.take() == n;
  });
}

void future_to_loop(benchmark::State& state) {
  percycle::run_loop loop;
  scenarios::measure_zero_bytes(state, [&](int n) {
    auto answer = percycle::supply_async([n] { return n; }, loop);
    escape(answer);
    loop.tick();
    return answer.get() == n;
  });
}

void expiring_delay(benchmark::State& state) {
  percycle::run_loop loop;
  scenarios::measure_zero_bytes(state, [&](int) {
    auto elapsed = percycle::delay(loop, 0s);
    escape(elapsed);
    loop.tick();
    return elapsed.take_outcome().has_value();
  });
}

void unneeded_timeout(benchmark::State& state) {
  scenarios::measure_zero_bytes(state, [](int n) {
    percycle::future<int> answer;
    answer.or_timeout(12h);
    escape(answer);
    answer.complete(n);
    return answer.get() == n;
  });
}

// On the shared timer thread, as in the JDK.
void firing_timeout(benchmark::State& state) {
  const auto cycle = [](int) {
    const percycle::future<int> answer;
    return answer.or_timeout(0s).wait().error() == percycle::errc::timed_out;
  };
  percycle::reserve_blocks(8, 2);
  cycle(0);  // starts that thread
  scenarios::measure_zero_bytes(state, cycle);
}

BENCHMARK(coroutine_to_loop)->Name("loop_hop/pooled");
BENCHMARK(future_to_loop)->Name("loop_hop/future");
BENCHMARK(expiring_delay)->Name("delay/pooled");
BENCHMARK(unneeded_timeout)->Name("timeout/future");
BENCHMARK(firing_timeout)->Name("timeout_fires/future");

}  // namespace
