#include "region_journal.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <mutex>

namespace percycle::probe::regions {
namespace {

constinit Header* file = nullptr;
constinit std::array<char, PATH_MAX> maps_path{};
constinit std::mutex appending;

std::byte* records() { return reinterpret_cast<std::byte*>(file + 1); }

template <class Kind>
Kind* append(Record::Kind kind, const void* tail, std::size_t length, std::size_t unit) {
  const std::uint64_t bytes = (sizeof(Kind) + length * unit + 7) / 8 * 8;
  const std::lock_guard lock(appending);
  if (sizeof(Header) + file->used + bytes > file_bytes) {
    file->overflowed = true;
    return nullptr;
  }
  auto* const record = reinterpret_cast<Kind*>(records() + file->used);
  static_cast<Record&>(*record) = {kind, static_cast<std::uint32_t>(length), bytes};
  std::memcpy(static_cast<void*>(record + 1), tail, length * unit);
  file->used += bytes;
  return record;
}

}  // namespace

bool open_journal() {
  const char* const path = std::getenv(file_variable);
  const int descriptor = path != nullptr ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (descriptor < 0) return false;
  void* const mapped = mmap(nullptr, file_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  close(descriptor);
  std::snprintf(maps_path.data(), maps_path.size(), "%s.maps", path);
  if (mapped != MAP_FAILED) file = static_cast<Header*>(mapped);
  return file != nullptr;
}

Header& header() { return *file; }

void save_memory_map() {
  const std::lock_guard lock(appending);
  const int from = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  const int to = open(maps_path.data(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0;
       (count = read(from, buffer.data(), buffer.size())) > 0 && write(to, buffer.data(), count) == count;) {
  }
  close(from);
  close(to);
}

void* take_memory(std::size_t bytes) {
  void* const memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory != MAP_FAILED) return memory;
  std::fputs("no memory is left for the tallies of regions\n", stderr);
  std::abort();
}

Tally* add_tally(std::string_view label) {
  return append<Tally>(Record::Kind::tally, label.data(), label.size(), 1);
}

std::string_view label_of(const Tally& tally) {
  return {reinterpret_cast<const char*>(&tally + 1), tally.length};
}

Stack* StackIndex::find_or_add(const Tally& tally, std::span<void* const> addresses) {
  const auto place = static_cast<std::uint64_t>(reinterpret_cast<const std::byte*>(&tally) - records());
  const std::string_view bytes(reinterpret_cast<const char*>(addresses.data()), addresses.size_bytes());
  Stack*& known = recent_[(std::hash<std::string_view>()(bytes) + place) % recent_.size()];
  if (known != nullptr && known->tally == place &&
      std::ranges::equal(addresses, std::span(reinterpret_cast<void* const*>(known + 1), known->length))) {
    return known;
  }
  known = append<Stack>(Record::Kind::stack, bytes.data(), addresses.size(), sizeof(void*));
  if (known != nullptr) known->tally = place;
  return known;
}

}  // namespace percycle::probe::regions
