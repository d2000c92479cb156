// What does a failure cost when it is read by throw and catch, beside the throw alone?
#include <exception>
#include <future>
#include <stdexcept>

#include "cycles.hpp"
#include "percycle/completion/source.hpp"

namespace {

using percycle::canceled_error;
using scenarios::escape;

template <class Exception, class Read>
[[gnu::always_inline]] inline bool throws(Read read) {
  try {
    read();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

std::runtime_error boom() { return std::runtime_error("boom"); }
canceled_error cancellation() { return {}; }

void pooled_cancel(benchmark::State& state) {
  scenarios::measure(state, [](int) {
    auto pair = percycle::make_source<int>();
    escape(pair);
    pair.source.try_set_canceled();
    return throws<canceled_error>([&] { pair.task.take(); });
  });
}

void pooled_exception(benchmark::State& state) {
  scenarios::measure(state, [](int) {
    auto pair = percycle::make_source<int>();
    escape(pair);
    pair.source.try_set_exception(std::make_exception_ptr(boom()));
    return throws<std::runtime_error>([&] { pair.task.take(); });
  });
}

template <auto Make>
void std_promise(benchmark::State& state) {
  scenarios::measure_baseline(state, [](int) {
    std::promise<int> promise;
    auto future = promise.get_future();
    escape(promise, future);
    promise.set_exception(std::make_exception_ptr(Make()));
    return throws<decltype(Make())>([&] { future.get(); });
  });
}

template <auto Make>
void bare_throw(benchmark::State& state) {
  scenarios::measure(state, [](int) { return throws<decltype(Make())>([] { throw Make(); }); });
}

// A stored exception can only be thrown this way, which costs more than a throw expression.
void bare_rethrow(benchmark::State& state) {
  scenarios::measure(state, [](int) {
    return throws<std::runtime_error>([] { std::rethrow_exception(std::make_exception_ptr(boom())); });
  });
}

BENCHMARK(pooled_cancel)->Name("cancel_throw/pooled");
BENCHMARK(bare_throw<cancellation>)->Name("cancel_throw/bare_throw");
BENCHMARK(std_promise<cancellation>)->Name("cancel_throw/std_promise");
BENCHMARK(pooled_exception)->Name("exception_throw/pooled");
BENCHMARK(bare_throw<boom>)->Name("exception_throw/bare_throw");
BENCHMARK(bare_rethrow)->Name("exception_throw/bare_rethrow");
BENCHMARK(std_promise<boom>)->Name("exception_throw/std_promise");

}  // namespace
