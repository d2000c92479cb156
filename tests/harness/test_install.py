"""Each way of installing runs the main job away from the checkout, and builds examples/."""

import os
import shutil

from support import BUILD, ROOT, Case, by_name, harness, rows, run

STATIC = os.environ.get("PERCYCLE_STATIC_BENCHMARK")
NO_DEPENDENCIES = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("benchmark", "fmt", "CLI11", "nlohmann_json")]


class Installing(Case):
    def build_examples(self, *options):
        source, build = self.folder / "examples", self.folder / "examples-build"
        shutil.copytree(ROOT / "examples", source)
        run("cmake", "-S", source, "-B", build, "-GNinja", *options)
        run("cmake", "--build", build, "--parallel", os.cpu_count())
        return build

    def main_job(self, prefix):
        table = by_name(rows("--scenario=cycle", "--quick", program=prefix / "bin/harness", cwd=self.folder))
        self.assertEqual([table[name]["bytes_per_cycle"] == "0" for name in ("cycle/pooled", "cycle/std_promise")], [True, False])
        for file in (prefix / "lib/percycle").rglob("*"):
            if file.is_file() and file.suffix in ("", ".so"):
                self.assertNotIn(str(ROOT), run("readelf", "--dynamic", file).stdout)

    def clone(self):
        """The working tree as a repository of its own, so that uncommitted work is tested too."""
        copy = self.folder / "upstream"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", "build", BUILD.name))
        for command in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-mtest"]):
            run("git", *command, cwd=copy)
        return copy

    def test_a_moved_prefix_serves_find_package(self):
        run("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "moved")
        self.main_job(prefix)

        build = self.build_examples(f"-DCMAKE_PREFIX_PATH={prefix};{STATIC or ''}")
        self.assertIn("--accept creates it", run("ctest", "--output-on-failure", cwd=build, status=8).stdout)
        run("cmake", "--build", build, "--target", "greeting.accept")
        passed = run("ctest", cwd=build).stdout
        for test in ("game.budget", "server.budget", "greeting_test"):
            self.assertIn(test, passed)
        for way_in, configs in [(f"--plugin={build}/plugins", {"debug", "release", "lto", "small"}),
                                (f"--exec={build}/greeting_benchmarks", {"custom"})]:
            table = rows(way_in, "--config=all", "--quick", program=prefix / "bin/percycle")
            self.assertEqual({(row["config"], row["bytes_per_cycle"]) for row in table if row["scenario"] == "greeting/fresh"},
                             {(config, "41") for config in configs})
        if STATIC:
            self.assertNotIn("libbenchmark", run("readelf", "--dynamic", build / "greeting_benchmarks").stdout)

    def test_the_debian_package(self):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder, cwd=self.folder)
        [package] = self.folder.glob("*.deb")
        self.assertRegex(run("dpkg-deb", "--field", package, "Depends").stdout, "libbenchmark.*libfmt")
        run("dpkg-deb", "--extract", package, self.folder / "root")
        self.main_job(self.folder / "root/usr")

    def test_fetch_content_with_source_and_build_trees_gone(self):
        upstream = self.clone()
        build = self.build_examples(f"-DPERCYCLE_GIT_URL=file://{upstream}")
        run("cmake", "--build", build, "--target", "greeting.accept")
        run("ctest", cwd=build)
        run("cmake", "--install", build, "--prefix", self.folder / "prefix")
        for tree in (upstream, build):
            shutil.rmtree(tree)
        self.main_job(self.folder / "prefix")
        self.assertNotIn("greeting", harness("list", program=self.folder / "prefix/bin/harness").stdout)

    def test_the_completion_library_alone(self):
        build = self.build_examples(f"-DPERCYCLE_GIT_URL=file://{self.clone()}", "-DPERCYCLE_HARNESS=OFF", *NO_DEPENDENCIES)
        self.assertEqual(run(build / "answer").stdout, "42\n")
