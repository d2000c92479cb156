// From the addresses of a process to functions and lines, through libdw.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/frames.hpp"

struct Dwfl;

namespace percycle::harness {

class Symbols {
 public:
  struct Place {
    Code code;
    std::uint64_t address = 0;                           // these two as they are in its file
    std::optional<std::uint64_t> function_address = {};  // none without a symbol
  };

  /// `binary` is the scenario's file.
  Symbols(pid_t process, const std::filesystem::path& binary);
  /// For a process that is gone, and has left a copy of its /proc/self/maps.
  Symbols(const std::filesystem::path& maps, const std::filesystem::path& binary);

  const Place& at(std::uint64_t address);

 private:
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> modules_;
  FrameMaker frames_;
  std::map<std::uint64_t, Place> known_;
};

}  // namespace percycle::harness
