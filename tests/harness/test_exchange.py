"""Google Benchmark's format, out and in, and files of awkward sizes."""

import json
import os
import resource
import unittest
from pathlib import Path

from support import FIXTURES, Case, by_name, harness, parse_csv, plugin, rows, run

COMPARE = Path("/usr/share/benchmark/compare.py")


def within(megabytes):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))}


class Exchange(Case):
    def file(self, *entries, name="in.json"):
        (self.folder / name).write_text(json.dumps({"benchmarks": [{"time_unit": "ns"} | entry for entry in entries]}))
        return self.folder / name

    def export(self, version):
        file = self.folder / f"{version}.json"
        file.write_text(harness(f"--exec={FIXTURES}/suite_program", "--scenario=BM_square", "--scenario=at_run_time", "--quick",
                                "--format=gbench", "--", version).stdout)
        return file

    def test_our_bytes_are_its_memory_fields(self):
        entry = json.loads(self.export(11).read_text())["benchmarks"][-1]
        self.assertEqual((entry["name"], entry["allocs_per_iter"], entry["max_bytes_used"], entry["total_allocated_bytes"]),
                         ("at_run_time", 1, 11, 11 * entry["iterations"]))
        verdict = rows("gate", f"--baseline={self.folder}/11.json", self.export(12), "--threshold=900", status=1)
        self.assertEqual([(row["before"], row["after"]) for row in verdict if row["outcome"] == "FAILED"], [("11", "12")])

    @unittest.skipUnless(COMPARE.exists() or os.environ.get("CI"), "needs libbenchmark-tools")
    def test_compare_py_takes_our_results(self):
        table = run("/usr/bin/python3", COMPARE, "--no-color", "benchmarks", self.export(11), self.export(12)).stdout
        self.assertRegex(table, r"BM_square/20/manual_time +[-+]0.0000 +\S+ +1200 +1200")

    def test_every_figure_of_repetitions_is_their_median(self):
        [row] = rows("report", self.file(*({"name": "a", "real_time": n, "cpu_time": 2 * n, "hits": 10 * n} for n in (1, 2, 9))))
        self.assertEqual((row["ns_per_cycle"], row["cpu_ns_per_cycle"], row["counter:hits"]), ("2", "4", "20"))

    def test_aggregates_alone_keep_their_spread_and_their_meaning(self):
        def aggregate(name, kind, ns):
            return {"name": f"{name}_{kind}", "run_name": name, "run_type": "aggregate", "aggregate_name": kind, "repetitions": 4, "real_time": ns}

        table = by_name(rows("report", self.file(aggregate("a", "mean", 100), aggregate("a", "stddev", 2), aggregate("b", "min", 7),
                                                 aggregate("c", "stddev", 1))))
        self.assertEqual([round(float(table["a"][end]), 2) for end in ("ns_low", "ns_high")], [96.82, 103.18])
        self.assertEqual(table["b"]["ns_per_cycle"], "7")
        self.assertIn("'min'", table["b"]["warnings"])
        self.assertEqual(table["c"]["status"], "skipped")

    def test_files_from_before_aggregates_were_marked(self):
        times = [("a", 1), ("a", 3), ("a_mean", 2), ("a_stddev", 1), ("b_mean", 5), ("b_stddev", 1), ("running_mean", 9)]
        table = rows("report", self.file(*({"name": name, "real_time": ns} for name, ns in times)))
        self.assertEqual([(row["scenario"], row["ns_per_cycle"]) for row in table], [("a", "2"), ("b", "5"), ("running_mean", "9")])

    def test_reruns_are_pooled_and_a_copy_is_refused(self):
        files = [self.file({"name": "a", "real_time": ns}, name=f"{ns}.json") for ns in (1, 2, 9)]
        [row] = rows("report", *files)
        self.assertEqual(row["ns_per_cycle"], "2")
        self.refused("report", files[0], files[1], files[1], saying="is repeated")

    def test_raw_bytes_in_a_label_cost_nothing_else(self):
        file = self.file({"name": "a", "real_time": 1, "label": "HERE"})
        file.write_bytes(file.read_bytes().replace(b"HERE", b"\x1b[31m\x01\xff"))
        self.assertEqual(rows("report", file)[0]["label"], "\x1b[31m\x01\ufffd")
        self.assertNotIn("\x1b", harness("report", file).stdout)

    def test_a_counter_of_its_own_in_each_row(self):
        file = self.file(*({"name": f"s{i}", "real_time": 1, f"c{i}": i} for i in range(2000)))
        harness("report", file, f"--out={self.folder}", **within(300))
        self.assertEqual(parse_csv((self.folder / "results.csv").read_text())[1234]["counter:c1234"], "1234")

    def test_running_out_of_memory_is_a_message(self):
        (self.folder / "large.json").write_text('{"benchmarks":[],"x":[' + "0," * (12 << 20) + "0]}")
        self.refused("report", self.folder / "large.json", saying="out of memory", **within(250))

    def test_a_folder_never_mixes_two_runs(self):
        file = self.file({"name": "a", "real_time": 1})
        harness("gate", f"--baseline={file}", file, f"--out={self.folder}")
        harness(plugin("suite"), "--scenario=BM_prepared", "--counts-only", f"--out={self.folder}")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"in.json", "results.json", "results.csv", "report.md", "report.html"})
