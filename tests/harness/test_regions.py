"""Programs that have regions and no benchmarks."""

import json
import os
import shutil

from support import ALLOCATORS, FIXTURES, ROOT, Case, by_name, harness, rows, run

OLD = f"--exec={FIXTURES / 'regions'}"
NEW = f"--exec={FIXTURES / 'regions_new'}"
TOTALS = ["cycles", "allocations", "bytes", "peak_live_bytes", "net_live_bytes", "cold_bytes"]


class Regions(Case):
    def test_the_program_runs_by_itself(self):
        run(FIXTURES / "regions")

    def test_totals_are_exact_on_each_allocator(self):
        expected = {"frame": [100, 201, 21400, 5164, 5000, 5164], "frame/physics": [100, 100, 6400, 64, 0, 64],
                    "recursive": [10, 10, 100, 50, 0, 50], "request": [4000, 4000, 128000, 32, 0, 32]}
        table = rows(OLD, "--allocator=all", "--counts-only")
        self.assertEqual({row["allocator"] for row in table}, set(ALLOCATORS))
        for row in table:
            if row["scenario"] == "bystander":
                self.assertEqual(row["bytes"], "0")
            else:
                self.assertEqual([int(row[name]) for name in TOTALS], expected[row["scenario"]], row)

    def test_only_a_long_entry_is_timed(self):
        table = by_name(rows(OLD, after=["timed"]))
        self.assertGreater(float(table["slow"]["ns_per_cycle"]), 199_000)
        self.assertEqual((table["slow"]["cpu_ns_per_cycle"], table["brief"]["ns_per_cycle"]), ("", ""))
        self.assertIn("too short to time", table["brief"]["warnings"])

    def test_timed_code_does_not_run_from_pages_that_every_launch_shares(self):
        rows(OLD, after=["pages"], cwd=self.folder)
        self.assertTrue((self.folder / "its own").exists())

    def test_each_fault_is_named(self):
        for what, words in [("over", "over budget: 11 B"), ("crash", "SIGABRT"), ("quit", "still open"), ("within", "still open"),
                            ("fail", "status 3: the level file is missing"), ("endless", "did not end within 1 s")]:
            self.assertIn(words, rows(OLD, "--timeout=1", after=[what], status=1)[0]["message"])
        self.refused(OLD, "--", "usage", saying="the level file is missing")
        self.refused(OLD, "--", "nothing", saying="entered no region")
        self.refused(OLD, "--", "labels", saying="limit of 10000 labels")
        self.refused(OLD, "--instructions", saying="cannot apply to the regions")

    def test_regions_before_main_and_at_exit(self):
        self.assertEqual(rows(OLD, "--counts-only", after=["early"])[0]["bytes"], "9")
        frame = rows(OLD, "--counts-only", after=["inside"])[0]
        self.assertEqual((frame["cycles"], frame["bytes"]), ("9", "900"))
        self.assertIn("still open", frame["warnings"])

    def test_builds_that_cannot_be_counted_are_refused(self):
        for flag, words in [("-static", "linked statically"), ("-fsanitize=address", "built with a sanitizer")]:
            (self.folder / "p.cpp").write_text('#include <percycle/region.hpp>\nint main() { percycle::region r("r"); }')
            run("c++", flag, f"-I{ROOT / 'harness/include'}", self.folder / "p.cpp", "-o", self.folder / "p")
            self.refused(f"--exec={self.folder / 'p'}", saying=words)

    def test_what_a_coroutine_would_do_is_told(self):
        table = by_name(rows(OLD, "--counts-only", after=["interleaved"], status=1))
        self.assertIn("overlap", table["first"]["warnings"])
        self.assertIn("another thread", table["moved"]["message"])

    def test_profiles_name_the_functions(self):
        harness("profile", OLD, f"--out={self.folder}")
        physics = (self.folder / "profile.frame_physics.custom.glibc.folded").read_text()
        self.assertRegex(physics, r"^[^\n]*borrow[^\n]*keep[^\n]*\n$")
        self.assertNotIn("libc_start", physics)
        profile = next(row["profile"] for row in json.loads((self.folder / "results.json").read_text())["rows"]
                       if row["scenario"] == "frame")
        self.assertEqual(sum(stack["bytes"] for stack in profile["stacks"]), 21400)
        self.assertIn("spin", harness("profile", "--time", OLD, "--scenario=slow", f"--out={self.folder}", "--", "timed").stdout)

    def test_the_gate_sees_one_byte_whatever_the_number_of_entries(self):
        for arguments, label in [([], "frame/physics"), (["calibrating"], "body")]:
            stored = f"--baseline={self.folder / label.replace('/', '_')}.json"
            harness("gate", stored, OLD, "--accept", "--", *arguments)
            harness("gate", stored, OLD, "--", *arguments)
            for baseline in [stored, f"--baseline={FIXTURES / 'regions'}"]:
                verdict = harness("gate", baseline, NEW, "--", *arguments, status=1).stdout
                self.assertRegex(verdict, rf"{label} +FAILED +B/cycle")
                self.assertIn("borrow", verdict)

    def test_the_gate_sets_the_first_entry_apart(self):
        stored = f"--baseline={self.folder / 'stored.json'}"
        harness("gate", stored, OLD, "--accept", "--", "entered", env={**os.environ, "ENTRIES": "20"})
        for program, entries, status in [(OLD, "1", 0), (OLD, "10", 0), (OLD, "40", 0), (NEW, "10", 1), (NEW, "40", 1)]:
            harness("gate", stored, program, "--", "entered", env={**os.environ, "ENTRIES": entries}, status=status)

    def test_the_gate_times_regions_if_asked(self):
        sides = [f"--baseline={FIXTURES / 'regions'}", NEW]
        self.assertIn("Not compared: ns/cycle", harness("gate", *sides, "--", "timed").stdout)
        verdict = harness("gate", *sides, "--max-time=30", "--", "timed", status=1).stdout
        self.assertRegex(verdict, "slow +FAILED +time")
        self.assertRegex(verdict, "grows +FAILED +time")
        verdict = harness("gate", *sides, "--", "timed", env={**os.environ, "THRESHOLD": "1"}, status=1).stdout
        self.assertRegex(verdict, "slow +FAILED +time.*threshold is 10%")

    def test_a_project_needs_only_the_include(self):
        project = self.folder / "project"
        project.mkdir()
        for name in ("regions.cpp", "pages.hpp"):
            shutil.copy(ROOT / "tests/harness/fixtures" / name, project)
        (project / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\nproject(p CXX)\nset(CMAKE_CXX_STANDARD 17)\n"
            "add_executable(game regions.cpp)\ntarget_link_options(game PRIVATE -no-pie)\n")
        table = by_name(rows(f"--project={project}", "--counts-only", env={**os.environ, "PERCYCLE_CACHE": str(self.folder / "cache")}))
        self.assertEqual(table["frame"]["bytes"], "21400")
