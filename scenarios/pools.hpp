// What the scenarios with a thread pool share.
#pragma once

#include <cstddef>
#include <latch>
#include <vector>

#include "percycle/completion/future.hpp"

namespace scenarios {

/// Starts a pool's threads. Which of them frees a block depends on races, so each gets its cache beforehand,
/// and the pool of blocks gets room for `blocks` at once.
inline void warm_up(percycle::thread_pool& pool, std::size_t threads, std::size_t blocks) {
  std::latch all_started(static_cast<std::ptrdiff_t>(threads));
  std::vector<percycle::future<>> started;
  const auto prepare = [&] {
    percycle::reserve_blocks(blocks, threads + 1, 512);
    percycle::reserve_sources<long>(blocks, threads + 1);
    all_started.arrive_and_wait();
  };
  while (started.size() < threads) started.push_back(percycle::supply_async(prepare, pool));
  for (const auto& each : started) each.get();
}

}  // namespace scenarios
