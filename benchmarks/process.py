"""Times a command as a whole process, and watches the memory of all its children."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

HARNESS = [sys.executable, "-m", "harness"]


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.peak_bytes / 1e9:.2f} GB"


def measure(*command, cwd=None, exit_code=0):
    start, peak, done = time.perf_counter(), 0, threading.Event()
    process = psutil.Popen(
        list(map(str, command)), cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )

    def watch():
        nonlocal peak
        while not done.wait(0.2):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))

    threading.Thread(target=watch, daemon=True).start()
    errors = process.communicate()[1]
    seconds = time.perf_counter() - start
    done.set()
    if process.returncode != exit_code:
        raise SystemExit(f"{command} exited with {process.returncode}:\n{errors.decode()}")
    return Cost(seconds, peak)


def print_table(header, rows):
    """Markdown, a row at a time as it is measured."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
