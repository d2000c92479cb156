"""What users compile themselves, with other C++ libraries than ours."""

import os
import re
import unittest
from pathlib import Path

from support import ROOT, Case, run

LIBCXX = ["clang++-19", "-stdlib=libc++"]
needs_libcxx = unittest.skipUnless(Path("/usr/lib/llvm-19/include/c++/v1").exists() or os.environ.get("CI"), "needs libc++-19-dev")
HEADERS = [[], *([[f"-isystem{prefix}/include"]] if (prefix := os.environ.get("PERCYCLE_OTHER_BENCHMARK")) else [])]

CALLS = """#include <benchmark/benchmark.h>
void f(benchmark::State&) {}
BENCHMARK(f);
void g() {
  benchmark::RunSpecifiedBenchmarks(std::string());
  benchmark::RunSpecifiedBenchmarks(nullptr, std::string());
  benchmark::RunSpecifiedBenchmarks(nullptr, nullptr, std::string());
}
"""


class Toolchains(Case):
    def symbols(self, *command, **options):
        run(*command, "-std=c++17", "-c", "-o", self.folder / "object", **options)
        return run("nm", self.folder / "object").stdout

    def check_hooks(self, *compiler):
        for headers in HEADERS:
            called = re.findall(r"U (\w*(?:RunSpecified|RegisterBenchmarkInternal)\w*)", self.symbols(*compiler, *headers, "-xc++", "-", input=CALLS))
            hooked = re.findall(r"T __wrap_(\w*)", self.symbols(*compiler, *headers, "-Wall", "-Wextra", "-Werror", "-DPERCYCLE_LINKED_HOOKS",
                                                                ROOT / "harness/probe/google_benchmark.cpp"))
            self.assertEqual((len(called), set(called) - set(hooked)), (4, set()))

    def test_the_hooks_have_the_names_of_the_old_string_abi(self):
        self.check_hooks("g++", "-D_GLIBCXX_USE_CXX11_ABI=0")

    @needs_libcxx
    def test_the_hooks_have_the_names_of_libcxx(self):
        self.check_hooks(*LIBCXX)

    @needs_libcxx
    def test_the_completion_library_has_stop_tokens_where_libcxx_hides_them(self):
        run(*LIBCXX, "-std=c++20", "-Wall", "-Werror", f"-I{ROOT}/completion/include", "-xc++", "-", "-o", self.folder / "stops", input="""
            #include <future>
            #include <percycle/completion.hpp>
            int main() {
              std::stop_source source;
              auto waiting = percycle::delay(std::chrono::hours(1), source.get_token());
              source.request_stop();
              waiting.wait();
              return waiting.status() != percycle::status::canceled;
            }""")
        run(self.folder / "stops", timeout=60)
