// The program's end of the file of regions. Nothing here calls malloc, so it changes no count and no heap.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "region_file.hpp"

namespace percycle::probe::regions {

/// False if the harness did not ask this process for regions.
bool open_journal();
Header& header();
/// For the names of the stacks' addresses, once the program is gone.
void save_memory_map();

/// Zeroed, and never freed.
void* take_memory(std::size_t bytes);

/// Null if the file is full.
Tally* add_tally(std::string_view label);
std::string_view label_of(const Tally& tally);

/// Finds a thread's stacks again, so that each is in the file once.
class StackIndex {
 public:
  /// Null if the file is full.
  Stack* find_or_add(const Tally& tally, std::span<void* const> addresses);

 private:
  // A stack that has lost its place is written again, which the reader adds up.
  std::array<Stack*, 1U << 14U> recent_;
};

}  // namespace percycle::probe::regions
