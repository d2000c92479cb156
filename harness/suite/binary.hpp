// A plugin or a benchmark program, as far as it can be known without running it.
#pragma once

#include <string>
#include <vector>

#include "process/system.hpp"
#include "suite/allocator.hpp"

namespace percycle::harness {

/// The configuration of whatever percycle_add_scenario did not build.
inline constexpr std::string_view custom_config = "custom";

inline constexpr std::string_view what_can_be_measured =
    "write BENCHMARK()s with Google Benchmark, or mark any scope with percycle::region from "
    "<percycle/region.hpp>";

struct Binary {
  fs::path file;
  std::vector<std::string> command = {};
  std::vector<std::string> preloads = {};  // besides the agent, the counter and the backend
  bool replaces_allocation = false;  // a plugin with its own new or malloc, which must then be preloaded
  bool has_regions = false;          // and no benchmarks, so it runs to its end
  std::string config = {};
  reports::Facts toolchain = {};
  Libraries libraries = {};
  std::string library_path = {};  // searched before its RUNPATH
  fs::path folder = {};           // in which it runs, if not ours
  std::string data = {};          // a digest of the files there that it might read
  Allocator own_allocator = {&allocators::backends.front()};
};

/// Refuses, with the remedy, whatever could not be measured. `arguments` are for its own main.
Binary inspect(const fs::path& file, const std::vector<std::string>& arguments,
               const std::string& library_path);

/// The plugins in a folder and below it. Other libraries there are left alone.
std::vector<fs::path> plugins_in(const fs::path& folder);
std::string config_of(const fs::path& plugin);

/// The version of Google Benchmark that this harness was built for.
const std::string& own_benchmark_version();

}  // namespace percycle::harness
