#!/usr/bin/env python3
"""Runs the gate again and again on two builds of a benchmark program, and counts its verdicts.

docs/performance.md has the method. Options that are not listed here go to the gate.
"""

import argparse
import re
import statistics
from collections import Counter
from pathlib import Path

from common import SCRATCH, markdown, measure, other_core


def first_suspects() -> list[str]:
    """For each cause in the last verdict, the function that it names first."""
    return re.findall(r"### What got slower.*\n\n.*\n.*\n(?:\|[^|]*){3}\| ([^|]*) \|", (SCRATCH / "trial/verdict.md").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--busy", action="store_true", help="with a compiler running on another core")
    options, for_gate = parser.parse_known_args()

    statuses: Counter[str] = Counter()
    outcomes: Counter[str] = Counter()
    suspects: Counter[str] = Counter()
    changes: list[float] = []
    seconds = 0.0
    with other_core(options.busy):
        for _ in range(options.trials):
            taken, rows = measure("gate", f"--baseline={options.old}", f"--exec={options.new}", f"--out={SCRATCH}/trial", *for_gate,
                                  statuses=(0, 1, 3))
            times = [row for row in rows if row["measure"] == "ns/cycle" and row["change_percent"]]
            seconds += taken
            statuses["failed"] += any(row["outcome"] == "FAILED" for row in rows)
            outcomes.update(row["outcome"] for row in times)
            suspects.update(first_suspects())
            changes += [float(row["change_percent"]) for row in times]
    print(markdown(["suites failed", "rows", "median change", "rows failed", "undecided", "s a row", "named first"],
                   [[f"{statuses['failed']} of {options.trials}", len(changes), f"{statistics.median(changes):+.1f}%", outcomes["FAILED"],
                     outcomes["undecided"], f"{seconds / len(changes):.2f}",
                     ", ".join(f"{name} ({count})" for name, count in suspects.most_common())]]))


if __name__ == "__main__":
    main()
