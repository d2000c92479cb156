"""Percentiles of loops over percycle::each_cycle. A cycle can only come out longer than it was made."""

from support import FIXTURES, Case, by_name, harness, rows, run

TAILS = f"--exec={FIXTURES / 'tails'}"


class Tails(Case):
    def test_percentiles_find_each_step_and_leave_the_bytes_alone(self):
        row = rows(TAILS, "--scenario=steps/0", "--min-time=0.2", f"--out={self.folder}")[0]
        p50, p99, p999, longest = (float(row[f"ns_{name}"]) for name in ["p50", "p99", "p999", "max"])
        self.assertTrue(2_000 <= p50 < 40_000 * 0.99 <= p99 and 800_000 * 0.99 <= p999 <= longest, row)
        self.assertEqual(float(row["bytes_per_cycle"]), 24)
        self.assertIn("by percentile", (self.folder / "report.html").read_text())
        again = by_name(rows("report", self.folder / "results.json"))["steps/0"]
        self.assertEqual(again["ns_p99"], row["ns_p99"])

    def test_pauses_are_left_out_and_so_is_a_percentile_with_too_few_cycles(self):
        table = by_name(rows(TAILS, "--scenario=paused*", "--scenario=threads*", "--quick"))
        one, two = table["paused/iterations:500"], table["threads/iterations:500/threads:2"]
        self.assertTrue(5_000 <= float(one["ns_p50"]) < 100_000, one)
        self.assertEqual((one["ns_p99"], one["ns_p999"], two["ns_p999"]), ("", "", ""))
        self.assertNotEqual(two["ns_p99"], "")

    def test_a_budget_fails_a_run_and_the_gate(self):
        table = by_name(rows(TAILS, "--scenario=steps/10", "--scenario=no_each_cycle", "--quick", status=1))
        self.assertIn("its p99 is", table["steps/10"]["message"])
        self.assertIn("each_cycle", table["no_each_cycle"]["message"])
        stored = [f"--baseline={self.folder / 'baseline.json'}", TAILS, "--scenario=steps/10"]
        harness("gate", *stored, "--accept", "--counts-only")
        self.assertIn("its p99 is", harness("gate", *stored, status=1).stdout)

    def test_stock_runs_it(self):
        self.assertIn("steps/0", run(FIXTURES / "tails", "--benchmark_filter=steps/0", "--benchmark_min_time=0.01").stdout)
