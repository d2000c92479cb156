#!/usr/bin/env python3
"""Measures and rewrites docs/findings.md."""

import json

from common import ROOT, SCRATCH, markdown, measure

CONFIGS = ["debug", "release", "lto"]
LOCKS = ["sync/atomic_increment", "sync/atomic_increment_x2", "sync/mutex"]
PROMISES = ["cycle/pooled", "cycle/local", "cycle/std_promise"]
ENDINGS = ["cycle/pooled", "cancel/pooled", "error_code/pooled", "exception/pooled", "cancel_throw/pooled",
           "exception_throw/pooled", "cycle/std_promise", "cancel_throw/std_promise", "exception_throw/std_promise"]

TAILS = ["cycle/pooled", "cycle/std_promise", "handoff/pooled", "handoff/std_promise", "cancel/pooled", "exception/pooled"]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{round(value, 2):.3g}"


def main() -> None:
    chosen = [f"--scenario={name}" for name in sorted({*LOCKS, *PROMISES, *ENDINGS})]
    _, rows = measure(*chosen, "--config=" + ",".join(CONFIGS), "--instructions", f"--out={SCRATCH}/findings")
    results = json.loads((SCRATCH / "findings/results.json").read_text())
    cells = {(row["scenario"], row["config"]): row for row in rows}

    def figure(scenario: str, column: str = "ns", config: str = "release") -> float:
        return float(cells[scenario, config][f"{column}_per_cycle"])

    def ratio(slower: str, faster: str) -> str:
        return number(figure(slower) / figure(faster))

    def release_table(scenarios: list[str]) -> str:
        columns = ["ns", "bytes", "allocations", "instructions", "locked", "syscalls"]
        return markdown(["per cycle, in `release`", *columns],
                        ([f"`{name}`", *(number(figure(name, column)) for column in columns)] for name in scenarios))

    endings = markdown(["per cycle", *CONFIGS], (
        [f"`{name}`", *(f"{number(figure(name, 'ns', config))} ns, {number(figure(name, 'bytes', config))} B" for config in CONFIGS)]
        for name in ENDINGS))
    _, tails = measure(*(f"--scenario={name}" for name in TAILS), "--allocator=all", f"--out={SCRATCH}/tails")
    stored_tails = [row["tail"] for row in json.loads((SCRATCH / "tails/results.json").read_text())["rows"]]

    def jitter(percent: float) -> str:
        values = [point["jitter_ns"] for tail in stored_tails for point in tail["percentiles"]
                  if point["percent"] == percent and "jitter_ns" in point]
        return f"{number(min(values))} to {number(max(values))} ns"

    def gains(group: str) -> str:
        p999 = {(row["scenario"], row["allocator"]): float(row["ns_p999"]) for row in tails}
        ratios = [p999[f"{group}/std_promise", allocator] / ns for (name, allocator), ns in p999.items() if name == f"{group}/pooled"]
        return f"{number(min(ratios))} to {number(max(ratios))}"

    tail_columns = ["p50", "p99", "p999", "max"]
    tail_table = markdown(["ns, in `release`", "allocator", "p50", "p99", "p99.9", "max"], (
        [f"`{row['scenario']}`", row["allocator"], *(number(float(row[f"ns_{name}"])) for name in tail_columns)] for row in tails))
    machine = results["machines"][0]
    (ROOT / "docs/findings.md").write_text(f"""# Findings

`benchmarks/findings.py` measures and writes this page. The figures are from one run, on glibc's allocator unless said, with
{results["toolchains"][0]["compiler"]} on {machine["system"]}, on {machine["cpus"]} CPUs of an {machine["cpu"]}.

## Two atomic increments, or an empty lock?

Locking and unlocking an uncontended `std::mutex` takes {ratio("sync/mutex", "sync/atomic_increment_x2")} times as long as two atomic increments.

{release_table(LOCKS)}
## The pooled source, or `std::promise`?

To create, complete and read, `std::promise` takes {ratio("cycle/std_promise", "cycle/pooled")} times as long as the pooled source, which takes
{ratio("cycle/pooled", "sync/atomic_increment")} times as long as one atomic increment.

{release_table(PROMISES)}
## What do success, cancellation and an exception cost?

Read as a value, a cancellation takes {ratio("cancel/pooled", "cycle/pooled")} times as long as a success, and an exception {ratio("exception/pooled", "cycle/pooled")} times. Read by throw and
catch, they take {ratio("cancel_throw/pooled", "cycle/pooled")} and {ratio("exception_throw/pooled", "cycle/pooled")} times as long.

{endings}
## What does the pool do for the tail?

Depending on the allocator, the p99.9 of `std::promise` is {gains("cycle")} times that of the pooled source for a plain cycle, and
{gains("handoff")} times for a handoff to another thread. A cancellation stays in the pool too, but an exception needs the allocator.

Each figure includes about {number(stored_tails[0]["clock_ns"])} ns for the clock. The machine alone adds {jitter(99.9)} at p99.9,
and {jitter(100)} at the maximum, so a maximum of that size says nothing of the code.

{tail_table}""")


if __name__ == "__main__":
    main()
