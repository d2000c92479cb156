"""--build, history, and the gate as a CI job."""

import json

from project_support import LIBRARY, ProjectCase
from support import HARNESS, ROOT, parse_csv, run

# It forgets that the program depends on its library.
MAKEFILE = """CXXFLAGS ?= -O2 -DNDEBUG
run: bench/bench.cpp
\tg++ $(CXXFLAGS) -DEXTRA=0 bench/bench.cpp library/sizes.cpp -o run -lbenchmark_main -lbenchmark
"""


class OtherBuilds(ProjectCase):
    def setUp(self):
        super().setUp()
        self.commit("Use make", {"Makefile": MAKEFILE})
        self.log = self.folder / "builds"
        self.way = [f"--build=echo >> '{self.log}' && make", "--exec=run"]

    def builds(self):
        return len(self.log.read_text())

    def test_a_command_builds_each_change_afresh_and_nothing_twice(self):
        run("make", cwd=self.project)
        self.write({"library/sizes.cpp": LIBRARY % 1})
        for _ in range(2):
            self.assertEqual(self.bytes(*self.way, "--out=reports"), {("sized", "custom"): "21"})
        self.assertEqual(self.builds(), 1)
        self.assertRegex(json.loads((self.project / "reports/results.json").read_text())["toolchains"][0]["flags"], "-O2.*-falign-functions=64")
        self.write({"library/sizes.cpp": LIBRARY % 2})
        self.assertEqual(self.bytes(*self.way), {("sized", "custom"): "22"})

        self.environment["PERCYCLE_CACHE_GB"] = "0"
        self.bytes("--build=make", "--exec=run")
        self.assertEqual(len(list(self.cache.glob("builds/slot-*"))), 1)

    def test_history_names_the_commit_and_passes_over_a_broken_one(self):
        self.git("tag", "v1")
        libraries = [LIBRARY % 0] * 7 + ["broken"] + [LIBRARY % 0] * 2 + [LIBRARY % 7] * 6
        culprit = [self.commit(f"Step <{number}>", {"library/sizes.cpp": library}) for number, library in enumerate(libraries, 1)][10]
        command = ("history", *self.way, "v1..HEAD", "--counts-only", f"--out={self.folder}")
        self.assertRegex(self.percycle(*command).stdout, culprit[:10] + r" Step <11>[\s\S]*20 +27[\s\S]*sizes.cpp:6[\s\S]*Passed over")
        self.assertLessEqual(self.builds(), 8)
        self.assertEqual({row["commit"] for row in parse_csv((self.folder / "history.csv").read_text())}, {culprit})
        self.assertRegex((self.folder / "history.html").read_text(), r"Step &lt;11&gt;[\s\S]*<polyline")
        self.assertIn("OLD..NEW", self.percycle("history", "v1", status=2).stderr)

    def test_a_ci_job_fetches_the_base_into_a_shallow_clone(self):
        base = self.git("rev-parse", "HEAD")
        self.git("switch", "--detach")
        self.commit("Grow", {"library/sizes.cpp": LIBRARY % 6})
        self.git("update-ref", "refs/pull/1/merge", self.commit("Explain", {"README.md": "Words."}))
        self.git("switch", "main")
        summary = self.folder / "summary.md"
        for number, (variables, status, saying) in enumerate([
                ({"GITHUB_BASE_REF": "main"}, 1, "FAILED: 1 failed"),
                ({"CI_MERGE_REQUEST_DIFF_BASE_SHA": base, "CI_NODE_INDEX": "1", "CI_NODE_TOTAL": "2"}, 1, "FAILED: 1 failed"),
                ({"PERCYCLE_BEFORE": "0" * 40}, 0, "PASSED"),
                ({"PERCYCLE_SHARD": "3/2"}, 2, "no verdict")]):
            clone = self.folder / "clone"
            run("rm", "-rf", clone)
            self.git("init", clone)
            self.git("remote", "add", "origin", self.project.as_uri(), folder=clone)
            self.git("fetch", "--depth=1", "origin", "refs/pull/1/merge", folder=clone)
            self.git("switch", "--detach", "FETCH_HEAD", folder=clone)
            summary.write_text("")
            job = {name: value for name, value in self.environment.items() if not name.startswith(("GITHUB_", "CI_"))}
            run(ROOT / "scripts/ci-gate", "--counts-only", cwd=clone, status=status, env=job | variables | {
                "PERCYCLE_PROGRAM": str(HARNESS), "GITHUB_STEP_SUMMARY": str(summary),
                "PERCYCLE_ARGUMENTS": "--build='make run' --exec=run\n'--exclude=$(touch expanded)'"})
            self.assertIn(saying, summary.read_text(), number)
            self.assertFalse((clone / "expanded").exists())
