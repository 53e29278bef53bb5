"""Runs tasks on this machine's cores."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from joblib import Parallel, delayed

from harness.data.dataset import Dataset
from harness.engine.pool import lease, retire_idle
from harness.engine.serve import Surroundings
from harness.engine.work import Outcome, Task
from harness.engine.worker import Worker
from harness.errors import HarnessError

Deliver = Callable[[Outcome], None]

_INTERPRETER_BYTES = 300e6


def run_locally(
    tasks: Sequence[Task],
    datasets: Mapping[str, Dataset],
    deliver: Deliver,
    jobs: int,
    timeout: float | None,
    meanwhile: Callable[[], object],
) -> None:
    """Calls `deliver` with each outcome as it arrives, one call at a time."""
    busy: set[Worker] = set()
    turn, over = threading.Lock(), threading.Event()
    surroundings = Surroundings(sys.path[:], str(Path.cwd()), dict(os.environ))

    def supervise(task: Task) -> None:
        if over.is_set():
            return
        with lease(task.session) as worker:
            busy.add(worker)
            dataset = datasets[task.dataset]
            for outcome in worker.run(
                task, dataset, timeout, surroundings if task.session else None
            ):
                with turn:
                    if over.is_set():
                        worker.stop()
                    else:
                        deliver(outcome)
            busy.discard(worker)

    try:
        # The threads only wait on their worker processes.
        parallel = Parallel(jobs, "threading", return_as="generator", batch_size=1)
        with running(parallel(map(delayed(supervise), tasks))) as finished:
            meanwhile()
            list(finished)
    finally:
        with turn:
            over.set()
        for worker in list(busy):
            worker.stop()
        if any(task.session for task in tasks):
            retire_idle()


@contextmanager
def running(results: Generator[Any, None, None]) -> Iterator[Iterator[Any]]:
    """Closes joblib's results without its warning about the tasks that an error leaves behind."""
    try:
        yield results
    finally:
        with warnings.catch_warnings(action="ignore"):
            results.close()


def workers_that_fit(needs: Mapping[str, float], wanted: int) -> int:
    """How many workers the memory can hold, given the bytes that each dataset needs in one."""
    name = max(needs, key=needs.__getitem__)
    need, free = needs[name] + _INTERPRETER_BYTES, free_memory()
    if needs[name] > free:
        raise HarnessError(
            f"{name}: its dense matrix and resampled copies need about {need / 1e9:,.1f} GB, and "
            f"{free / 1e9:,.1f} GB are free. Use fewer rows or columns, drop columns with many "
            "levels, or lower the over-samplers' sampling_strategy."
        )
    return max(1, min(wanted, int(free // need)))


def free_memory() -> float:
    """Bytes available, within a container's limit if there is one."""
    limit = Path("/sys/fs/cgroup/memory.max")
    text = limit.read_text().strip() if limit.exists() else ""
    return float(min(psutil.virtual_memory().available, int(text) if text.isdigit() else 2**63))
