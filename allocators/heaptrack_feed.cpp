#include "heaptrack_feed.hpp"

#include <dlfcn.h>

#include <chrono>
#include <thread>

namespace percycle::allocators::heaptrack {
namespace {

void* handle = nullptr;

template <class Function>
Function* find(const char* name) {
  return reinterpret_cast<Function*>(dlsym(handle, name));
}

}  // namespace

const char* prepare(const char* library, const char* file) {
  handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return dlerror();
  auto* init = find<void(const char*, void*, void*, void*)>("heaptrack_init");
  if (init == nullptr) return dlerror();
  init(file, nullptr, nullptr, nullptr);
  // Its timer thread allocates as it starts, which must be over before a loop runs.
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  return nullptr;
}

void start() {
  on_allocation = find<void(void*, std::size_t)>("heaptrack_malloc");
  on_free = find<void(const void*)>("heaptrack_free");
}

void stop() {
  on_allocation = nullptr;
  on_free = nullptr;
  find<void()>("heaptrack_stop")();
}

}  // namespace percycle::allocators::heaptrack
