"""Follows docs/walkthrough.md. Each command must print the lines that the page shows, but for its times."""

import os
import re

from support import HARNESS, ROOT, Case, run


def steady_words(text):
    """Without what differs between machines and between runs."""
    text = re.sub(r"\b[0-9a-f]{10}\b|[\d.,]+ (ns|µs|ms)\b|±\d*%?|wide|[\d.]+[kMG]\b|[\d,]{5,}|─+|\b(CPU|cycles)\b", "", text)
    return [line.split() for line in text.splitlines() if line.split()]


class Walkthrough(Case):
    def test_every_command(self):
        (self.folder / "bin").mkdir()
        (self.folder / "bin/percycle").symlink_to(HARNESS)
        project = self.folder / "greeter"
        project.mkdir()
        environment = os.environ | {"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "PERCYCLE_CACHE": f"{self.folder}/cache", "COLUMNS": "100",
                                    "GIT_CONFIG_GLOBAL": os.devnull, "EMAIL": "test@example.invalid",
                                    "GIT_AUTHOR_NAME": "test", "GIT_COMMITTER_NAME": "test"}
        commands = 0
        for kind, block in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/walkthrough.md").read_text(), re.DOTALL):
            if kind in ("cpp", "cmake"):
                (project / block.split()[1]).write_text(block)
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
                result = run("bash", "-c", command, cwd=project, env=environment, status=1 if "FAILED" in shown else 0)
                for line in steady_words(shown.replace("...\n", "")):
                    self.assertIn(line, steady_words(result.stdout), result.stdout)
                commands += 1
        self.assertGreater(commands, 5)
