"""A worker process, and the supervision that turns its crash or hang into one failed fit.

Every fit runs in such a process, at `--jobs 1` and on a cluster too. The process announces each
resampling and fit as it starts, so the supervisor knows what to blame and when the time is up.
This module imports little, so that workers can start before the coordinator has loaded.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from multiprocessing import resource_tracker
from typing import TYPE_CHECKING, Any, NamedTuple

import psutil
from joblib import cpu_count
from joblib.externals.loky.backend import get_context
from joblib.externals.loky.backend import resource_tracker as loky_resource_tracker

from harness.errors import HarnessError

if TYPE_CHECKING:
    from harness.data.dataset import Dataset
    from harness.engine.work import Outcome, Task

# Thread counts change how neighbours tie and how sums round.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_IDLE_SECONDS = 300
_idle: list["Worker"] = []
_lock = threading.RLock()


class Surroundings(NamedTuple):
    """What users' classes may rely on in the coordinator's process."""

    path: list[str]
    folder: str
    environment: dict[str, str]

    def adopt(self) -> None:
        sys.path[:] = self.path
        os.chdir(self.folder)
        os.environ.clear()
        os.environ.update(self.environment | _ONE_THREAD)


class Worker:
    def __init__(self) -> None:
        self.session = ""
        self.stopped = False
        self._timer: threading.Timer | None = None
        self._start()

    def run(
        self,
        task: "Task",
        dataset: "Dataset",
        timeout: float | None,
        surroundings: Surroundings | None = None,
    ) -> Iterator["Outcome"]:
        from harness.engine.work import Outcome

        self.session = self.session or task.session
        jobs = list(reversed(task.jobs))
        while jobs and not self.stopped:
            phase, ending = "", ""
            try:
                self._send(replace(task, jobs=tuple(reversed(jobs))), dataset, surroundings)
                while jobs and self._has_news(timeout if phase else None, len(jobs)):
                    message = self._pipe.recv()
                    if isinstance(message, HarnessError):
                        raise message
                    if isinstance(message, Outcome):
                        jobs.pop()
                        yield message
                    else:
                        phase = message
                ending = f"timed out after {timeout} s"
            except (EOFError, OSError):
                ending = self._cause_of_death()
            if jobs and not self.stopped:
                # Without its sample no model can run; a fit's failure is its own.
                shared = slice(1, 2 if phase == "resampling" else 3)
                lost = {job.key for job in jobs if job[shared] == jobs[-1][shared]}
                yield from (
                    Outcome(key, "failed", f"the {phase or 'worker'} {ending}") for key in lost
                )
                jobs = [job for job in jobs if job.key not in lost]
                with _lock:
                    self._kill()
                    if not self.stopped:
                        self._start()

    def stop(self) -> None:
        with _lock:
            self.stopped = True
            self._kill()

    def _start(self) -> None:
        context = get_context("loky")  # a new interpreter: LightGBM hangs after a fork
        self._pipe, theirs = context.Pipe()
        lifeline, self._lifeline = context.Pipe(duplex=False)
        self._process = context.Process(
            target=_serve, args=(theirs, lifeline), daemon=True, env=_ONE_THREAD
        )
        self._dataset: object = None
        with _lock, _free_to_spawn():
            self._process.start()
        theirs.close()
        lifeline.close()

    def _send(self, task: "Task", dataset: "Dataset", surroundings: Surroundings | None) -> None:
        is_new = self._dataset != (dataset.fingerprint, dataset.classes)
        self._dataset = dataset.fingerprint, dataset.classes
        self._pipe.send((task, dataset if is_new else None, surroundings))

    def _has_news(self, timeout: float | None, jobs_left: int) -> bool:
        if self._pipe.poll():
            return True
        # Waking for each of many tiny fits would cost a tenth of a core, so let some gather.
        time.sleep(min(0.02, jobs_left / 2000))
        return bool(self._pipe.poll(timeout))

    def _kill(self) -> None:
        with suppress(OSError, AttributeError):  # Windows has no process groups
            os.killpg(self._process.pid, signal.SIGKILL)
        if self._process.is_alive():
            with suppress(psutil.Error):
                psutil.Process(self._process.pid).kill()
            self._process.join()

    def _cause_of_death(self) -> str:
        self._process.join(5)
        code = self._process.exitcode
        if code is None or code >= 0:
            return f"crashed its process (exit code {code})"
        name = signal.Signals(-code).name
        return (
            "was killed (SIGKILL), perhaps for memory" if name == "SIGKILL" else f"crashed ({name})"
        )


def cores(jobs: int | None) -> int:
    """`jobs` as joblib reads it: by default, or at -1, all cores."""
    if jobs == 0:
        raise HarnessError("jobs must be 1 or more.")
    jobs = jobs or -1
    return jobs if jobs > 0 else max(1, int(cpu_count()) + 1 + jobs)


def warm_up(count: int) -> None:
    """Starts workers now, so that they import their libraries while we do."""
    with _lock:
        for _ in range(count - len(_idle)):
            _rest(Worker())


@contextmanager
def lease(session: str) -> Iterator[Worker]:
    """A worker that has run no user code but this session's."""
    with _lock:
        for worker in _idle[:]:
            if worker.session not in ("", session) or not worker._process.is_alive():
                _retire(worker)
        worker = _idle.pop() if _idle else Worker()
        if worker._timer:
            worker._timer.cancel()
    try:
        yield worker
    except BaseException:
        worker.stop()
        raise
    if not worker.stopped:
        _rest(worker)


