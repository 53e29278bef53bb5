"""The loop under every workflow: ask the planner, execute, store, until nothing is missing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from time import monotonic

from threadpoolctl import threadpool_limits

from harness import outputs
from harness.data.dataset import Dataset
from harness.execution.executor import Execution, Executor
from harness.planning.plan import Plan
from harness.planning.planner import Needs, Planner
from harness.report.words.notices import worded
from harness.results import folder as files
from harness.results.store import DamagedStore, Store, open_store
from harness.results.tables import ScoredFolds, Scorer

_HOLD_SECONDS = 1  # quick fits are scored together, at a third of the cost


class Runner:
    """Serves any number of plans from one store, and counts their fits together."""

    def __init__(self, store: Store, executor: Executor, execution: Execution) -> None:
        self.store, self.execution, self._executor = store, execution, executor
        self.fitted = 0

    def score(
        self,
        plan: Plan,
        metrics: Sequence[str] = (),
        meanwhile: Callable[[], object] = lambda: None,
        then: int = 0,
    ) -> ScoredFolds:
        """`meanwhile` is called while the workers are busy. `then` fits are known to follow."""
        planner = Planner(plan, self.store)
        scorer = Scorer(planner, self.store, metrics or plan.spec.metrics, worded)
        datasets = {planned.dataset.name: planned.dataset for planned in plan.datasets}

        def on_arrival(keys: list[str]) -> None:
            meanwhile()
            scorer.prepare(keys)

        while (needs := planner.ask()).now:
            self.execute(needs._replace(later=needs.later + then), datasets, on_arrival)
        return scorer.table()

    def execute(
        self,
        needs: Needs,
        datasets: dict[str, Dataset],
        on_arrival: Callable[[list[str]], object] = lambda _: None,
    ) -> None:
        total = self.fitted + len(needs.now) + needs.later
        with closing(self._executor.run(needs.now, datasets)) as batches:
            next(batches)
            if not self.fitted:
                self._tell(total)
            on_arrival([])
            held, due = list[str](), 0.0
            for batch in filter(None, batches):
                self.store.put(batch)  # before it counts as done, so that no kill can lose it
                for record in batch:
                    held.append(record.key)
                    self.fitted += 1
                    self._tell(total)
                if monotonic() >= due:
                    on_arrival(held)
                    self.store.release()
                    held, due = [], monotonic() + _HOLD_SECONDS

    def _tell(self, total: int) -> None:
        if self.execution.progress:
            self.execution.progress(self.fitted, total)


@contextmanager
def runner_in(folder: Path, execution: Execution, fresh: bool = False) -> Iterator[Runner]:
    """Holds a results folder, and stores the fits there."""
    path = folder / files.STORE
    with files.claim(folder):
        if fresh and path.exists():
            try:
                with open_store(path, write=True) as store:
                    store.verify()
            except DamagedStore:
                outputs.set_aside(path, "damaged")
        with open_store(path, write=True) as store, _runner(store, execution) as runner:
            if fresh:
                store.forget()
            yield runner


@contextmanager
def scratch_runner(execution: Execution) -> Iterator[Runner]:
    """Fits everything afresh, and keeps nothing."""
    with open_store() as store, _runner(store, execution) as runner:
        yield runner


@contextmanager
def _runner(store: Store, execution: Execution) -> Iterator[Runner]:
    """Our own sums get one thread, since idle ones would spin on the workers' cores."""
    with threadpool_limits(1, "blas"), closing(execution.executor()) as executor:
        yield Runner(store, executor, execution)
