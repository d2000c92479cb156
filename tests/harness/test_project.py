"""--project and --against."""

import json
import os
import shutil
import unittest

from project_support import BENCH, BENCH_CMAKE, CMAKE, LIBRARY, ProjectCase
from support import run

STATIC = os.environ.get("PERCYCLE_STATIC_BENCHMARK")
OTHER_VERSION = os.environ.get("PERCYCLE_OTHER_BENCHMARK")
GATE = ("gate", "--project=.", "--against=main", "--counts-only")


class CMakeProjects(ProjectCase):
    def test_the_matrix_is_built_apart_and_only_once(self):
        untouched = self.snapshot(self.project)
        self.assertEqual(self.bytes("--project=.", "--config=all"),
                         {("sized", "debug"): "1020", ("sized", "release"): "20", ("sized", "lto"): "20"})
        objects = self.snapshot(self.cache, "*.o") | self.snapshot(self.cache, "configure.log")
        self.assertFalse([file for file in objects if "tool" in file.name])
        results = json.loads(self.percycle("--project=.", "--quick", "--format=json").stdout)
        self.assertEqual(self.snapshot(self.cache, "*.o") | self.snapshot(self.cache, "configure.log"), objects)
        self.assertEqual(results["revision"], {"commit": self.git("rev-parse", "HEAD")})
        self.assertRegex(results["toolchains"][0]["flags"], "-gdwarf-4.*-falign-functions=64")
        self.assertEqual(self.snapshot(self.project), untouched)

    def test_the_gate_compares_the_working_tree_with_the_merge_base(self):
        self.git("switch", "--create", "topic")
        self.git("switch", "main")
        self.commit("Move on without the topic", {"size.txt": "5"})
        self.git("switch", "topic")
        self.commit("Explain", {"README.md": "Words."})
        untouched = self.snapshot(self.project)
        self.assertIn("identical, so nothing was run", self.percycle(*GATE).stdout)
        self.assertEqual(self.snapshot(self.project), untouched)

        for edit, saying in [({"library/sizes.cpp": LIBRARY % 3}, r"20 +23[\s\S]* library/sizes.cpp:6[\s\S]*with uncommitted edits"),
                             ({"size.txt": "27"}, "20 +27"),
                             ({"CMakeLists.txt": CMAKE.replace('byte" OFF', 'byte" ON')}, "20 +21")]:
            self.write(edit)
            self.assertRegex(self.percycle(*GATE, status=1).stdout, saying)
            self.git("restore", ".")

    def test_nothing_stale_and_nothing_of_the_users_own_build_is_measured(self):
        early = "set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/lib)\nfile(STRINGS ${MORE} more)\nadd_library"
        self.commit("Read a file", {".gitignore": "lib/\n", "more.txt": "0", "CMakeLists.txt":
                                    CMAKE.replace("add_library", early).replace("$<BOOL:${THEIRS_EXTRA}>", "${more}")})
        more = f"--define=MORE={self.project}/more.txt"
        self.percycle(*GATE, more)
        self.write({"more.txt": "5"})
        self.assertRegex(self.percycle(*GATE, more, status=1).stdout, "20 +25")

        run("cmake", "-S.", "-Bbuild", "-GNinja", "-DMORE=more.txt", cwd=self.project)
        run("cmake", "--build", "build", "--target", "sizes", cwd=self.project)
        self.environment["LD_LIBRARY_PATH"] = str(self.project / "lib")
        self.assertRegex(self.percycle(*GATE, more, status=1).stdout, "20 +25")
        self.assertEqual(self.bytes(more, "--config=debug,release"), {("sized", "debug"): "1025", ("sized", "release"): "25"})

    def test_data_that_is_copied_after_linking_is_not_stale(self):
        self.write({"bench/bench.cpp": BENCH.replace('"size.txt"', "COPY"), "bench/CMakeLists.txt": BENCH_CMAKE + """
            target_compile_definitions(bench PRIVATE COPY="${CMAKE_BINARY_DIR}/copy.txt")
            add_custom_command(TARGET bench POST_BUILD COMMAND cp ${CMAKE_SOURCE_DIR}/size.txt ${CMAKE_BINARY_DIR}/copy.txt VERBATIM)"""})
        for size in ("20", "30"):
            self.write({"size.txt": size})
            self.assertEqual(self.bytes("--project=."), {("sized", "release"): size})

    def test_each_side_has_its_own_submodule_and_both_have_ignored_data(self):
        library = shutil.move(self.project / "library", self.folder)
        self.git("init", folder=library)
        self.commit("Begin", folder=library)
        self.git("rm", "-r", "--cached", "library", "size.txt")
        self.git("submodule", "add", library, "library")
        self.commit("Keep the library apart", {".gitignore": "size.txt\n"})
        self.commit("Grow", {"sizes.cpp": LIBRARY % 4}, self.project / "library")
        self.assertRegex(self.percycle(*GATE, status=1).stdout, "20 +24")

    def test_what_goes_wrong_has_its_remedy(self):
        def refusal(*arguments, **options):
            return self.percycle(*arguments, status=2, **options).stderr

        self.assertIn("--define=THEIRS_WITH_BENCH=ON", refusal("--project=.", "--define=THEIRS_WITH_BENCH=OFF"))
        self.assertIn("its benchmarks are bench", refusal("--project=.", "--target=bnech"))
        self.assertIn("git fetch", refusal("gate", "--against=mian"))
        self.write({"library/sizes.cpp": "not C++"})
        message = refusal("--project=.")
        self.assertRegex(message, r"sizes.cpp:1:\d+: error")
        self.assertTrue(os.path.exists(message.split("the whole log is ")[1].strip()))

        self.git("switch", "--create", "topic")
        self.commit("Break")
        self.git("clone", "--depth=1", "--no-single-branch", self.project.as_uri(), self.folder / "shallow")
        self.assertIn("did you mean 'origin/main'", refusal("gate", "--against=main", cwd=self.folder / "shallow"))
        self.assertIn("git fetch --unshallow", refusal("gate", "--against=origin/main", cwd=self.folder / "shallow"))

    @unittest.skipUnless(STATIC and OTHER_VERSION, "needs other builds of Google Benchmark")
    def test_a_static_library_and_another_version(self):
        shutil.rmtree(self.project / ".git")
        for prefix in (STATIC, OTHER_VERSION):
            self.assertEqual(self.bytes("--project=.", f"--define=benchmark_DIR={prefix}/lib/cmake/benchmark"), {("sized", "release"): "20"})

    def test_two_programs_may_use_one_name(self):
        self.write({"bench/tool.cpp": BENCH})
        self.assertEqual(self.percycle("list", "--project=.").stdout.split(), ["bench:sized", "tool:sized"])
        self.assertEqual(self.percycle("list", "--project=.", "--target=tool").stdout.split(), ["sized"])
