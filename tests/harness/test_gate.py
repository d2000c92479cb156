import json
import shutil
import subprocess
import time
import xml.etree.ElementTree as xml

from support import FIXTURES, HARNESS, Case, harness, plugin, rows, run

OLD, NEW = plugin("old"), plugin("new")


def only(*names):
    return [f"--scenario={name}" for name in names]


def outcomes(table, measure):
    return {row["scenario"].removesuffix("/manual_time"): row["outcome"] for row in table if row["measure"] == measure}


class StoredBaseline(Case):
    def accept(self, *arguments, **options):
        self.file = self.folder / "baseline.json"
        self.baseline = f"--baseline={self.file}"
        harness("gate", self.baseline, "--accept", *arguments, **options)

    def test_the_same_counts_pass_and_accepting_them_again_changes_nothing(self):
        self.accept(OLD, *only("bytes", "slower"))
        before = self.file.read_text()
        self.assertIn("Not compared: ns/cycle", harness("gate", self.baseline, OLD, *only("bytes", "slower")).stdout)
        harness("gate", self.baseline, NEW, *only("slower"))
        self.accept(OLD, *only("slower"))
        self.assertEqual(self.file.read_text(), before)

    def test_one_allocation_in_a_thousand_fails_and_is_named_first(self):
        self.accept(OLD, *only("bytes/rare"), "--cycles=1000")
        output = harness("gate", self.baseline, NEW, *only("bytes/rare"), f"--out={self.folder}/out", status=1).stdout
        self.assertIn("1,000 to 1,001 in 1,000 cycles", output)
        self.assertRegex(output, r"0\.077 B in 0\.001 allocations per cycle\n.*\n.*careless_helper.*versions\.cpp:\d+")
        self.assertLess(output.index("0.077 B"), output.index("500 B in"))
        self.assertIn("careless_helper", (self.folder / "out/verdict.md").read_text())
        self.assertIn("careless_helper", xml.parse(self.folder / "out/junit.xml").find(".//failure").text)

    def test_one_byte_fails_and_the_way_back_is_an_improvement(self):
        self.accept(OLD, *only("bytes/one_more"))
        harness("gate", self.baseline, NEW, *only("bytes/one_more"), status=1)
        self.accept(NEW, *only("bytes/one_more"))
        self.assertIn("1 improved", harness("gate", self.baseline, OLD, *only("bytes/one_more")).stdout)

    def test_a_leak_fails_though_it_allocates_no_more(self):
        self.accept(OLD, *only("leaks"), "--cycles=1000")
        self.assertEqual(outcomes(rows("gate", self.baseline, NEW, *only("leaks"), status=1), "kept B/cycle"), {"leaks": "FAILED"})

    def test_leaks_with_threads_and_peaks_and_cold_bytes_fail(self):
        self.accept(OLD, *only("live"), "--cycles=1000")
        failed = {(row["scenario"].split("/")[1], row["measure"]) for row in rows("gate", self.baseline, NEW, *only("live"), status=1)
                  if row["outcome"] == "FAILED"}
        self.assertEqual(failed, {("threads", "kept B/cycle"), ("threads", "peak B"), ("peak", "peak B"), ("cold", "cold B")})

    def test_clock_seeds_timers_and_lasting_errors_raise_no_alarm(self):
        self.accept(OLD, *only("steady"), "--cycles=100000")
        time.sleep(1)
        self.assertIn("skips itself with an error on both sides", harness("gate", self.baseline, NEW, *only("steady")).stdout)

    def test_an_option_that_cannot_be_honoured_is_refused(self):
        self.accept(OLD, *only("slower"))
        for option in ("--instructions", "--stored-times", "--threshold=5"):
            self.refused("gate", self.baseline, NEW, *only("slower"), option, saying=option.partition("=")[0] + " cannot be honoured")

    def test_accept_never_weakens(self):
        self.accept(OLD, *only("longer"), "--cycles=1", "--instructions")
        self.accept(OLD, *only("longer"))
        before = self.file.read_text()
        self.assertGreater(json.loads(before)["rows"][0]["counts"]["cycles"], 1000)
        self.assertIn("instructions", json.loads(before)["rows"][0])
        for options, env in [(["--cycles=1"], None), ([], {"PATH": str(self.folder)})]:
            self.assertIn("would weaken", harness("gate", self.baseline, OLD, *only("longer"), "--accept", *options, env=env, status=2).stderr)
        self.assertEqual(self.file.read_text(), before)

    def test_accepts_at_the_same_time_lose_nothing(self):
        names = ["slower", "faster", "tolerant"]
        self.file = self.folder / "baseline.json"
        command = [HARNESS, "gate", f"--baseline={self.file}", OLD, "--accept"]
        for process in [subprocess.Popen([*command, *only(name)], stdout=subprocess.DEVNULL) for name in names]:
            self.assertEqual(process.wait(), 0)
        self.assertEqual(len(json.loads(self.file.read_text())["rows"]), 3)

    def test_a_shard_of_new_rows_passes(self):
        self.accept(OLD, *only("slower"))
        self.assertIn("PASSED: 1 new", harness("gate", self.baseline, OLD, *only("slower", "faster"), "--shard=2/2").stdout)

    def test_instructions_of_another_path_are_not_stored(self):
        result = harness("gate", f"--baseline={self.folder}/b.json", OLD, *only("dispatching"), "--accept", "--instructions", status=2)
        self.assertIn("takes another path", result.stderr)

    def test_another_allocator_is_never_compared_silently(self):
        for name in ("glibc", "jemalloc"):
            harness(OLD, *only("slower"), f"--allocator={name}", "--counts-only", "--cycles=10", f"--out={self.folder}/{name}")
        self.assertIn("The baseline's 'glibc' is compared with the candidate's 'jemalloc'",
                      harness("gate", f"--baseline={self.folder}/glibc/results.json", self.folder / "jemalloc/results.json").stdout)

    def test_another_suite_cannot_replace_the_baseline(self):
        self.accept(OLD, *only("slower"))
        before = self.file.read_text()
        self.assertIn("another suite", harness("gate", self.baseline, plugin("own_new"), "--accept", status=2).stderr)
        self.assertEqual(self.file.read_text(), before)

    def test_varying_counts_neither_flake_nor_go_unchecked(self):
        self.accept(OLD, *only("race"), "--cycles=100000")
        table = rows("gate", self.baseline, NEW, *only("race"), status=1)
        self.assertEqual(outcomes(table, "B/cycle"), {"race/same": "unchanged", "race/worse": "FAILED"})

    def test_instructions_are_compared_where_the_toolchain_matches(self):
        self.accept(OLD, *only("longer"), "--instructions")
        self.assertEqual(outcomes(rows("gate", self.baseline, NEW, *only("longer"), status=1), "instructions"), {"longer": "FAILED"})
        stored = json.loads(self.file.read_text())
        stored["toolchains"][0]["compiler"] = "another"
        self.file.write_text(json.dumps(stored))
        self.assertIn("the toolchain differs", harness("gate", self.baseline, NEW, *only("longer")).stdout)

    def test_renamed_and_newly_skipped_scenarios_fail(self):
        self.accept(OLD, *only("name", "skipping"))
        table = rows("gate", self.baseline, NEW, *only("name", "skipping"), status=1)
        self.assertEqual(outcomes(table, "scenario"), {"name/old": "FAILED", "name/new": "new", "skipping": "FAILED"})

    def test_a_new_scenario_is_listed_but_alone_compares_nothing(self):
        self.accept(OLD, *only("slower"))
        self.assertIn("1 new", harness("gate", self.baseline, OLD, *only("slower", "faster")).stdout)
        self.assertIn("nothing was compared", harness("gate", self.baseline, OLD, *only("faster"), status=2).stderr)

    def test_a_bad_baseline_never_passes_and_is_not_overwritten(self):
        self.accept(OLD, *only("slower"))
        for text in ["", "{}", "[]", self.file.read_text()[:-20], '{"format": "percycle", "version": 1, "rows": []}']:
            self.file.write_text(text)
            self.refused("gate", self.baseline, OLD, saying="baseline.json")
            self.refused("gate", self.baseline, OLD, "--accept", saying="baseline.json")
            self.assertEqual(self.file.read_text(), text)

    def test_a_failing_scenario_is_not_accepted(self):
        harness("gate", f"--baseline={self.folder}/b.json", "--accept", plugin("faults"), *only("bad/crash"), status=1)
        self.assertFalse((self.folder / "b.json").exists())

    def test_stored_times_decide_only_when_asked(self):
        for name, build in [("old", OLD), ("new", NEW)]:
            harness(build, *only("slower"), f"--out={self.folder}/{name}")
        compare = ["gate", f"--baseline={self.folder}/old/results.json", self.folder / "new/results.json"]
        self.assertIn("+5.0%", harness(*compare).stdout)
        harness(*compare, "--stored-times", status=1)
        self.refused(*compare, *only("slower", "slowr"), saying="unknown scenario")

    def test_a_baseline_that_counted_the_second_call_still_passes(self):
        habits = [f"--exec={FIXTURES}/habits", "--scenario=once/memo"]
        self.accept(*habits, cwd=self.folder)
        stored = json.loads(self.file.read_text())
        self.assertEqual(stored["rows"][0]["counts"]["allocations"], 1000)
        stored["rows"][0]["counts"] = {"cycles": 1000, "allocations": 0, "bytes": 0}
        self.file.write_text(json.dumps(stored))
        harness("gate", self.baseline, *habits, cwd=self.folder)

    def test_shards_cover_the_suite_once(self):
        chosen = only("same", "slower", "faster", "bytes")
        self.accept(OLD, *chosen)
        parts = [self.folder / f"{index}/results.json" for index in (1, 2, 3)]
        for index, part in enumerate(parts, 1):
            harness("gate", self.baseline, OLD, *chosen, f"--shard={index}/3", f"--out={part.parent}")
        self.assertEqual([row["scenario"] for row in rows("report", *reversed(parts))], harness("list", OLD, *chosen).stdout.splitlines())
        harness("gate", self.baseline, *parts)
        self.refused("report", parts[0], parts[2], saying="shard 2/3 is missing")
        self.refused("report", *parts, parts[1], saying="shard 2/3 is repeated")


