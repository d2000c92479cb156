// Turns a plugin into a benchmark program, so that the harness has only programs to deal with.
#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstring>
#include <string_view>

constexpr std::size_t path_length = 512;

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("This program is started by the harness.\n", stderr);
    return 2;
  }
  // The loader copies the path to the heap. Leading slashes give every path one length, so that the plugin's
  // own blocks lie alike wherever it is.
  std::array<char, PATH_MAX> path{};
  const std::string_view given = argv[1];
  const std::size_t padding = (path_length - given.size() % path_length) % path_length;
  given.copy(std::fill_n(path.data(), padding, '/'), path.size() - 1 - padding);
  void* plugin = dlopen(path.data(), RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) {
    const char* error = dlerror();
    std::fprintf(stderr, "%s\n", error + (std::strspn(error, "/") > padding ? padding : 0));
    return 2;
  }
  --argc;
  ++argv;
  // A suite with its own main may register or prepare its benchmarks there.
  if (auto* own_main = reinterpret_cast<int (*)(int, char**)>(dlsym(plugin, "main")))
    return own_main(argc, argv);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
