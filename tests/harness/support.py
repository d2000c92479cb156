"""Drives the built harness as a user does."""

import csv
import io
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PERCYCLE_BUILD", ROOT / "build"))
HARNESS = BUILD / "harness"
FIXTURES = BUILD / "fixtures"
ALLOCATORS = ["glibc", "mimalloc", "jemalloc", "tcmalloc"]
os.environ.pop("COLUMNS", None)


def plugin(name):
    return f"--plugin={FIXTURES / name}.so"


def run(*command, status=0, **options):
    result = subprocess.run([str(word) for word in command], capture_output=True, encoding="utf-8", **options)
    if status is not None and result.returncode != status:
        raise AssertionError(f"{command} exited {result.returncode}, not {status}\n{result.stdout}\n{result.stderr}")
    return result


def harness(*arguments, program=HARNESS, **options):
    return run(program, *arguments, **options)


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def rows(*arguments, after=(), **options):
    """`after` are the measured program's own arguments."""
    return parse_csv(harness(*arguments, "--format=csv", "--", *after, **options).stdout)


def by_name(table):
    return {row["scenario"]: row for row in table}


class Case(unittest.TestCase):
    """Each test has a folder of its own, with a space in its name."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="percycle test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def refused(self, *arguments, saying, **options):
        result = harness(*arguments, status=2, **options)
        self.assertIn(saying, result.stderr)
        self.assertNotIn("measuring...", result.stderr)
        return result
