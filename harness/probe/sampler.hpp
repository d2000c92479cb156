// How the agent steers the sampler, which is preloaded for a time profile only.
#pragma once

#include "allocators/counter.hpp"

namespace percycle::probe {

struct Sampler {
  /// A thread is sampled while it is `running`.
  void (*set_role)(allocators::Role);
  /// If there is a `receiver`, it gets each sample, inside the signal handler, and nothing is kept.
  void (*start)(void (*receiver)(void* const* addresses, int depth, int weight));
  /// Writes a line for each sample: its weight, then its addresses from the innermost on, all in hexadecimal.
  void (*stop)(const char* file);
};

/// The exported `const Sampler`.
inline constexpr const char* sampler_symbol = "percycle_sampler";

}  // namespace percycle::probe
