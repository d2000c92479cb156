#!/usr/bin/env python3
"""Times the harness's own commands, beside Google Benchmark alone. docs/performance.md has the method."""

import argparse
import json
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import HARNESS, ROOT, SCRATCH, compile_plugin, markdown, measure, other_core, stock_program, timed

PLUGINS = ROOT / "build/plugins"


def stock_times(program: Path, *options: str) -> tuple[float, dict[str, float]]:
    seconds, output = timed(program, "--benchmark_format=json", *options)
    return seconds, {entry["name"]: entry["real_time"] / entry.get("percycle.operations", 1)
                     for entry in json.loads(output)["benchmarks"]}


def peak_megabytes(*arguments: str) -> float:
    """The largest sum of the resident memory of the harness and its workers, sampled every 10 ms."""
    peak = 0
    with subprocess.Popen([HARNESS, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                lines = [line for pid in [process.pid, *children] for line in Path(f"/proc/{pid}/status").read_text().splitlines()]
                peak = max(peak, sum(int(line.split()[1]) for line in lines if line.startswith("VmRSS")))
            except OSError:
                continue  # a worker has just ended
            time.sleep(0.01)
    return peak * 1024 / 1e6


def main_job() -> None:
    our_seconds, rows = measure("--scenario=all")
    their_seconds, theirs = stock_times(stock_program("all", *sorted((PLUGINS / "release").glob("*.so"))))
    ratios = sorted((float(row["ns_per_cycle"]) / theirs[row["scenario"]], row["scenario"]) for row in rows)
    print(f"{len(rows)} scenarios: {our_seconds:.1f} s, against {their_seconds:.1f} s ({our_seconds / their_seconds:.2f}),"
          f" in {peak_megabytes('--scenario=all'):.0f} MB")
    print(f"our times over theirs: median {statistics.median(ratio for ratio, _ in ratios):.2f},"
          f" {sum(0.9 <= ratio <= 1.1 for ratio, _ in ratios)} within 10%; furthest:",
          ", ".join(f"{name} {ratio:.2f}" for ratio, name in ratios[:3] + ratios[-3:]))


def matrix() -> None:
    seconds, rows = measure("--config=all", "--allocator=all")
    print(f"matrix: {len(rows)} cells in {seconds:.0f} s, {seconds / len(rows):.3f} s a cell")
    seconds, _ = measure("profile", "--scenario=cycle/std_promise", f"--out={SCRATCH}/profile")
    print(f"profile: {seconds:.2f} s")


def steadiness() -> None:
    name = "cycle/std_promise"
    programs = [stock_program(config, PLUGINS / config / "cycle.so") for config in ("debug", "release")]
    ours, theirs = [], []
    with other_core(busy=True):
        for _ in range(10):
            debug, release = (float(row["ns_per_cycle"]) for row in measure(f"--scenario={name}", "--config=debug,release")[1])
            ours.append(debug / release)
            debug, release = (stock_times(program, f"--benchmark_filter=^{name}$")[1][name] for program in programs)
            theirs.append(debug / release)
    for who, ratios in [("harness", ours), ("Google Benchmark", theirs)]:
        print(f"{name}, debug over release, {who}: {min(ratios):.2f} to {max(ratios):.2f},"
              f" a spread of {(max(ratios) - min(ratios)) / statistics.median(ratios):.1%}")


def scaling() -> None:
    SCRATCH.mkdir(exist_ok=True)
    source = SCRATCH / "many.cpp"
    source.write_text("#include <benchmark/benchmark.h>\n#include <string>\n"
                      "static void text(benchmark::State& s) { for (auto _ : s) benchmark::DoNotOptimize(std::string(s.range(0), 'x')); }\n"
                      "BENCHMARK(text)->DenseRange(16, 15 + COUNT);\n")
    table: dict[str, list[str]] = {}
    sizes = (1, 100, 1000)
    for count in sizes:
        plugin = compile_plugin(source, f"many{count}", f"-DCOUNT={count}")
        chosen, results = f"--plugin={plugin}", SCRATCH / "many/results.json"
        commands: dict[str, list[object]] = {
            "list": ["list", chosen],
            "measure": [chosen, f"--out={results.parent}"],
            "report": ["report", results, f"--out={SCRATCH}/again"],
            "profile": ["profile", chosen, f"--out={SCRATCH}/profile"],
            "gate, two files": ["gate", f"--baseline={results}", results],
            "gate, stored baseline": ["gate", f"--baseline={results}", chosen],
            "gate, baseline build": ["gate", f"--baseline={plugin}", chosen],
        }
        # At the largest size the slowest command has the second core, which halves the wait.
        with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
            runs = {name: (second if count == sizes[-1] and "build" in name else first).submit(
                timed, HARNESS, *arguments, statuses=(0, 3)) for name, arguments in commands.items()}
        for name, run in runs.items():
            table.setdefault(name, []).append(f"{run.result()[0]:.3g} s")
    print(markdown(["command", *(f"{count:,}" for count in sizes)], ([name, *times] for name, times in table.items())))


def large_files() -> None:
    SCRATCH.mkdir(exist_ok=True)
    for count in (10_000, 100_000):
        entries = [{"name": f"group{i // 10}/{i}", "run_type": "iteration", "iterations": 1000, "real_time": 1.5 + i,
                    "cpu_time": 1.5 + i, "time_unit": "ns", "items_per_second": 1e6} for i in range(count)]
        file = SCRATCH / "large.json"
        file.write_text(json.dumps({"benchmarks": entries}, indent=2))
        print(f"{count:,} rows: report {timed(HARNESS, 'report', file)[0]:.2f} s,"
              f" with --out {timed(HARNESS, 'report', file, f'--out={SCRATCH}/large')[0]:.2f} s,"
              f" gate {timed(HARNESS, 'gate', f'--baseline={file}', file)[0]:.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (main_job, matrix, steadiness, scaling, large_files)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    for chosen_part in parser.parse_args().only:
        parts[chosen_part]()
