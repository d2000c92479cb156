"""How real suites are run: their processes, their files and their threads. engine_test.cpp covers the figures."""

import json
import os

from support import FIXTURES, Case, by_name, harness, rows

PROGRAM = FIXTURES / "habits"
CPUS = str(len(os.sched_getaffinity(0)))


class Habits(Case):
    def measure(self, group, *words, options=("--min-time=0.01",), **how):
        return rows(f"--exec={PROGRAM}", f"--scenario={group}", "--cycles=1000", "--jobs=4", *options, f"--out={self.folder}",
                    cwd=self.folder, after=words, **how)

    def stored(self):
        return {row["scenario"].partition("/iterations")[0]: row for row in json.loads((self.folder / "results.json").read_text())["rows"]}

    def tally(self, name):
        return (self.folder / name).stat().st_size

    def test_a_lazy_load_is_paid_a_few_times_for_all_rows(self):
        for group in ("lazy/[0-9]*", "lazy_fixed"):
            self.assertEqual([row["bytes_per_cycle"] for row in self.measure(group)], ["24"] * 12)
            self.assertLessEqual(self.tally("loads"), 6)
            (self.folder / "loads").unlink()

    def test_only_the_rows_that_need_a_load_inherit_it(self):
        table = by_name(self.measure("lazy"))
        self.assertEqual(table["lazy/bystander"]["label"], "as main left it")
        self.assertGreaterEqual(float(table["lazy/timed/iterations:1"]["ns_per_cycle"]), 3e8)

    def test_timed_code_does_not_run_from_pages_that_every_launch_shares(self):
        self.assertEqual(self.measure("pages")[0]["label"], "its own")
        self.assertEqual(self.measure("pages", options=["--counts-only"])[0]["label"], "the file's")

    def test_a_file_is_not_read_while_it_is_written(self):
        (self.folder / "data").write_text("x")
        self.assertEqual([row["status"] for row in self.measure("file", options=["--min-time=0.05"])], ["ok"] * 4)

    def test_a_timer_that_main_set_still_fires(self):
        self.measure("timer", "timer", options=["--timeout=5"])

    def test_a_slow_start_is_paid_a_few_times_and_rows_stay_isolated(self):
        with open(__file__) as inherited:
            table = self.measure("isolated", "slow", pass_fds=[inherited.fileno()])
        self.assertEqual([row["label"] for row in table], ["alone"] * 12)
        self.assertLessEqual(self.tally("starts"), 5)

    def test_rows_share_a_process_only_if_it_starts_slowly_and_cannot_be_forked_and_then_say_so(self):
        table = self.measure("isolated", "slow", "pool")
        self.assertLessEqual(self.tally("starts"), 5)
        shared = [row for row in table if row["label"] != "alone"]
        self.assertTrue(shared and all("in one process" in row["warnings"] for row in shared))

    def test_fixed_iterations_are_measured_on_their_first_call(self):
        self.measure("once")
        stored = self.stored()
        self.assertEqual(stored["once/memo"]["counts"]["allocations"], 1000)
        self.assertAlmostEqual(stored["once/timed"]["time"]["ns"], 1000)
        self.assertGreaterEqual(sum(map(len, stored["once/repeated"]["samples"])), 2000)
        self.assertLess(self.tally("starts"), 40)

    def test_a_lock_file_never_collides(self):
        self.assertEqual([row["status"] for row in self.measure("locks", options=("--quick", "--allocator=glibc,jemalloc"))], ["ok"] * 12)
        self.assertFalse((self.folder / "lock").exists())

    def test_a_lock_that_main_holds_never_collides(self):
        for words in (["lock"], ["lock", "slow"]):
            self.assertEqual([row["status"] for row in self.measure("isolated/[12]", *words)], ["ok"] * 2)
            self.assertFalse((self.folder / "lock").exists())

    def test_two_builds_never_collide(self):
        for scenario, words in [("locks/until_exit/1", []), ("isolated/1", ["lock"])]:
            table = rows("gate", f"--baseline={PROGRAM}", f"--exec={PROGRAM}", f"--scenario={scenario}", "--quick", "--cycles=10",
                         "--threshold=1000", cwd=self.folder, after=words)
            self.assertIn(("ns/cycle", "unchanged"), [(row["measure"], row["outcome"]) for row in table])

    def test_a_misplaced_pause_fails_its_row(self):
        table = self.measure("pause", status=1)
        self.assertEqual([(row["ns_per_cycle"], "misplaced pause" in row["message"]) for row in table], [("", True)] * 4)

    def test_a_figure_that_is_the_cost_of_pausing_says_so(self):
        [row] = self.measure("pausing")
        self.assertIn("the cost of pausing", row["warnings"])

    def test_concurrency_is_observed_and_nothing_is_confined(self):
        table = by_name(self.measure("company", "pool"))
        self.assertEqual({row["label"] for row in table.values()}, {CPUS})
        self.assertEqual({name: row.get("threaded", False) for name, row in self.stored().items()},
                         {"company/child": True, "company/pool": True, "company/none": False})
        self.assertEqual(table["company/pool"]["bytes_per_cycle"], "100")
        self.assertIn("child process", table["company/child"]["warnings"])

    def test_bytes_that_may_have_escaped_are_reported(self):
        backlog, deep = self.measure("escapes", options=["--counts-only"])
        self.assertIn("1,000 B per cycle after the loop", backlog["warnings"])
        self.assertIn("RTLD_DEEPBIND", deep["warnings"])
        self.assertEqual((backlog["ns_per_cycle"], backlog["cpu_ns_per_cycle"]), ("", ""))

    def test_a_crash_is_never_retried(self):
        [row] = self.measure("crashes_once", options=["--allocator=mimalloc"], status=1)
        self.assertIn("SIGABRT", row["message"])

    def test_every_batch_is_measured(self):
        self.assertEqual({row["scenario"]: row["bytes_per_cycle"] for row in self.measure("later*")}, {"later": "7", "later #2": "9"})

    def test_quick_says_so_and_exclude_leaves_out(self):
        output = harness(f"--exec={PROGRAM}", "--scenario=isolated", "--exclude=*/1*", "--exclude=isolated/[3-9]", "--quick",
                         cwd=self.folder).stdout
        self.assertIn("--quick skipped the long run", output)
        self.assertRegex(output, r"isolated/2 [\s\S]*\n1 scenario ")
