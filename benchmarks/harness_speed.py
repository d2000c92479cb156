#!/usr/bin/env python3
"""Times the harness's own commands, beside Google Benchmark alone. docs/performance.md has the method."""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

from common import HARNESS, ROOT, SCRATCH, Row, compile_plugin, markdown, measure, other_core, stock_program, timed

PLUGINS = ROOT / "build/plugins"
NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


def stock_times(program: Path, *options: str) -> tuple[float, dict[str, float]]:
    seconds, _ = timed(program, *options, f"--benchmark_out={SCRATCH}/stock.json")
    return seconds, {entry["name"]: entry["real_time"] * NANOSECONDS[entry["time_unit"]] / entry.get("percycle.operations", 1)
                     for entry in json.loads((SCRATCH / "stock.json").read_text())["benchmarks"] if "real_time" in entry}


def print_agreement(rows: list[Row], theirs: dict[str, float]) -> None:
    ratios = sorted((float(row["ns_per_cycle"]) / theirs[row["scenario"]], row["scenario"]) for row in rows if row["ns_per_cycle"])
    apart = [f"{name} {ratio:.2f}" for ratio, name in ratios if not 1 / 1.15 <= ratio <= 1.15]
    print(f"our times over theirs: median {statistics.median(ratio for ratio, _ in ratios):.2f};"
          f" {len(apart)} of {len(ratios)} are over 15% apart:", ", ".join(apart))


def compare(program: Path, *arguments: str) -> None:
    """Any program that uses the shared Google Benchmark, with its defaults and with ours."""
    their_seconds, theirs = stock_times(program, *arguments)
    our_seconds, rows = measure(f"--exec={program}", f"--out={SCRATCH}/{program.name}", "--", *arguments)
    print(f"{program.name}: {len(rows)} rows in {our_seconds:.1f} s, against {their_seconds:.1f} s ({our_seconds / their_seconds:.2f})")
    print_agreement(rows, theirs)


def suites() -> None:
    program = SCRATCH / "suites"
    timed("g++", "-std=c++20", "-O2", ROOT / "benchmarks/suites.cpp", "-o", program, "-lbenchmark")
    lines = []
    for cost, *options in [["none"], ["main"], ["load"], ["set_up"], ["none", "--quick"]]:
        pairs = [(measure(f"--exec={program}", *options, "--", cost)[0], stock_times(program, cost)[0]) for _ in range(3)]
        ours, theirs = sorted(pairs, key=lambda pair: pair[0] / pair[1])[1]
        lines.append([" ".join([cost, *options]), f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}"])
    print(markdown(["fixed cost", "Percycle", "Google Benchmark", "ratio, the middle of three"], lines))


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
    print(f"{len(rows)} scenarios: {our_seconds:.1f} s, against {their_seconds:.1f} s ({our_seconds / their_seconds:.2f}),"
          f" in {peak_megabytes('--scenario=all'):.0f} MB")
    print_agreement(rows, theirs)


def matrix() -> None:
    seconds, rows = measure("--config=all", "--allocator=all", "--quick")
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
    source = SCRATCH / "many.cpp"
    source.write_text("#include <benchmark/benchmark.h>\n#include <string>\n"
                      "static void text(benchmark::State& s) { for (auto _ : s) benchmark::DoNotOptimize(std::string(s.range(0), 'x')); }\n"
                      "BENCHMARK(text)->DenseRange(16, 15 + COUNT);\n")
    table: dict[str, list[str]] = {}
    sizes = (1, 10, 100)
    for count in sizes:
        plugin = compile_plugin(source, f"many{count}", f"-DCOUNT={count}")
        rebuilt = compile_plugin(source, f"rebuilt{count}", f"-DCOUNT={count + 1}")
        chosen, results = f"--plugin={plugin}", SCRATCH / "many/results.json"
        commands: dict[str, list[object]] = {
            "list": ["list", chosen],
            "measure": [chosen, f"--out={results.parent}"],
            "report": ["report", results, f"--out={SCRATCH}/again"],
            "profile": ["profile", chosen, f"--out={SCRATCH}/profile"],
            "gate, two files": ["gate", f"--baseline={results}", results],
            "gate, stored baseline": ["gate", f"--baseline={results}", chosen],
            "gate, baseline build": ["gate", f"--baseline={plugin}", f"--plugin={rebuilt}"],
        }
        for name, arguments in commands.items():
            table.setdefault(name, []).append(f"{timed(HARNESS, *arguments, statuses=(0, 1, 3))[0]:.3g} s")
    print(markdown(["command", *(f"{count:,}" for count in sizes)], ([name, *times] for name, times in table.items())))


def many_families() -> None:
    source = SCRATCH / "families.cpp"
    source.write_text("#include <benchmark/benchmark.h>\nstatic int all = [] { for (int i = 0; i < 10000; ++i)\n"
                      "benchmark::RegisterBenchmark(('f' + std::to_string(i)).c_str(), [](benchmark::State& s) { for (auto _ : s)"
                      " benchmark::DoNotOptimize(std::string(99, 'x')); }); return 0; }();\n")
    chosen = f"--plugin={compile_plugin(source, 'families')}"
    print(f"10,000 families: list one shard {timed(HARNESS, 'list', chosen, '--shard=7/5000')[0]:.2f} s,"
          f" measure one row with --quick {timed(HARNESS, chosen, '--scenario=f7777', '--quick')[0]:.2f} s")


def large_files() -> None:
    for count in (10_000, 100_000):
        entries = [{"name": f"group{i // 10}/{i}", "run_type": "iteration", "iterations": 1000, "real_time": 1.5 + i,
                    "cpu_time": 1.5 + i, "time_unit": "ns", "items_per_second": 1e6} for i in range(count)]
        file = SCRATCH / "large.json"
        file.write_text(json.dumps({"benchmarks": entries}, indent=2))
        print(f"{count:,} rows: report {timed(HARNESS, 'report', file)[0]:.2f} s,"
              f" with --out {timed(HARNESS, 'report', file, f'--out={SCRATCH}/large')[0]:.2f} s,"
              f" gate {timed(HARNESS, 'gate', f'--baseline={file}', file)[0]:.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (suites, main_job, matrix, steadiness, scaling, many_families, large_files)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    parser.add_argument("--program", nargs=argparse.REMAINDER, help="instead, compare this benchmark program, with its arguments")
    given = parser.parse_args()
    if given.program:
        compare(Path(given.program[0]).resolve(), *given.program[1:])
    for chosen_part in [] if given.program else given.only:
        parts[chosen_part]()
