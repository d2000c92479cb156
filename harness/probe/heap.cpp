#include "heap.hpp"

#include <cstdint>
#include <cstdlib>

// The sizes are glibc's. The other allocators keep each size in pages of its own, and need none of this.
namespace percycle::probe {
namespace {

constexpr std::size_t step = 16;
constexpr std::size_t smallest = 24;
constexpr std::size_t page = 4096;

// Never freed.
std::uintptr_t take(std::size_t size) {
  void* volatile block = std::malloc(size);
  return reinterpret_cast<std::uintptr_t>(block);
}

}  // namespace

void level_heap() {
  // A thread keeps up to 7 free blocks of each of 64 sizes.
  for (std::size_t size = smallest; size < smallest + 64 * step; size += step) {
    for (int block = 0; block < 7; ++block) take(size);
  }
  // A large request brings those of the fast bins back among the others.
  take(page);
  // The smallest size is cut from any other free block, before the heap grows. This much covers what a start
  // leaves behind, without using up what a large program has freed.
  std::uintptr_t last = 0;
  for (int block = 0; block < 4096; ++block) last = take(smallest);
  const std::uintptr_t next = last + 2 * step;
  take(2 * page - next % page - sizeof(std::size_t));
}

}  // namespace percycle::probe
