#!/usr/bin/env python3
"""Measures the gate itself, beside Google Benchmark's compare.py. docs/performance.md has the method."""

import argparse
import json
import statistics
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from common import ROOT, SCRATCH, compile_plugin, markdown, measure, other_core, stock_program, timed

COMPARE = ["/usr/bin/python3", "/usr/share/benchmark/compare.py"]
WORKLOADS = ["few_ns", "allocating", "cache_bound", "two_threads"]


@dataclass
class Trial:
    name: str
    workloads: list[str]
    old: Path
    candidates: list[Path]
    measure: str = "ns/cycle"


def build(name: str, *flags: str) -> Path:
    return compile_plugin(ROOT / "benchmarks/workloads.cpp", name, "-fno-toplevel-reorder", *flags)


def trials() -> list[Trial]:
    usual = build("usual")
    moved = [build(f"moved{size}", f"-DPADDING={size}") for size in (16, 32, 48, 1000)]
    return [
        Trial("unchanged", WORKLOADS, usual, [build("rebuilt")]),
        Trial("moved", WORKLOADS + ["tight_loop"], usual, moved),
        Trial("5% slower", WORKLOADS, usual, [build("slower", "-DSTEPS=21")]),
        Trial("cache misses", ["cache_bound"], build("small", "-DRING_KIB=32"), [build("large", "-DRING_KIB=96")]),
        Trial("one byte more", ["allocating"], usual, [build("byte", "-DBLOCK=65")], "B/cycle"),
    ]


def our_verdict(trial: Trial, workload: str, candidate: Path) -> tuple[float, str, float]:
    """Seconds taken, the outcome of the trial's own measure, and the change of time in percent."""
    seconds, rows = measure("gate", f"--baseline={trial.old}", f"--plugin={candidate}", f"--scenario={workload}",
                            statuses=(0, 1, 3))
    by_measure = {row["measure"]: row for row in rows}
    change = float(by_measure["ns/cycle"]["remark"].lstrip("'").partition("%")[0])
    return seconds, by_measure[trial.measure]["outcome"], change


def their_verdict(trial: Trial, workload: str, candidate: Path) -> tuple[float, bool]:
    """The nine repetitions that its U test asks for; it fails on p < 0.05 and our own threshold of 2.5%."""
    result = SCRATCH / "compare.json"
    programs = [stock_program(name, plugin) for name, plugin in [("old", trial.old), ("new", candidate)]]
    seconds, _ = timed(*COMPARE, "--dump_to_json", result, "benchmarks", *programs, f"--benchmark_filter={workload}",
                       "--benchmark_repetitions=9", "--benchmark_min_time=0.05")
    entries = json.loads(result.read_text())
    p_value = next(entry["utest"]["time_pvalue"] for entry in entries if entry["utest"])
    change = next(entry["measurements"][0]["time"] for entry in entries if entry["aggregate_name"] == "median")
    return seconds, p_value < 0.05 and change > 0.025


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=25, help="of the gate, for each line")
    parser.add_argument("--peer-trials", type=int, default=2, help="of compare.py, for each line")
    parser.add_argument("--machine", choices=["idle", "busy"], nargs="+", default=["idle", "busy"])
    parser.add_argument("--workload", nargs="+", help="only these")
    options = parser.parse_args()

    all_trials = trials()
    titles = ["machine", "trial", "workload", "median change", "failed", "undecided", "seconds", "compare.py failed", "its seconds"]
    print(markdown(titles, []), end="")
    for machine in options.machine:
        with other_core(machine == "busy"):
            for trial in all_trials:
                for workload in (each for each in trial.workloads if each in (options.workload or [each])):
                    candidates = trial.candidates * max(options.trials, options.peer_trials)
                    ours = [our_verdict(trial, workload, each) for each in candidates[:options.trials]]
                    theirs = [their_verdict(trial, workload, each) for each in candidates[:options.peer_trials]]
                    outcomes = Counter(outcome for _, outcome, _ in ours)
                    print("| " + machine, trial.name, workload, f"{statistics.median(change for _, _, change in ours):+.1f}%",
                          f"{outcomes['FAILED']}/{len(ours)}", outcomes["undecided"],
                          f"{statistics.mean(seconds for seconds, _, _ in ours):.2f}",
                          f"{sum(failed for _, failed in theirs)}/{len(theirs)}",
                          f"{sum(seconds for seconds, _ in theirs) / max(len(theirs), 1):.1f} |", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
