"""A small project in a git repository, as a user would have it."""

import os

from support import Case, harness, parse_csv, run

CMAKE = """cmake_minimum_required(VERSION 3.10)
project(theirs CXX)
set(CMAKE_CXX_STANDARD 14)
add_compile_options(-Wall -Wextra -Werror -fno-exceptions -fno-rtti)
option(THEIRS_WITH_BENCH "Measure it" ON)
option(THEIRS_EXTRA "One more byte" OFF)
file(WRITE ${CMAKE_SOURCE_DIR}/written-by-cmake.h "")
add_library(sizes SHARED library/sizes.cpp)
target_compile_definitions(sizes PRIVATE EXTRA=$<BOOL:${THEIRS_EXTRA}>)
if(THEIRS_WITH_BENCH)
  add_subdirectory(bench)
endif()
"""
BENCH_CMAKE = """find_package(benchmark REQUIRED)
link_libraries(sizes benchmark::benchmark_main)
add_executable(bench bench.cpp)
add_executable(tool tool.cpp)
"""
BENCH = """#include <benchmark/benchmark.h>
#include <fstream>
void* make(int size);
static void sized(benchmark::State& state) {
  int size = 0;
  std::ifstream("size.txt") >> size;
  for (auto _ : state) free(make(size));
}
BENCHMARK(sized);
"""
LIBRARY = """#include <cstdlib>
void* make(int size) {
#ifndef NDEBUG
  size += 1000;
#endif
  void* volatile block = std::malloc(size + EXTRA + %d);
  return block;
}
"""


class ProjectCase(Case):
    def setUp(self):
        super().setUp()
        self.project = self.folder / "their project"
        self.cache = self.folder / "cache"
        self.environment = os.environ | {"PERCYCLE_CACHE": str(self.cache), "GIT_CONFIG_GLOBAL": os.devnull}
        self.write({"CMakeLists.txt": CMAKE, "bench/CMakeLists.txt": BENCH_CMAKE, "bench/bench.cpp": BENCH, "size.txt": "20",
                    "bench/tool.cpp": "int main() { return 9; }", "library/sizes.cpp": LIBRARY % 0})
        self.git("init", "--initial-branch=main")
        self.commit("Begin")

    def write(self, files, folder=None):
        for name, text in files.items():
            file = (folder or self.project) / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)

    def git(self, *arguments, folder=None):
        return run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "protocol.file.allow=always",
                   *arguments, cwd=folder or self.project, env=self.environment).stdout.strip()

    def commit(self, subject, files={}, folder=None):
        self.write(files, folder)
        self.git("add", "--all", folder=folder)
        self.git("commit", "--allow-empty", "-m", subject, folder=folder)
        return self.git("rev-parse", "HEAD", folder=folder)

    def percycle(self, *arguments, **options):
        return harness(*arguments, **{"cwd": self.project, "env": self.environment} | options)

    def bytes(self, *arguments, **options):
        table = parse_csv(self.percycle(*arguments, "--counts-only", "--format=csv", **options).stdout)
        return {(row["scenario"], row["config"]): row["bytes_per_cycle"] for row in table}

    def snapshot(self, folder, pattern="*"):
        return {file: file.stat().st_mtime_ns for file in folder.rglob(pattern)}
