"""What the benchmarks of the harness share. They need a finished scripts/build and a quiet machine."""

import csv
import io
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HARNESS = ROOT / "build/harness"
SCRATCH = ROOT / "build/benchmarks"
SCRATCH.mkdir(exist_ok=True)

Row = dict[str, str]


def timed(*command: object, statuses: Sequence[int] = (0,)) -> tuple[float, str]:
    """Its wall time in seconds, and its stdout."""
    start = time.monotonic()
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if result.returncode not in statuses:
        raise SystemExit(f"{command} exited with status {result.returncode}:\n{result.stdout}{result.stderr}")
    return time.monotonic() - start, result.stdout


def measure(*arguments: object, statuses: Sequence[int] = (0,)) -> tuple[float, list[Row]]:
    own = arguments.index("--") if "--" in arguments else len(arguments)
    seconds, output = timed(HARNESS, *arguments[:own], "--format=csv", *arguments[own:], statuses=statuses)
    return seconds, list(csv.DictReader(io.StringIO(output)))


def compile_plugin(source: Path, name: str, *flags: str) -> Path:
    plugin = SCRATCH / f"{name}.so"
    timed("g++", "-std=c++20", "-O2", "-shared", "-fPIC", *flags, source, "-o", plugin, "-lbenchmark")
    return plugin


def stock_program(name: str, *plugins: Path) -> Path:
    """The very same machine code under Google Benchmark alone, after a thread has run, as in the harness."""
    source = SCRATCH / "stock.cpp"
    source.write_text("#include <benchmark/benchmark.h>\n#include <thread>\n"
                      "static int started = (std::thread([] {}).join(), 0);\nBENCHMARK_MAIN();\n")
    if not (SCRATCH / "stock.o").exists():
        timed("g++", "-O2", "-c", source, "-o", SCRATCH / "stock.o")
    timed("g++", SCRATCH / "stock.o", "-o", SCRATCH / name, "-Wl,--no-as-needed", *plugins, "-lbenchmark")
    return SCRATCH / name


@contextmanager
def other_core(busy: bool) -> Iterator[None]:
    """A neighbour that compiles without pause: it competes for a CPU, the caches and the kernel."""
    stop = threading.Event()

    def compile_until_stopped() -> None:
        while busy and not stop.is_set():
            timed("g++", "-std=c++20", "-O2", "-S", "-o", "/dev/null", ROOT / "benchmarks/suites.cpp")

    neighbour = threading.Thread(target=compile_until_stopped)
    neighbour.start()
    try:
        yield
    finally:
        stop.set()
        neighbour.join()


def markdown(titles: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    rule = ["---"] + ["---:"] * (len(titles) - 1)
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in [titles, rule, *lines])
