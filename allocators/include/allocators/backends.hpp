// The allocators that a scenario can run on.
#pragma once

#include <array>
#include <string_view>

namespace percycle::allocators {

struct Backend {
  std::string_view name;
  std::string_view file_prefix;   // of the library that must then provide malloc
  std::string_view sonames;       // to look for, separated by spaces; none for the C library's own
  std::string_view package;       // on Debian and Ubuntu
  std::string_view repairs = {};  // a library of ours that mends its known faults
  bool in_all = true;
};

inline constexpr std::string_view mimalloc_sonames = "libmimalloc.so.3 libmimalloc.so.2 libmimalloc.so";

inline constexpr std::array<Backend, 5> backends{{
    {"glibc", "libc.so", "", "libc6"},
    {"mimalloc", "libmimalloc", mimalloc_sonames, "libmimalloc-dev", "libpercycle_mimalloc_repairs.so"},
    {"mimalloc-unmended", "libmimalloc", mimalloc_sonames, "libmimalloc-dev", "", false},
    {"jemalloc", "libjemalloc", "libjemalloc.so.2", "libjemalloc2"},
    {"tcmalloc", "libtcmalloc", "libtcmalloc_minimal.so.4 libtcmalloc.so.4", "libtcmalloc-minimal4"},
}};

}  // namespace percycle::allocators
