"""One run from end to end: plan, fit what is missing, score, report and publish."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from harness.analysis.difficulty import profile
from harness.engine import schedule
from harness.engine.grid import Grid
from harness.engine.plan import Plan
from harness.engine.tasks import bytes_per_worker, make_tasks
from harness.engine.work import Outcome
from harness.errors import HarnessError
from harness.results import folder as files
from harness.results.files import csv_text, splits_bytes
from harness.results.manifest import describe_run, portable_spec
from harness.results.store import DamagedStore, Store, open_store
from harness.results.study import Study, source_rows_record
from harness.results.tables import NAMES, score_folds
from harness.spec.document import to_yaml
from harness.spec.model import Cell
from harness.techniques.provenance import LIBRARIES, digest, own_source, version_of
from harness.words import some


@dataclass(frozen=True)
class Execution:
    """Where and how fits run. None of it changes a number."""

    jobs: int
    timeout: float | None = None
    scheduler: Any = None  # a Dask scheduler's address, or a Client
    progress: Callable[[int, int], None] | None = None  # told the fits done and to do


def run(grid: Grid, out: Path, execution: Execution, *, fresh: bool = False) -> Study:
    @cache
    def profiles() -> dict[str, Any]:
        """The part of the report that needs no score, done while the workers fit."""
        import_module("harness.report.dataset_figures")
        return {dataset.name: asdict(profile(dataset)) for dataset in grid.datasets}

    with grid.imports():
        plan = grid.plan()
        with files.claim(out), _writable_store(out, fresh) as store:
            stored = set() if fresh else store.finished()
            fitted = fit(plan, store, execution, stored, meanwhile=profiles)
            if not fitted and (study := unchanged(grid, out, plan)):
                return study
            study = _scored(grid, plan, out, store, profiles())
            if plan.spec.cv.holdout:
                holdout = on_holdout(plan, study.winners(), study.metrics, store, execution, stored)
                study = replace(study, holdout=holdout)
            _publish(grid, plan, study)
    return study


def unchanged(grid: Grid, out: Path, plan: Plan | None = None) -> Study | None:
    """The folder's study, if a run would change nothing. A plain spec needs no `plan` to tell."""
    manifest = files.read_manifest(out)
    if not manifest or manifest.get("inputs") != _inputs(grid, out, plan) or grid.has_problems:
        return None
    if not files.is_untouched(out, *manifest["files"]):
        return None
    study = Study.read(out)
    fits = {
        key for table in (study.folds, study.holdout) if table is not None for key in table["fit"]
    }
    with open_store(out / files.STORE) as store:
        return study if not study.has_failures and fits <= store.finished() else None


def census(grid: Grid, out: Path, fresh: bool) -> pd.DataFrame:
    """Each cell's fits and how many are stored. What cells share is counted with the first."""
    files.read_manifest(out)  # refuses a newer format
    with grid.imports(), open_store(out / files.STORE) as store:
        plan, stored = grid.plan(), set() if fresh else store.finished()
    rows = []
    for planned in plan.datasets:
        uncounted = {job.key for fold in range(len(planned.splits)) for job in planned.jobs(fold)}
        for cell in planned.cells:
            keys = {job.key for key in planned.fold_keys for job in cell.jobs(key)} & uncounted
            uncounted -= keys
            rows.append((*cell.names, len(keys), len(keys & stored)))
    return pd.DataFrame(rows, columns=[*NAMES, "fits", "stored"])


def fit(
    plan: Plan,
    store: Store,
    execution: Execution,
    stored: Collection[str] = (),
    meanwhile: Callable[[], object] = lambda: None,
) -> int:
    """Fits whatever is not `stored`, and says how much that was."""
    datasets = {planned.dataset.name: planned.dataset for planned in plan.datasets}
    tasks = make_tasks(plan, stored, execution.jobs)
    total, done = sum(len(task.jobs) for task in tasks), count(1)
    progress = execution.progress or (lambda _done, _total: None)

    def deliver(outcome: Outcome) -> None:
        store.put(outcome)
        progress(next(done), total)

    if tasks and execution.scheduler is None:
        needs = {planned.dataset.name: bytes_per_worker(planned) for planned in plan.datasets}
        jobs = schedule.workers_that_fit(needs, min(execution.jobs, len(tasks)))
        progress(0, total)
        schedule.run_locally(tasks, datasets, deliver, jobs, execution.timeout, meanwhile)
    elif tasks:
        cluster = _cluster()
        with cluster.connect(execution.scheduler) as client:
            tasks = make_tasks(plan, stored, cluster.capacity(client))
            progress(0, total)
            cluster.run_on_cluster(tasks, datasets, deliver, client, execution.timeout)
    return total


