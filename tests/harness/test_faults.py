import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from support import FIXTURES, HARNESS, Case, by_name, harness, plugin, rows, run

FAULTS = plugin("faults")


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


class Faults(Case):
    def test_a_fault_costs_only_its_own_row(self):
        table = by_name(rows(FAULTS, "--timeout=2", "--cycles=1000", "--min-time=0.01", status=1))
        causes = {"bad/crash": "SIGSEGV", "bad/exit": "exited with status 0", "bad/throw": "boom", "hang": "timed out",
                  "bad/error": "no such device", "bad/no_loop": "", "bad/break": ""}
        for name, cause in causes.items():
            row = table[name]
            self.assertEqual((row["status"], row["ns_per_cycle"], row["bytes"]), ("failed", "", ""), name)
            self.assertTrue(row["message"] and cause in row["message"], row)
        for name in ["good/first", "good/last", "noisy/locale"]:
            self.assertEqual((table[name]["status"], table[name]["bytes"]), ("ok", "24000"))
        self.assertEqual(table["noisy/print"]["status"], "ok")
        self.assertEqual((table["bad/budget"]["status"], table["bad/budget"]["bytes"]), ("failed", "64"))

    def test_a_skip_is_no_failure(self):
        [row] = rows(FAULTS, "--scenario=skipped")
        self.assertEqual((row["status"], row["message"], row["bytes"]), ("skipped", "needs a GPU", ""))

    def interrupt(self, *arguments):
        """Sends Ctrl-C while `hang` runs, after the two good scenarios. Returns its stdout and the stored rows."""
        pids = self.folder / "pids"
        process = subprocess.Popen([HARNESS, *arguments, FAULTS, "--scenario=good", "--scenario=hang", "--jobs=1", f"--out={self.folder}"],
                                   env=os.environ | {"HANG_PIDS": str(pids)}, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.addCleanup(process.kill)
        wait_until(lambda: pids.exists() and len(pids.read_text().split()) == 2)
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=60)
        self.assertEqual(process.returncode, 130)
        wait_until(lambda: not any(map(is_alive, pids.read_text().split())))
        stored = json.loads((self.folder / "results.json").read_text())["rows"]
        self.assertEqual([row["scenario"] for row in stored if row["counts"]], ["good/first", "good/last"])
        return output, stored

    def test_ctrl_c_keeps_finished_rows_and_leaves_no_child(self):
        _, stored = self.interrupt("--min-time=0.01")
        self.assertTrue(all(row["time"] for row in stored))
        self.refused("gate", FAULTS, f"--baseline={self.folder}/results.json", saying="interrupted")

    def test_ctrl_c_keeps_finished_profiles(self):
        self.assertIn("good/last", self.interrupt("profile", "--cycles=10")[0])

    def test_ctrl_c_keeps_the_gates_finished_rows_and_accepts_nothing(self):
        baseline = self.folder / "baseline.json"
        self.assertIn("INTERRUPTED: 2 new", self.interrupt("gate", f"--baseline={baseline}", "--accept", "--cycles=10")[0])
        self.assertFalse(baseline.exists())


class Surroundings(Case):
    def measure_in_shell(self, template, program=HARNESS, **options):
        """`template` has {} for the command. The run must have stored its row."""
        command = '"$0" "$1" --scenario=good/first --quick --out="$2"'
        result = run("bash", "-c", template.format(command), program, FAULTS, self.folder, **options)
        self.assertEqual(len(json.loads((self.folder / "results.json").read_text())["rows"]), 1)
        return result

    def test_a_closed_stderr_costs_nothing(self):
        self.assertIn("good/first", self.measure_in_shell("{} 2>&-").stdout)

    def test_a_reader_that_goes_away_costs_nothing(self):
        self.measure_in_shell("set -o pipefail; {} 2>&1 | true")

    def test_a_hang_up_under_nohup_costs_nothing(self):
        self.measure_in_shell("trap '' HUP; {} & while kill -HUP $! 2>/dev/null; do sleep 0.01; done; wait $!")

    def test_a_low_limit_of_open_files_works_or_is_named(self):
        self.measure_in_shell("ulimit -n 64; {}")
        self.assertIn("ulimit -n", run("bash", "-c", 'ulimit -n 6; "$0" "$1"', HARNESS, FAULTS, status=2).stderr)

    def test_a_colon_in_the_prefix_is_named(self):
        home = self.folder / "a:b"
        shutil.copytree(HARNESS.parent / "probe", home / "probe")
        self.refused(FAULTS, program=shutil.copy(HARNESS, home), saying="has a colon")


class BadInput(Case):
    def test_an_unknown_scenario_suggests_the_nearest(self):
        self.refused(FAULTS, "--scenario=good/frist", saying="did you mean 'good/first'")

    def test_bad_options(self):
        for option, saying in [("--cycles=0", "--cycles"), ("--cycles=-5", "--cycles"), ("--cycles=1e3", "--cycles"),
                               ("--shard=3/2", "--shard"), ("--shard=0/2", "--shard"), ("--timeout=nan", "--timeout"),
                               ("--allocator=hoard", "unknown allocator"), ("--config=fast", "'fast'"), ("--out=", "needs a value"),
                               ("--jobs=0", "--jobs"), ("--min-time=0", "--min-time"), ("--exclude=*", "leaves no scenario"),
                               ("--format=xml", "--format"), ("--colour", "--colour")]:
            self.refused(FAULTS, option, saying=saying)

    def test_bad_plugins(self):
        whole = (FIXTURES / "counts.so").read_bytes()
        for content, saying in [(b"", "neither"), (b"int main() {}", "neither"), (whole[:5000], "truncated")]:
            (self.folder / "bad.so").write_bytes(content)
            self.refused(f"--plugin={self.folder}/bad.so", saying=saying)
            self.refused(f"--plugin={self.folder}", saying="bad.so")
        self.refused(f"--plugin={self.folder}/absent.so", saying="absent.so")

    def test_plugins_that_hold_nothing_or_do_not_load(self):
        self.refused(f"--plugin={self.folder}", saying="holds no plugins")
        for source, saying in [("int unused;", "registers no scenarios"), ("int absent(); int x = absent();", "undefined symbol")]:
            run("g++", "-shared", "-fPIC", "-xc++", "-", "-o", self.folder / "p.so", input=source)
            self.refused(f"--plugin={self.folder}/p.so", saying=saying)

    def test_an_unwritable_folder(self):
        (self.folder / "file").touch()
        self.refused(FAULTS, f"--out={self.folder}/file/reports", saying="cannot create")
        self.refused(FAULTS, "--out=/proc", saying="cannot write")

    def test_missing_tools_name_their_package(self):
        bare = {"PATH": str(self.folder)}
        self.refused(FAULTS, "--instructions", saying="valgrind", env=bare)
        self.refused("profile", FAULTS, saying="heaptrack", env=bare)

    def test_help_and_version_go_to_stdout(self):
        self.assertIn("--scenario", harness("--help").stdout)
        self.assertIn("--baseline", harness("gate", "--help").stdout)
        self.assertRegex(harness("--version").stdout, r"^Percycle \d+\.\d+\.\d+\n$")
