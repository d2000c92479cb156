// A request with a fan-out of three on Asio, with our tasks and with Asio's own coroutines; and its timers.
#include "percycle/asio.hpp"

#include <asio/co_spawn.hpp>
#include <asio/experimental/awaitable_operators.hpp>
#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>
#include <vector>

#include "../cycles.hpp"
#include "../workloads.hpp"
#include "percycle/completion/stopping.hpp"

namespace {

// Each backend answers through the context. A failure of one would stop the other two. Asio keeps memory for
// a thread only inside run(), so the measuring loop is a coroutine.

percycle::task<int> backend(asio::io_context& context, int n) {
  co_await asio::post(context, percycle::use_task).or_return();
  co_return n;
}

percycle::task<int> request(asio::io_context& context, int n) {
  const auto ask = [&context, n](const percycle::cancel_token&) { return backend(context, n); };
  const auto [a, b, c] = co_await percycle::when_all({}, ask, ask, ask).or_return();
  co_return a + b + c;
}

percycle::task<> serve(benchmark::State& state, asio::io_context& context) {
  co_await asio::post(context, percycle::use_task);
  for ([[maybe_unused]] auto iteration : state) {
    if (co_await request(context, 1) != 3) state.SkipWithError("a cycle read the wrong result");
  }
}

void request_with_tasks(benchmark::State& state) {
  percycle::budget_bytes(state, 0);
  asio::io_context context(1);
  auto served = serve(state, context);
  context.run();
  served.take();
}

asio::awaitable<int> asio_backend(asio::io_context& context, int n) {
  co_await asio::post(context, asio::use_awaitable);
  co_return n;
}

asio::awaitable<int> asio_request(asio::io_context& context, int n) {
  using namespace asio::experimental::awaitable_operators;
  const auto [a, b, c] =
      co_await (asio_backend(context, n) && asio_backend(context, n) && asio_backend(context, n));
  co_return a + b + c;
}

asio::awaitable<void> asio_serve(benchmark::State& state, asio::io_context& context) {
  for ([[maybe_unused]] auto iteration : state) {
    if (co_await asio_request(context, 1) != 3) state.SkipWithError("a cycle read the wrong result");
  }
}

void request_with_awaitables(benchmark::State& state) {
  asio::io_context context(1);
  asio::co_spawn(context, asio_serve(state, context), [](const std::exception_ptr& thrown) {
    if (thrown) std::rethrow_exception(thrown);
  });
  context.run();
}

void timers(benchmark::State& state) {
  asio::io_context context(1);
  std::vector<asio::steady_timer> waiting;
  waiting.reserve(scenarios::timers);
  scenarios::measure(state, [&](int) {
    int fired = 0;
    for (int i = 0; i < scenarios::timers; ++i) {
      waiting.emplace_back(context, scenarios::timer_wait(i)).async_wait([&](auto error) {
        fired += !error;
      });
    }
    context.restart();
    context.run();
    waiting.clear();
    return fired == scenarios::timers;
  });
}

BENCHMARK(request_with_tasks)->Name("asio_request/pooled");
BENCHMARK(request_with_awaitables)->Name("asio_request/asio");
BENCHMARK(timers)->Name("timers/asio");

}  // namespace