def retire_idle() -> None:
    for worker in _idle[:]:
        _retire(worker)


def _rest(worker: Worker) -> None:
    with _lock:
        _idle.append(worker)
        worker._timer = threading.Timer(_IDLE_SECONDS, _retire, [worker])
        worker._timer.daemon = True
        worker._timer.start()


def _retire(worker: Worker) -> None:
    with _lock:
        if worker in _idle:
            _idle.remove(worker)
            worker.stop()


@contextmanager
def _free_to_spawn() -> Iterator[None]:
    """Lets a daemon, as Dask's workers are, start a child, which is born deaf to Ctrl-C."""
    current = multiprocessing.current_process()
    daemon, current.daemon = current.daemon, False
    block = getattr(signal, "pthread_sigmask", None)
    if block:  # starting either of these later would lift the block
        resource_tracker.ensure_running()
        loky_resource_tracker.ensure_running()
    mask = block and block(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        current.daemon = daemon
        if block:
            block(signal.SIG_SETMASK, mask)


def _serve(pipe: Any, lifeline: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the coordinator decides when to stop
    if os.name == "posix":  # what a user's class starts must die with us, and not hold our pipe
        os.setpgid(0, 0)
        os.register_at_fork(after_in_child=pipe.close)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    _die_with_parent(lifeline)
    multiprocessing.current_process().daemon = False  # users' classes may start processes
    os.dup2(2, 1)  # and what they print is not part of the table
    sys.dont_write_bytecode = True

    gc.disable()  # importing makes many objects and no garbage
    from harness.engine.perform import Performer

    gc.freeze()
    gc.enable()
    performer = Performer(pipe.send)
    with suppress(EOFError, ConnectionError):
        while True:
            task, dataset, surroundings = pipe.recv()
            if surroundings:
                surroundings.adopt()
            if dataset:
                performer.dataset = dataset
            try:
                performer.perform(task)
            except HarnessError as refusal:
                pipe.send(refusal)


def _die_with_parent(lifeline: Any) -> None:
    """Nothing is ever sent on `lifeline`: it only closes, when the parent is gone."""
    if sys.platform == "linux":  # the kernel then ends us, even inside native code
        import fcntl

        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    def wait() -> None:
        with suppress(OSError):
            lifeline.poll(None)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
