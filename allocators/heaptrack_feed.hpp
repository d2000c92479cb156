// Hands counted events to heaptrack, which records their stacks. Its own interposer stays out of the way:
// it would miss `new` under other allocators, and cannot pause one thread alone.
#pragma once

#include <atomic>
#include <cstddef>

namespace percycle::allocators::heaptrack {

inline constinit std::atomic<void (*)(void*, std::size_t)> on_allocation = nullptr;
inline constinit std::atomic<void (*)(const void*)> on_free = nullptr;

const char* prepare(const char* library, const char* file);
void start();
void stop();

}  // namespace percycle::allocators::heaptrack
