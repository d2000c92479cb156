// Replaces operator new, so that tests can count. The other forms of new and delete call these.
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::size_t> calls;
std::atomic<std::ptrdiff_t> live;

void release(void* block) {
  live -= static_cast<std::ptrdiff_t>(malloc_usable_size(block));
  std::free(block);
}

}  // namespace

namespace support {
std::size_t allocations() { return calls; }
std::ptrdiff_t live_bytes() { return live; }
}  // namespace support

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* block = nullptr;
  if (posix_memalign(&block, std::max(static_cast<std::size_t>(alignment), sizeof(void*)), bytes) != 0) {
    throw std::bad_alloc();
  }
  ++calls;
  live += static_cast<std::ptrdiff_t>(malloc_usable_size(block));
  return block;
}
void* operator new(std::size_t bytes) { return operator new(bytes, std::align_val_t{alignof(max_align_t)}); }
void operator delete(void* block) noexcept { release(block); }
void operator delete(void* block, std::size_t) noexcept { release(block); }
void operator delete(void* block, std::align_val_t) noexcept { release(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { release(block); }
