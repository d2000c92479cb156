import json
import re
import xml.etree.ElementTree as xml

from support import ALLOCATORS, FIXTURES, ROOT, Case, harness, plugin, rows, run

COUNTS = plugin("counts")


class Profile(Case):
    def profile(self, *arguments):
        return harness("profile", COUNTS, "--cycles=100", f"--out={self.folder}", *arguments).stdout

    def test_totals_equal_the_counters_under_every_backend(self):
        self.profile("--scenario=routes", "--scenario=threads/pausing", "--allocator=" + ",".join(ALLOCATORS))
        profiled = json.loads((self.folder / "results.json").read_text())["rows"]
        self.assertEqual(len(profiled), 8)
        for row in profiled:
            expected = [1400, 215200] if row["scenario"] == "routes" else [100, 6400]
            self.assertEqual([sum(stack[key] for stack in row["profile"]["stacks"]) for key in ("allocations", "bytes")], expected)

    def test_it_names_the_line_and_leaves_files_for_other_tools(self):
        source = (ROOT / "tests/harness/fixtures/counts.cpp").read_text().splitlines()
        line = next(number for number, text in enumerate(source, 1) if "realloc(block, 1000)" in text)
        for _ in range(2):  # the second run replaces the first one's files
            self.assertRegex(self.profile("--scenario=realloc"), rf"─\n +1,000 +1 +resized.*counts\.cpp:{line}\n")
        [recording] = self.folder.glob("*.heaptrack")
        self.assertIn("calls to allocation functions: 300 ", run("heaptrack_print", recording).stdout)
        folded = recording.with_suffix(".folded").read_text().splitlines()
        self.assertEqual(sum(int(line.rpartition(" ")[2]) for line in folded), 111000)
        self.assertIn("resized", "".join(xml.parse(recording.with_suffix(".svg")).getroot().itertext()))

    def test_a_time_profile_shares_the_time_among_functions_and_sleeps(self):
        output = harness("profile", "--time", plugin("old"), "--scenario=parts", "--scenario=napping", f"--out={self.folder}").stdout
        self.assertRegex(output, r"escape\.hpp:\d+")
        for name, function, least, most in [("parts", "unchanged_part", 0.5, 0.8), ("napping", "usleep|napping(?!.*unchanged_part)", 0.9, 1)]:
            [folded] = self.folder.glob(f"profile.{name}.*.time.folded")
            stacks = [line.rpartition(" ") for line in folded.read_text().splitlines()]
            share = sum(int(weight) for stack, _, weight in stacks if re.search(function, stack)) / sum(int(s[2]) for s in stacks)
            self.assertTrue(least <= share <= most, (name, share))

    def test_a_coroutine_has_its_own_name(self):
        harness("profile", "--time", "--scenario=value_await/pooled", f"--out={self.folder}")
        [folded] = self.folder.glob("*.time.folded")
        self.assertNotIn("_Z", folded.read_text())

    def test_a_scenario_that_allocates_nothing_says_so(self):
        self.assertIn("allocates nothing", self.profile("--scenario=zero/paused"))

    def test_a_timed_run_in_the_folder_is_kept_and_agrees(self):
        harness(COUNTS, "--scenario=spawns", "--scenario=rare", "--cycles=100", "--quick", f"--out={self.folder}")
        self.profile("--scenario=spawns")
        rare, spawns = json.loads((self.folder / "results.json").read_text())["rows"]
        self.assertIn("time", rare)
        self.assertEqual(sum(stack["bytes"] for stack in spawns["profile"]["stacks"]), spawns["counts"]["bytes"])

    def test_a_gates_rows_in_the_folder_are_kept(self):
        harness("gate", COUNTS, "--scenario=throw", "--scenario=rare", "--cycles=100", f"--baseline={self.folder}/b.json", "--accept",
                f"--out={self.folder}")
        self.profile("--scenario=throw", "--scenario=realloc")
        stored = json.loads((self.folder / "results.json").read_text())["rows"]
        self.assertEqual({row["scenario"]: "profile" in row for row in stored}, {"rare": False, "throw": True, "realloc": True})

    def test_a_folder_keeps_both_kinds_of_profile_until_the_code_changes(self):
        def profile(size, *options):
            harness("profile", f"--exec={FIXTURES}/suite_program", "--scenario=at_run_time", f"--out={self.folder}", *options, "--", size)
            [row] = json.loads((self.folder / "results.json").read_text())["rows"]
            return row["counts"]["bytes"] / row["counts"]["cycles"], {"time", "profile", "time_profile"} & set(row)

        profile(5)
        profile(5, "--time")
        self.assertEqual(profile(5), (5, {"time", "profile", "time_profile"}))
        self.assertEqual(profile(6), (6, {"profile"}))

    def test_alike_cycles_are_recorded_in_part_at_the_same_rate(self):
        harness("profile", COUNTS, "--scenario=realloc", f"--out={self.folder}")
        [row] = json.loads((self.folder / "results.json").read_text())["rows"]
        self.assertLess(row["profile"]["cycles"], row["counts"]["cycles"])
        self.assertEqual(sum(stack["bytes"] for stack in row["profile"]["stacks"]), 1110 * row["profile"]["cycles"])

    def test_a_profile_joins_the_timed_report(self):
        self.profile("--scenario=throw")
        harness(COUNTS, "--scenario=throw", "--quick", f"--out={self.folder}/timed")
        files = [self.folder / "results.json", self.folder / "timed/results.json"]
        self.assertIn('class="flame"', harness("report", *files, "--format=html").stdout)
        [row] = rows("report", *files)
        self.assertGreater(float(row["ns_per_cycle"]), 0)