class BaselineBuild(Case):
    baseline = f"--baseline={FIXTURES}/old.so"

    def test_time_is_judged_by_each_scenarios_threshold(self):
        table = rows("gate", self.baseline, NEW, *only("same/manual_time", "slower", "faster", "tolerant"), status=1)
        self.assertEqual(outcomes(table, "ns/cycle"), {"same": "unchanged", "slower": "FAILED", "faster": "improved", "tolerant": "unchanged"})
        harness("gate", self.baseline, NEW, *only("slower"), "--threshold=6")
        harness("gate", self.baseline, NEW, *only("slower"), "--threshold=slow*=6%")
        harness("gate", self.baseline, NEW, *only("tolerant"), "--threshold=tolerant=5", status=1)
        self.refused("gate", self.baseline, NEW, "--threshold=slowr=6", saying="did you mean")

    def test_counts_are_compared_and_only_the_new_stack_is_shown(self):
        output = harness("gate", self.baseline, NEW, *only("bytes/rare"), "--cycles=1000", status=1).stdout
        self.assertIn("careless_helper", output)
        self.assertNotIn("500 B in", output)

    def test_the_verdict_can_be_made_again_from_its_files(self):
        first = harness("gate", self.baseline, NEW, *only("slower", "faster", "bytes"), f"--out={self.folder}", status=1).stdout
        again = harness("gate", f"--baseline={self.folder}/before.json", self.folder / "results.json", status=1).stdout
        self.assertEqual(again, first)

    def test_a_slowdown_on_the_real_clock_names_its_function_first(self):
        output = harness("gate", self.baseline, NEW, *only("parts"), "--min-time=0.05", f"--out={self.folder}", status=1).stdout
        self.assertRegex(output, r"^FAILED: 1 failed; time \+")
        self.assertRegex(output, r"ns gained .*\n─.*\n.*slowed_part.*\n")
        self.assertIn("differ between the two builds: new.so", output)
        self.assertRegex(xml.parse(self.folder / "junit.xml").find(".//failure").text, r"the threshold is 2.5%[\s\S]*slowed_part")
        self.assertRegex((self.folder / "verdict.html").read_text(), r"ns to [^<]*slowed_part[^<]*</title><rect[^>]*rgb\(245,")

    def test_a_rare_stall_fails_and_is_called_one(self):
        self.assertIn("a rare stall", harness("gate", self.baseline, NEW, *only("rare_stall"), status=1).stdout)

    def test_identical_builds_pass_without_running(self):
        copy = shutil.copy(FIXTURES / "faults.so", self.folder)
        self.assertIn("The two builds are identical", harness("gate", f"--baseline={copy}", plugin("faults"), *only("hang")).stdout)

    def test_the_old_side_gets_its_own_library_or_is_refused(self):
        build = self.folder / "build"
        build.mkdir()

        def library(size):
            run("g++", "-shared", "-fPIC", "-xc++", "-", "-o", build / "libmy.so", input=f"void f() {{ delete[] new char[{size}]; }}")

        library(100)
        run("g++", "-shared", "-fPIC", "-xc++", "-", "-o", build / "my.so", f"-L{build}", "-lmy", "-lbenchmark", f"-Wl,-rpath,{build}",
            input="#include <benchmark/benchmark.h>\nvoid f(); void g(benchmark::State& s) { for (auto _ : s) f(); } BENCHMARK(g);")
        old = shutil.copytree(build, self.folder / "old")
        library(300)
        gate = ["gate", f"--baseline={old}/my.so", f"--plugin={build}/my.so", "--counts-only", "--cycles=10"]
        self.assertIn("differ between the two builds: libmy.so", harness(*gate, status=1).stdout)
        (old / "libmy.so").unlink()
        self.refused(*gate, saying="would load the new build's")

    def test_total_time_leaves_rows_undecided_and_warn_lets_them_pass_by_name(self):
        gate = ["gate", self.baseline, NEW, *only("parts"), "--min-time=30", "--total-time=0.5"]
        self.assertIn("UNDECIDED", harness(*gate, status=3).stdout)
        self.assertRegex(harness(*gate, "--undecided=warn").stdout, r"^PASSED: 1 undecided[\s\S]*\nparts +undecided")

    def test_no_answer_in_time_exits_3(self):
        result = harness("gate", self.baseline, NEW, *only("slower"), "--max-time=0.000001", "--format=junit", status=3)
        self.assertIn("too noisy", xml.fromstring(result.stdout).find(".//error").get("message"))

    def test_a_vanished_scenario_fails(self):
        self.assertIn("vanished", harness("gate", self.baseline, NEW, *only("name"), status=1).stdout)
