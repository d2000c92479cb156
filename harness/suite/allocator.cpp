#include "suite/allocator.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace percycle::harness {

using allocators::backends;

std::optional<Allocator> find_allocator(const allocators::Backend& backend) {
  if (backend.sonames.empty()) return Allocator{&backend};
  // The loader passes over the names that it cannot find.
  const Libraries libraries = libraries_of(probe_file("percycle_plugin_host"), std::string(backend.sonames));
  const std::optional<fs::path> library = find_library(libraries, backend.file_prefix);
  return library ? std::optional(Allocator{&backend, *library}) : std::nullopt;
}

std::vector<Allocator> allocators_named(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (name == "all" || std::ranges::count(backends, name, &allocators::Backend::name) > 0) continue;
    std::string known;
    for (const auto& backend : backends) known += fmt::format("{}, ", backend.name);
    throw reports::InputError(fmt::format("unknown allocator '{}'; choose from {}all", name, known));
  }
  std::vector<Allocator> found;
  for (const auto& backend : backends) {
    const bool named = std::ranges::count(names, backend.name) > 0;
    if (!named && (!backend.in_all || std::ranges::count(names, "all") == 0)) continue;
    if (const std::optional<Allocator> allocator = find_allocator(backend)) {
      found.push_back(*allocator);
    } else if (named) {
      throw reports::InputError(
          fmt::format("{} is not installed (Debian and Ubuntu: {})", backend.name, backend.package));
    }
  }
  return found;
}

}  // namespace percycle::harness
