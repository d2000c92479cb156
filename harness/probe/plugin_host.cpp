// Turns a plugin into a benchmark program, so that the harness has only programs to deal with.
#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <cstdio>

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("This program is started by the harness.\n", stderr);
    return 2;
  }
  void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) {
    std::fprintf(stderr, "%s\n", dlerror());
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
