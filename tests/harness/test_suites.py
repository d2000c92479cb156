"""Existing suites, through each way in."""

import json
import os
import re
import unittest
from pathlib import Path

from support import FIXTURES, ROOT, Case, by_name, harness, plugin, rows, run

PROGRAM = FIXTURES / "suite_program"
# Prefixes of other builds of Google Benchmark, which .ci/run provides.
STATIC = os.environ.get("PERCYCLE_STATIC_BENCHMARK")
OTHER_VERSION = os.environ.get("PERCYCLE_OTHER_BENCHMARK")

BYTES_PER_CYCLE = {
    "BM_sized/n:8/threads:1": 8, "BM_sized/n:8/threads:2": 8, "BM_sized/n:64/threads:1": 64, "BM_sized/n:64/threads:2": 64,
    "BM_sized/1/min_time:0.020/repeats:11": 1, "BM_sized/2/real_time": 2, "BM_typed<double>": 8, "BM_typed<double> #2": 8,
    "BM_fixed/iterations:7": 5, "BM_batch": 2, "BM_manual/manual_time": 0, "BM_square/10/manual_time": 0,
    "BM_square/20/manual_time": 0, "BM_square/30/manual_time": 0, "BM_prepared": 9, "at_run_time": 11,
}


class WaysIn(Case):
    def check(self, way_in):
        table = rows(way_in, "--cycles=1000", "--min-time=0.01", f"--out={self.folder}")
        self.assertEqual({row["scenario"]: float(row["bytes_per_cycle"]) for row in table}, BYTES_PER_CYCLE)
        table = by_name(table)
        self.assertEqual([table[name]["cycles"] for name in ("BM_fixed/iterations:7", "BM_batch")], ["7", "1200"])
        self.assertAlmostEqual(float(table["BM_manual/manual_time"]["ns_per_cycle"]), 2000, places=2)
        self.assertEqual([table["BM_sized/n:64/threads:2"][key] for key in ("label", "counter:size")], ["a label", "128"])
        results = json.loads((self.folder / "results.json").read_text(), parse_constant=self.fail)
        self.assertEqual(len(next(row for row in results["rows"] if "repeats" in row["scenario"])["samples"]), 11)
        [fit] = results["fits"]
        self.assertEqual((fit["form"], round(fit["coefficient_ns"], 3)), ("N^2", 3))

    def compile(self, prefix, *options):
        run("g++", "-O1", f"-I{prefix}/include", ROOT / "tests/harness/fixtures/suite.cpp", "-o", self.folder / "theirs",
            f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lbenchmark", *options)
        return self.folder / "theirs"

    def test_a_plugin(self):
        self.check(plugin("suite"))

    def test_a_program(self):
        self.check(f"--exec={PROGRAM}")

    def test_a_program_with_linked_hooks(self):
        self.check(f"--exec={FIXTURES}/suite_hooked")

    def test_names_are_google_benchmarks_own_and_hooks_change_nothing_alone(self):
        theirs = run(PROGRAM, "--benchmark_list_tests").stdout
        self.assertEqual(harness("list", f"--exec={PROGRAM}").stdout.replace(" #2", ""), theirs)
        self.assertEqual(run(FIXTURES / "suite_hooked", "--benchmark_list_tests").stdout, theirs)

    def test_the_programs_arguments_reach_it_as_typed(self):
        out = self.folder / "theirs.json"
        result = harness(f"--exec={PROGRAM}", "--format=json", "--", "123", "--benchmark_filter=^at_run|$(x)", f"--benchmark_out={out}")
        [row] = json.loads(result.stdout)["rows"]
        self.assertEqual(row["counts"]["bytes"], 123 * row["counts"]["cycles"])
        self.assertFalse(out.exists())

    def test_every_command_takes_a_program(self):
        self.assertIn("suite.cpp", harness("profile", f"--exec={PROGRAM}", "--scenario=BM_prepared", f"--out={self.folder}",
                                           "--format=html").stdout)
        harness("gate", f"--baseline={PROGRAM}", f"--exec={FIXTURES}/suite_hooked", "--scenario=BM_manual")

    def test_a_linked_program_finds_the_libraries_beside_its_real_file(self):
        library = Path(re.search(r"libbenchmark\S* => (\S+)", run("ldd", PROGRAM).stdout)[1])
        (self.folder / "real").mkdir()
        run("g++", "-shared", "-xc++", os.devnull, "-o", self.folder / "real/libmy.so")
        run("g++", "-xc++", "-", "-o", self.folder / "real/program", f"-L{self.folder}/real", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-lmy",
            f"-I{library.parent}/../include", "-xnone", library, f"-Wl,-rpath,{library.parent}",
            input="#include <benchmark/benchmark.h>\nvoid f(benchmark::State&) {}\nBENCHMARK(f);\nBENCHMARK_MAIN();")
        (self.folder / "link").symlink_to("real/program")
        self.assertEqual(harness("list", f"--exec={self.folder}/link").stdout, "f\n")

    def test_a_preload_that_is_set_stays(self):
        [row] = rows(f"--exec={PROGRAM}", "--scenario=BM_prepared", "--quick", env=os.environ | {"LD_PRELOAD": "libjemalloc.so.2"})
        self.assertEqual((row["allocator"], row["bytes_per_cycle"]), ("jemalloc", "9"))

    def test_a_program_without_the_library_is_refused(self):
        self.refused("--exec=/bin/true", saying="neither benchmarks nor regions")

    @unittest.skipUnless(STATIC, "needs PERCYCLE_STATIC_BENCHMARK")
    def test_a_static_library_without_hooks_is_refused_with_the_remedy(self):
        self.refused(f"--exec={self.compile(STATIC, '-s')}", saying="percycle::hooks")

    @unittest.skipUnless(OTHER_VERSION, "needs PERCYCLE_OTHER_BENCHMARK")
    def test_a_version_mismatch_is_named(self):
        version = (Path(OTHER_VERSION) / "lib/libbenchmark.so").resolve().name.removeprefix("libbenchmark.so.")
        self.refused(f"--exec={self.compile(OTHER_VERSION)}", saying=f"built against Google Benchmark {version}")
        self.refused(f"--plugin={self.compile(OTHER_VERSION, '-shared', '-fPIC')}", saying="version mismatch")
