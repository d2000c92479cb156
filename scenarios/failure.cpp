// What does a failure cost when it is read without a throw? std::future can only throw; see throw.cpp.
#include <exception>
#include <stdexcept>
#include <system_error>

#include "cycles.hpp"
#include "percycle/completion/source.hpp"

namespace {

using scenarios::escape;

void cancel(benchmark::State& state) {
  scenarios::measure_zero_bytes<scenarios::with_tail>(state, [](int) {
    auto [source, task] = percycle::make_source<int>();
    escape(source, task);
    source.try_set_canceled();
    return task.take_outcome().status() == percycle::status::canceled;
  });
}

void error_code(benchmark::State& state) {
  const std::error_code error = std::make_error_code(std::errc::connection_reset);
  scenarios::measure_zero_bytes<scenarios::with_tail>(state, [error](int) {
    auto [source, task] = percycle::make_source<int>();
    escape(source, task);
    source.try_set_error(error);
    return task.take_outcome().error() == error;
  });
}

void exception(benchmark::State& state) {
  scenarios::measure<scenarios::with_tail>(state, [](int) {
    auto [source, task] = percycle::make_source<int>();
    escape(source, task);
    source.try_set_exception(std::make_exception_ptr(std::runtime_error("boom")));
    return task.take_outcome().status() == percycle::status::exception;
  });
}

void bare_exception(benchmark::State& state) {
  scenarios::measure_baseline<scenarios::with_tail>(state, [](int) {
    auto exception = std::make_exception_ptr(std::runtime_error("boom"));
    escape(exception);
    return exception != nullptr;
  });
}

BENCHMARK(cancel)->Name("cancel/pooled");
BENCHMARK(error_code)->Name("error_code/pooled");
BENCHMARK(exception)->Name("exception/pooled");
BENCHMARK(bare_exception)->Name("exception/bare");

}  // namespace
