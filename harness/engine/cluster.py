"""Runs tasks on a Dask cluster, through joblib's backend."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from distributed import Client, KilledWorker
from joblib import Parallel, delayed
from joblib._dask import DaskDistributedBackend

from harness.data.dataset import Dataset
from harness.engine.schedule import Deliver, running
from harness.engine.work import Outcome, Task
from harness.engine.worker import lease
from harness.errors import HarnessError
from harness.techniques.provenance import differences

CONNECT_SECONDS = 10
WORKER_SECONDS = 20
QUEUE_SECONDS = 3600  # a caller's own client may be waiting on a batch queue
_ATTEMPTS = 2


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
    """Calls `deliver` with each task's outcomes. Tasks that a lost worker took are sent again."""
    _refuse_other_versions(client, tasks[0].versions)

    def attempt(tasks: Sequence[Task]) -> list[Task]:
        """Runs tasks, and returns those that were lost with a worker."""
        _await_worker(client, WORKER_SECONDS)
        backend = _Backend(client=client, scatter=[datasets[n] for n in {t.dataset for t in tasks}])
        parallel = Parallel(-1, backend, return_as="generator_unordered", batch_size=1)
        calls = (delayed(_run)(task, datasets[task.dataset], timeout) for task in tasks)
        lost = set()
        with running(parallel(calls)) as results:
            for result in results:
                if isinstance(result, list):
                    for outcome in result:
                        deliver(outcome)
                elif isinstance(result.error, KilledWorker | CancelledError):
                    lost.add(id(result.task))
                else:
                    raise HarnessError(f"On the cluster, {result.error}") from result.error
        return [task for task in tasks if id(task) in lost]

    while tasks:
        lost = attempt(tasks)
        if len(lost) == len(tasks):  # no progress: try the first task's jobs alone, to find why
            suspect = lost.pop(0)
            for job in suspect.jobs:
                if all(attempt([replace(suspect, jobs=(job,))]) for _ in range(_ATTEMPTS)):
                    _await_worker(client, WORKER_SECONDS)  # or it was the cluster that went
                    deliver(Outcome(job.key, "failed", "it keeps killing Dask workers"))
        tasks = lost


class _Lost(NamedTuple):
    task: Task
    error: BaseException


def _run(task: Task, dataset: Dataset, timeout: float | None) -> list[Outcome]:
    with lease(task.session) as worker:
        return list(worker.run(task, dataset, timeout))


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    def effective_n_jobs(self, n_jobs: int) -> int:
        # joblib would run everything in this process if told of just one thread, and it sends
        # twice this many tasks ahead, which must also feed workers that join later.
        return 4 * capacity(self.client) + 16

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Any:
        """Makes a task's loss its result; joblib would wait for it for ever."""
        task = func.items[0][1][0]

        def finish(future: Future[Any]) -> None:
            result = future.exception() or future.result()
            callback(result if isinstance(result, list) else [_Lost(task, result)])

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
