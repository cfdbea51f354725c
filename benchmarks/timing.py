"""Clocks, gauges and Markdown tables."""

import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable
from typing import Any


def seconds(work: Callable[[], Any], repeats: int = 5) -> float:
    """The median time of warm calls. A call that takes over three seconds is timed once."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        if len(times) > 1 and times[-1] > 3:
            break
    return statistics.median(times[1:])


def extra_megabytes(work: Callable[[], Any]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def in_fresh_process(statement: str) -> tuple[float, float]:
    """Seconds for the statement, and the peak resident megabytes of the whole process (on Linux)."""
    script = (
        "import time; from replication import run_study; run_study(sample_sizes=99, replications=2)\n"
        f"start = time.perf_counter(); {statement}\n"
        "print(time.perf_counter() - start, open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    elapsed, kilobytes = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split()
    return float(elapsed), int(kilobytes) / 1e3


def milliseconds(elapsed: float) -> str:
    return f"{1e3 * elapsed:,.0f}" if elapsed >= 0.01 else f"{1e3 * elapsed:.2g}"


def print_table(title: str, header: list[str], rows: Iterable[list[Any]]) -> None:
    print(f"\n### {title}\n\n| " + " | ".join(header) + " |\n|---|" + "--:|" * (len(header) - 1))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