def on_holdout(
    plan: Plan,
    cells: Sequence[Cell],
    metrics: Sequence[str],
    store: Store,
    execution: Execution,
    stored: Collection[str] = (),
) -> pd.DataFrame:
    """Refits each dataset's one cell on all its cross-validated rows, and scores the holdout."""
    final = Plan(
        plan.spec, tuple(p.on_holdout() for p in plan.only(cells).datasets if len(p.splits.holdout))
    )
    fit(final, store, replace(execution, progress=None), stored)
    return score_folds(final.datasets, store, metrics)


def _scored(grid: Grid, plan: Plan, out: Path, store: Store, profiles: dict[str, Any]) -> Study:
    folds = score_folds(plan.datasets, store, plan.spec.metrics)
    manifest = describe_run(plan, folds)
    manifest["notices"][:0] = grid.notices
    manifest["spec"] = portable_spec(grid.spec, grid.folder, out)
    manifest["inputs"] = _inputs(grid, out, plan)
    for dataset in (planned.dataset for planned in plan.datasets):
        manifest["datasets"][dataset.name]["profile"] = profiles[dataset.name]
        store.put(source_rows_record(dataset))
    drifting = [
        d.name for d in grid.datasets if d.time is None and profiles[d.name]["drifting_features"]
    ]
    cv = plan.spec.cv
    if drifting and plan.spec.tunes and cv.shuffle and not cv.shuffle_inner:
        manifest["notices"].append(
            f"{some(drifting, 2)}: the rows drift from first to last, so unshuffled inner folds "
            "tune for other conditions than the test folds'. Set cv.shuffle_inner: true, or time."
        )
    return Study(out, manifest, folds, tuple(dict.fromkeys(plan.spec.metrics)))


def _publish(grid: Grid, plan: Plan, study: Study) -> None:
    from harness.report.html import page

    out, spec = study.folder, to_yaml(study.manifest["spec"]).encode()
    if (out / files.SPEC).exists():
        existing = (out / files.SPEC).read_bytes()
        if grid.path and grid.path.resolve() == (out / files.SPEC).resolve():
            spec = existing  # with the user's comments
        elif existing != spec and not files.is_untouched(out, files.SPEC):
            kept = files.set_aside(out / files.SPEC, "edited")
            study.manifest["notices"].append(f"Your edits of {files.SPEC} are kept as {kept.name}.")
    tables = {files.SUMMARY: study.summary, files.FOLDS: study.folds, files.HOLDOUT: study.holdout}
    contents = {
        **{name: csv_text(table).encode() for name, table in tables.items() if table is not None},
        files.SPEC: spec,
        files.SPLITS: splits_bytes({p.dataset.name: p.splits for p in plan.datasets}),
        files.REPORT: page(study).encode(),
    }
    files.publish(out, contents, study.manifest)


def _inputs(grid: Grid, out: Path, plan: Plan | None) -> str:
    """A hash of everything that the folder's files are made from."""
    return digest(
        portable_spec(grid.spec, grid.folder, out),
        [
            (d.fingerprint, d.classes, d.schema, d.notices, d.credit, d.source_rows.sum())
            for d in grid.datasets
        ],
        [version_of(package) for package in LIBRARIES],
        own_source(""),
        grid.notices,
        list(plan.techniques) if plan and not grid.spec.is_plain else None,
    )


@contextmanager
def _writable_store(out: Path, fresh: bool) -> Iterator[Store]:
    path = out / files.STORE
    if fresh and path.exists():
        try:
            with open_store(path, write=True) as store:
                store.verify()
        except DamagedStore:
            files.set_aside(path, "damaged")
    with open_store(path, write=True) as store:
        yield store


def _cluster() -> Any:
    try:
        from harness.engine import cluster
    except ImportError as error:
        raise HarnessError(
            'a cluster needs the extra "cluster": pip install ".[cluster]".'
        ) from error
    return cluster
