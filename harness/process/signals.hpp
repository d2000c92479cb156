// How this process meets its surroundings: signals, and the descriptors that it was started with.
#pragma once

#include <chrono>
#include <exception>

namespace percycle::harness {

/// Thrown by any wait for a child, once an interrupt has come.
struct Interrupted : std::exception {};

/// First thing in main. A closed stream or a reader that goes away then costs only what was written to it.
void prepare_streams();

/// From now on SIGINT, SIGTERM and SIGHUP only raise a flag, so that what was measured can still be reported.
void catch_interrupts();
/// From that time on, waits end as if by an interrupt.
void set_deadline(std::chrono::steady_clock::time_point deadline);
bool is_interrupted();
bool has_had_signal();

}  // namespace percycle::harness
