"""Refits a grid, apart from any stored fit, to compare it with a reference."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from harness import runner
from harness.analysis.causes import Causes
from harness.analysis.check import TOLERANCE, Check, compare_means, compare_tables
from harness.analysis.published import read_published
from harness.engine.grid import Grid
from harness.engine.plan import Plan
from harness.metrics import METRICS
from harness.results import folder as files
from harness.results.files import read_csv, read_splits
from harness.results.manifest import describe_run, portable_spec
from harness.results.store import Store, open_store
from harness.results.study import Study
from harness.results.tables import NAMES, score_folds
from harness.spec.model import Cell


def against_run(
    grid: Grid, folder: Path, tolerance: float | None, accept: bool, execution: runner.Execution
) -> Check:
    reference = Study.read(folder)
    expected = _tables(reference) | {"summary": read_csv(folder / files.SUMMARY)}
    written = reference.manifest["files"].keys() - {files.SPEC, files.REPORT}
    edited = [name for name in sorted(written) if not files.is_untouched(folder, name)]
    if accept:
        study = runner.run(grid, folder, execution, fresh=True)
    else:
        study = _replay(grid, reference, execution)
    causes = Causes(reference.manifest, study.manifest, edited)
    tolerance = TOLERANCE if tolerance is None else tolerance
    findings = compare_tables(expected, _tables(study), tolerance, bool(edited))
    return Check(str(folder), tuple(map(causes.explain, findings)), tuple(causes.environment()))


def against_table(
    grid: Grid, path: Path, tolerance: float | None, execution: runner.Execution
) -> Check:
    with grid.imports(), _scratch_store() as store:
        plan = grid.plan()
        table = read_published(
            path, [cell.names for p in plan.datasets for cell in p.cells], tolerance
        )
        plan = plan.only({Cell(*names) for names in table[NAMES].to_numpy()})
        runner.fit(plan, store, execution)
        folds = score_folds(plan.datasets, store, table["metric"].unique())
    return Check(str(path), tuple(compare_means(table, folds)))


def _replay(grid: Grid, reference: Study, execution: runner.Execution) -> Study:
    metrics = [column for column in reference.folds if column in METRICS]
    with grid.imports(), _scratch_store() as store:
        plan: Plan = grid.plan(read_splits(reference.folder / files.SPLITS))
        runner.fit(plan, store, execution)
        folds = score_folds(plan.datasets, store, metrics)
        holdout = None
        if reference.holdout is not None:
            winners = [Cell(*names) for names in reference.holdout[NAMES].to_numpy()]
            holdout = runner.on_holdout(plan, winners, metrics, store, execution)
    manifest = describe_run(plan, folds)
    manifest["spec"] = portable_spec(grid.spec, grid.folder, reference.folder)
    return replace(reference, manifest=manifest, folds=folds, holdout=holdout)


def _tables(study: Study) -> dict[str, pd.DataFrame]:
    tables = {"folds": study.folds, "summary": study.summary, "holdout": study.holdout}
    return {kind: table for kind, table in tables.items() if table is not None}


@contextmanager
def _scratch_store() -> Iterator[Store]:
    with (
        tempfile.TemporaryDirectory() as folder,
        open_store(Path(folder, files.STORE), write=True) as store,
    ):
        yield store
