import json
import os
import pty
import re
import subprocess
import unittest
import xml.etree.ElementTree as xml

from support import BUILD, FIXTURES, HARNESS, Case, by_name, harness, parse_csv, plugin, rows, run

STRANGE = '=1+1,"q"|<b>한글</b>*_x_*'
FILES = {"results.json": "json", "results.csv": "csv", "report.md": "md", "report.html": "html"}


class Formats(Case):
    def measure_strange(self):
        return harness(plugin("faults"), f"--scenario={STRANGE}", "--scenario=skipped", "--quick", f"--out={self.folder}").stdout

    def test_users_text_stays_text(self):
        table = self.measure_strange()
        self.assertIn(STRANGE, table)
        self.assertRegex(table, r"@hits,<i> [\s\S]* 42 ")
        self.assertNotIn("\x1b", table)
        row = parse_csv((self.folder / "results.csv").read_text())[-1]
        self.assertEqual((row["scenario"], row["counter:@hits,<i>"]), ("'" + STRANGE, "42"))
        self.assertEqual(json.loads((self.folder / "results.json").read_text())["rows"][-1]["scenario"], STRANGE)
        self.assertIn(r'| =1+1,"q"\|&lt;b&gt;한글&lt;/b&gt;\*\_x\_\* |', (self.folder / "report.md").read_text())
        for name in ["report.md", "report.html"]:
            text = (self.folder / name).read_text()
            self.assertIn("&lt;script&gt;alert(1)", text)
            self.assertNotRegex(text, "<(script|b|i)>")

    def test_every_report_can_be_made_again(self):
        table = self.measure_strange()
        self.assertEqual(harness("report", self.folder / "results.json").stdout, table)
        harness("report", self.folder / "results.json", f"--out={self.folder}/again")
        for name in FILES:
            self.assertEqual((self.folder / "again" / name).read_bytes(), (self.folder / name).read_bytes(), name)
        self.assertEqual({path.name for path in self.folder.iterdir()}, {*FILES, "again"})

    def test_times_ratios_and_operations(self):
        table = by_name(rows(plugin("old"), "--scenario=same", "--cycles=1000"))
        batched = table["same/batched/manual_time"]
        self.assertAlmostEqual(float(table["same/manual_time"]["ns_per_cycle"]), 100, places=3)
        self.assertAlmostEqual(float(batched["ratio_to_baseline"]), 0.25, places=5)
        self.assertEqual(batched["cycles"], "1000")

    def test_a_periodic_cost_is_averaged_in(self):
        [row] = rows(plugin("old"), "--scenario=stalls", "--min-time=0.02")
        self.assertAlmostEqual(float(row["ns_per_cycle"]), 2, delta=0.4)

    def test_colour_needs_a_terminal_and_honours_no_color(self):
        self.measure_strange()
        for no_color, expected in [("", True), ("1", False)]:
            ours, theirs = pty.openpty()
            subprocess.run([HARNESS, "report", self.folder / "results.json"], stdout=theirs, env={"NO_COLOR": no_color}, check=True)
            self.assertEqual(b"\x1b[" in os.read(ours, 4096), expected)
            os.close(ours)
            os.close(theirs)

    def test_google_benchmarks_own_file(self):
        file = self.folder / "theirs.json"
        run(FIXTURES / "suite_program", "--benchmark_filter=BM_square|BM_fixed|repeats", f"--benchmark_out={file}",
            "--benchmark_min_time=0.0001")
        table = by_name(rows("report", file))
        self.assertEqual(len(table), 5)
        self.assertAlmostEqual(float(table["BM_square/20/manual_time"]["ns_per_cycle"]), 1200, places=3)
        self.assertEqual(table["BM_sized/1/min_time:0.020/repeats:11"]["counter:undefined"], "nan")
        self.assertEqual({row["bytes"] for row in table.values()}, {""})
        self.assertIn("BM_square/manual_time: complexity", harness("report", file).stdout)

    def test_the_gate_reads_google_benchmarks_files(self):
        def write(name, **fields):
            (self.folder / name).write_text(json.dumps({"benchmarks": [{"name": "a", "time_unit": "ns", **fields}]}))
            return self.folder / name

        baseline = f"--baseline={write('old', real_time=900)}"
        self.assertIn("+22.2%", harness("gate", baseline, write("new", real_time=1.1, time_unit="us"), status=1).stdout)
        harness("gate", baseline, self.folder / "new", "--threshold=25")
        harness("gate", baseline, write("error", real_time=0, error_occurred=True), status=1)
        harness("gate", baseline, write("skip", real_time=0, skipped=True), status=1)

        memory = {"real_time": 900, "iterations": 1000, "allocs_per_iter": 1, "max_bytes_used": 64, "total_allocated_bytes": 1024}
        baseline = f"--baseline={write('old', **memory)}"
        harness("gate", baseline, write("new", **memory | {"iterations": 8, "total_allocated_bytes": 512}))
        for change in ({"allocs_per_iter": 2}, {"total_allocated_bytes": 1040}, {"max_bytes_used": 9000}):
            harness("gate", baseline, write("new", **memory | change), status=1)

    def test_any_verdict_fits_a_comment_and_is_well_formed(self):
        for name, ns in [("old", 1), ("new", 2)]:
            entries = [{"name": f"{'한' * 100}\uffff{index}", "time_unit": "ns", "real_time": ns} for index in range(3000)]
            (self.folder / name).write_text(json.dumps({"context": {"host_name": name}, "benchmarks": entries}))
        harness("gate", f"--baseline={self.folder}/old", self.folder / "new", f"--out={self.folder}", status=1)
        markdown = (self.folder / "verdict.md").read_text()
        self.assertLess(len(markdown), 65536)
        self.assertRegex(markdown, r"FAILED: 3000 failed; time \+100.0%[\s\S]*different machines")
        self.assertEqual(len(xml.parse(self.folder / "junit.xml").findall(".//failure")), 3000)
        times = [row for row in parse_csv((self.folder / "verdict.csv").read_text()) if row["measure"] == "ns/cycle"]
        self.assertEqual({(row["before"], row["after"], row["change_percent"]) for row in times}, {("1", "2", "100")})


@unittest.skipUnless((BUILD / "plugins/lto").exists(), "needs the built-in scenarios")
class Matrix(Case):
    def measure(self):
        return harness("--scenario=cycle/pooled", "--scenario=cycle/std_promise", "--config=debug,release,lto",
                       "--allocator=glibc,mimalloc", "--quick", f"--out={self.folder}").stdout

    def test_the_table_pivots_and_each_plugin_knows_its_flags(self):
        self.assertRegex(self.measure(), r"^scenario +allocator +debug +release +lto\n")
        results = json.loads((self.folder / "results.json").read_text())
        self.assertEqual(len(results["rows"]), 12)
        for row in results["rows"]:
            flags = results["toolchains"][row["toolchain"]]["flags"]
            self.assertEqual(re.findall(r"-O\d", flags), [{"debug": "-O0", "release": "-O2", "lto": "-O3"}[row["config"]]])
            self.assertEqual(row["counts"]["bytes"] == 0, row["scenario"] == "cycle/pooled")
