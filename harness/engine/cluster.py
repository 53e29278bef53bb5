"""Runs tasks on a Dask cluster, through joblib's backend."""

import pickle
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from time import monotonic
from typing import Any, Self

from distributed import Client, KilledWorker, Queue, get_client
from joblib import Parallel, delayed
from joblib._dask import DaskDistributedBackend

from harness.data.dataset import Dataset
from harness.engine.pool import lease
from harness.engine.schedule import Deliver, running
from harness.engine.work import Outcome, Task
from harness.errors import HarnessError
from harness.techniques.provenance import differences

CONNECT_SECONDS = 10
WORKER_SECONDS = 20
QUEUE_SECONDS = 3600  # a caller's own client may be waiting on a batch queue
_ATTEMPTS = 2
_GATHER_SECONDS = 0.05


@contextmanager
def connect(scheduler: str | Client) -> Iterator[Client]:
    """A client that has at least one worker."""
    if not isinstance(scheduler, str):
        _await_worker(scheduler, QUEUE_SECONDS)
        yield scheduler
        return
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HarnessError(
            f"no Dask scheduler answers at {scheduler} ({error}). Start one with `dask scheduler`."
        ) from error
    try:
        _await_worker(client, WORKER_SECONDS)
        yield client
    finally:
        client.close(timeout=1)


def capacity(client: Client) -> int:
    return max(1, sum(client.nthreads().values()))


def run_on_cluster(
    tasks: Sequence[Task],
    datasets: Mapping[str, Dataset],
    deliver: Deliver,
    client: Client,
    timeout: float | None,
) -> None:
    """Calls `deliver` with each outcome. What a lost worker took is sent again."""
    _refuse_other_versions(client, tasks[0].versions)

    with _Inbox(client, deliver) as inbox:

        def attempt(tasks: Sequence[Task]) -> list[Task]:
            """Runs tasks, and returns what is left of those that were lost with a worker."""
            _await_worker(client, WORKER_SECONDS)
            needed = [datasets[name] for name in {task.dataset for task in tasks}]
            backend = _Backend(client=client, scatter=needed)
            parallel = Parallel(-1, backend, return_as="generator_unordered", batch_size=1)
            calls = (
                delayed(_run)(t, datasets[t.dataset], timeout, inbox.queue.name) for t in tasks
            )
            with running(parallel(calls)) as results:
                for result in results:
                    if isinstance(result, list):
                        inbox.accept(result)
                    elif not isinstance(result, KilledWorker | CancelledError):
                        raise HarnessError(f"On the cluster, {result}") from result
            return inbox.unfinished(tasks)

        while tasks:
            lost = attempt(tasks)
            if len(lost) == len(tasks):  # no progress: try the first task's jobs alone, to find why
                suspect = lost.pop(0)
                for job in suspect.jobs:
                    if all(attempt([replace(suspect, jobs=(job,))]) for _ in range(_ATTEMPTS)):
                        _await_worker(client, WORKER_SECONDS)  # or it was the cluster that went
                        inbox.accept([Outcome(job.key, "failed", "it keeps killing Dask workers")])
            tasks = lost


def _run(task: Task, dataset: Dataset, timeout: float | None, inbox: str) -> list[Outcome]:
    """On a Dask worker. Outcomes are also sent ahead, unless they come thick and fast."""
    outcomes: list[Outcome] = []
    sent, since = 0, monotonic()
    with lease(task.session) as worker:
        for outcome in worker.run(task, dataset, timeout):
            outcomes.append(outcome)
            if monotonic() - since > _GATHER_SECONDS and len(outcomes) < len(task.jobs):
                with suppress(KeyError):  # the coordinator has gone
                    Queue(inbox, get_client()).put(pickle.dumps(outcomes[sent:]))
                sent, since = len(outcomes), monotonic()
    return outcomes


class _Inbox:
    """Delivers each outcome once, whether it comes ahead of its task's end or with it."""

    def __init__(self, client: Client, deliver: Deliver) -> None:
        self.queue = Queue(client=client)
        self._deliver, self._turn, self._over = deliver, threading.Lock(), threading.Event()
        self._delivered: set[str] = set()

    def __enter__(self) -> Self:
        threading.Thread(target=self._collect, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._turn:
            self._over.set()
        with suppress(Exception):  # the scheduler may be gone
            self.queue.close()

    def accept(self, outcomes: list[Outcome]) -> None:
        with self._turn:
            for outcome in outcomes:
                if outcome.key not in self._delivered and not self._over.is_set():
                    self._deliver(outcome)
                    self._delivered.add(outcome.key)

    def unfinished(self, tasks: Sequence[Task]) -> list[Task]:
        left = ((t, tuple(job for job in t.jobs if job.key not in self._delivered)) for t in tasks)
        return [replace(task, jobs=jobs) for task, jobs in left if jobs]

    def _collect(self) -> None:
        with suppress(Exception):  # whatever goes wrong here recurs, and is raised, at a task's end
            while not self._over.wait(_GATHER_SECONDS):
                for message in self.queue.get(batch=True):
                    self.accept(pickle.loads(message))


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    def effective_n_jobs(self, n_jobs: int) -> int:
        # joblib would run everything in this process if told of just one thread, and it sends
        # twice this many tasks ahead, which must also feed workers that join later.
        return 4 * capacity(self.client) + 16

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Any:
        """Makes a task's loss its result; joblib would wait for it for ever."""

        def finish(future: Future[Any]) -> None:
            result = future.exception() or future.result()
            callback(result if isinstance(result, list) else [result])

        future = super().submit(func, lambda _: None)
        future.add_done_callback(finish)
        return future


def _await_worker(client: Client, seconds: float) -> None:
    try:
        client.submit(int, pure=False).result(seconds)  # a task makes adaptive clusters scale up
    except Exception as error:
        cause = f"had no worker for {seconds} s. Start some with `dask worker ADDRESS`"
        if client.status != "running":
            cause = "lost its scheduler. Start it again"
        raise HarnessError(f"the Dask cluster {cause}; finished fits are kept.") from error


def _refuse_other_versions(client: Client, versions: dict[str, str | None]) -> None:
    try:
        found = client.run(differences, versions, {})
    except Exception as error:
        raise HarnessError(
            f"a Dask worker cannot run the harness ({error}). Install it on every worker."
        ) from error
    if refused := [f"worker {name}: {text}." for name, text in found.items() if text]:
        raise HarnessError(*refused, "Workers must have the coordinator's library versions.")
