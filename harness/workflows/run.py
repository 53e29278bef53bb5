"""`run`: plan a grid, fit what is missing, score it, and publish the folder."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

import pandas as pd

from harness import outputs
from harness.analysis.verdict import Verdict
from harness.data.difficulty import Profile, profile
from harness.execution.executor import Execution
from harness.planning.grid import Grid
from harness.planning.plan import Plan, PlannedCell
from harness.planning.planner import Planner
from harness.results import folder as files
from harness.results.encodings import csv_text
from harness.results.manifest import Manifest
from harness.results.store import NotStored, open_store
from harness.results.study import Study
from harness.results.tables import NAMES
from harness.spec.model import Cell
from harness.techniques.provenance import LIBRARIES, digest, own_source, version_of
from harness.workflows.describe import describe, spec_from
from harness.workflows.earlier import remarks, require_apart, verified, with_taken
from harness.workflows.importance import with_importance
from harness.workflows.publish import publish
from harness.workflows.runner import Runner, runner_in
from harness.workflows.uncertainty import with_uncertainty


def run(grid: Grid, out: Path, execution: Execution, *, fresh: bool = False) -> Study:
    if not fresh and grid.spec.is_plain and (study := unchanged(grid, out, execution)):
        return study
    execution.start_workers()
    with grid.imports():
        plan = grid.plan()
        require_apart(grid.earlier, out)
        with runner_in(out, execution, fresh) as runner:
            return conclude(grid, plan, out, runner)


def conclude(grid: Grid, plan: Plan, out: Path, runner: Runner) -> Study:
    """Measures a plan and publishes it, unless the folder already says the same."""
    study = measure(grid, plan, out, runner)
    same = not runner.fitted and unchanged(grid, out, runner.execution, study.folds)
    return same or publish(grid, plan, study, runner.execution.report)


def measure(grid: Grid, plan: Plan, out: Path, runner: Runner) -> Study:
    @cache
    def profiles() -> dict[str, Profile]:
        """The part of the report that needs no score, done while the workers fit."""
        if runner.execution.report:
            import_module("harness.report.page.html")
        return {dataset.name: profile(dataset) for dataset in grid.datasets}

    notices = remarks(plan)
    if plan.taken and grid.made_by != "merge":
        notices.append(verified(plan, runner.execution))
    new = plan.to_fit()
    scored = runner.score(new, meanwhile=profiles, then=len(new.on_holdout().datasets))
    scored = with_taken(scored, plan, runner.store)
    runner.store.put_source_rows({p.dataset.name: p.dataset.source_rows for p in plan.datasets})
    record = describe(grid, plan, scored, out, profiles())
    record = record.model_copy(
        update={"inputs": _inputs(grid, out, scored.folds), "notices": (*notices, *record.notices)}
    )
    study = Study(out, record, scored.folds, tuple(dict.fromkeys(plan.spec.metrics)))
    study = with_uncertainty(study)
    if len(record.datasets) == 1:
        with suppress(NotStored):  # a cell that was taken may have come without predictions
            study = with_importance(study, plan.datasets[0].dataset, runner.store)
    if plan.spec.cv.holdout and not plan.spec.shard:  # only the whole study's choice may see it
        chosen = Verdict(study).chosen_cells()
        study = replace(study, holdout=on_holdout(plan, chosen, study, study.metrics, runner))
    return study


def on_holdout(
    plan: Plan, cells: Sequence[Cell], study: Study, metrics: Sequence[str], runner: Runner
) -> pd.DataFrame:
    """Fits each dataset's one cell on all its cross-validated rows, and scores the holdout."""

    def as_trained(cell: PlannedCell) -> PlannedCell:
        """Equal blends choose afresh, as they did for the holdout scores that are stored."""
        if not (blend := cell.model.entry.blend) or blend.weights == "equal":
            return cell
        members = {member.name: member for member in cell.members}
        return replace(cell, members=tuple(members[n] for n in study.blend_members(cell.names)))

    held = plan.only(cells).on_holdout()
    datasets = (replace(each, cells=tuple(map(as_trained, each.cells))) for each in held.datasets)
    return runner.score(replace(held, datasets=tuple(datasets)), metrics).folds


def census(grid: Grid, out: Path, fresh: bool) -> pd.DataFrame:
    """Each cell's fits and how many are stored. What cells share is counted with the first."""
    files.read_manifest(out)  # refuses a newer format
    with grid.imports(), open_store(out / files.STORE) as store:
        if fresh:
            store.forget()
        planner = Planner(grid.plan().to_fit(), store)
        planner.ask()
        keys: dict[Cell, set[str]] = {}
        for place, found in planner.resolutions.items():
            keys.setdefault(place.cell.names, set()).update(found.requests, found.guessed)
        rows, counted = [], set[str]()
        for cell, needed in keys.items():
            new = needed - counted
            counted |= new
            rows.append((*cell, len(new), len(new & store.finished)))
        for planned in planner.plan.on_holdout().datasets:  # whichever cell is chosen takes a fit
            held = Planner(Plan(grid.spec, (planned,)), store)
            held.ask()
            is_stored = any(
                found.requests.keys() <= store.finished for found in held.resolutions.values()
            )
            rows.append(
                (planned.dataset.name, "(the choice)", "", "on the holdout", 1, int(is_stored))
            )
    return pd.DataFrame(rows, columns=[*NAMES, "fits", "stored"])


def unchanged(
    grid: Grid, out: Path, execution: Execution, folds: pd.DataFrame | None = None
) -> Study | None:
    """The folder's study, if a run would change nothing. A plain spec needs no `folds` to tell."""
    record = Manifest.read(out)
    if not record or record.inputs != _inputs(grid, out, folds) or grid.has_problems:
        return None
    if not record.vouches_for(out, *record.files, *[files.REPORT] * execution.report):
        return None
    study = Study.read(out)
    fits = {key for t in (study.folds, study.holdout) if t is not None for key in t["fit"] if key}
    fits = fits.difference(*(earlier.folds["fit"] for earlier in grid.earlier))
    with open_store(out / files.STORE) as store:
        return study if not study.has_failures and fits <= store.finished else None


def _inputs(grid: Grid, out: Path, folds: pd.DataFrame | None) -> str:
    """A hash of all that the folder's files are made from. Users' code shows in the scores."""
    return digest(
        spec_from(out, grid.opening).as_written(),  # the rest of a search follows from this
        [
            (
                d.fingerprint,
                d.classes,
                d.schema,
                d.notices,
                d.cautions,
                d.credit,
                d.source_rows.sum(),
                d.screening,
                d.metadata_digest,
            )
            for d in grid.datasets
        ],
        [version_of(package) for package in LIBRARIES],
        own_source(),
        grid.notices,
        [outputs.checksum_of(earlier.folder / files.MANIFEST) for earlier in grid.earlier],
        None if grid.spec.is_plain or folds is None else csv_text(folds),
    )
