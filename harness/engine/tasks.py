"""Packs a plan's missing jobs into tasks, by rough estimates of their time and memory."""

import uuid
from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import cloudpickle
import numpy as np

from harness.data.dataset import MAX_LEVELS, Dataset
from harness.engine.plan import DatasetPlan, Plan, PlannedCell
from harness.engine.work import Job, Task
from harness.errors import HarnessError

if TYPE_CHECKING:
    from harness.techniques.build import Technique

_TASKS_PER_WORKER = 8  # enough that no worker waits long for the last one
_SMALLEST_SPLIT = 0.25  # seconds: under this, sharing a fold's work beats spreading it
_JOBS_PER_TASK = 200

_Batch = tuple[int, float, list[Job]]  # a fold, rough seconds, jobs


def make_tasks(plan: Plan, stored: Container[str], workers: int) -> list[Task]:
    """Tasks for what is not `stored`: a dataset at a time, and its longest first."""
    families = [list(_families(plan, planned, stored)) for planned in plan.datasets]
    total = sum(cost for listed in families for _, cost, _ in listed)
    target = max(total / workers / _TASKS_PER_WORKER, _SMALLEST_SPLIT)
    pickles = {key: _pickled(technique) for key, technique in plan.techniques.items()}
    session = uuid.uuid4().hex if plan.provenance.foreign else ""
    tasks = []
    by_size = sorted(zip(plan.datasets, families, strict=True), key=lambda p: -p[0].dataset.X.size)
    for planned, listed in by_size:
        folds = {fold: planned.splits.fold(fold) for fold in {fold for fold, _, _ in listed}}
        for fold, _, jobs in sorted(_packed(listed, target), key=lambda batch: -batch[1]):
            used = {key: pickles[key] for job in jobs for key in (job.resampler, job.model)}
            tasks.append(
                Task(
                    planned.dataset.name, planned.fold_keys[fold], folds[fold],
                    plan.spec.setup, tuple(jobs), used,
                    plan.provenance.versions, plan.provenance.sources, session,
                )
            )  # fmt: skip
    return tasks


def _families(plan: Plan, planned: DatasetPlan, stored: Container[str]) -> Iterator[_Batch]:
    """Missing jobs that share their first resampling step, with their rough cost."""
    width = prepared_width(planned.dataset)
    millions = {key: _rows_after(planned, t) * width / 1e6 for key, t in plan.techniques.items()}
    speed = {key: sum(p.traits.cost for p in t.parts) for key, t in plan.techniques.items()}
    first = {key: [p.key for p in t.parts[:1]] for key, t in plan.techniques.items()}
    for fold in range(len(planned.splits)):
        missing = (job for job in planned.jobs(fold) if job.key not in stored)
        for _, family in groupby(missing, key=lambda job: first[job.resampler]):
            jobs = list(family)
            for start in range(0, len(jobs), _JOBS_PER_TASK):
                some = jobs[start : start + _JOBS_PER_TASK]
                cost = sum(millions[key] * speed[key] for key in {j.resampler for j in some})
                for job in some:
                    fits = job.threshold.folds if job.threshold else 1
                    cost += fits * (0.003 + (0.02 + millions[job.resampler]) * speed[job.model])
                yield fold, cost, some


def _packed(families: Sequence[_Batch], target: float) -> list[_Batch]:
    """Joins a fold's cheap families, up to `target` seconds."""
    batches: list[_Batch] = []
    for fold, cost, jobs in sorted(families, key=lambda family: family[:2]):
        if batches and batches[-1][0] == fold:
            _, so_far, earlier = batches[-1]
            if so_far + cost <= target and len(earlier) + len(jobs) <= _JOBS_PER_TASK:
                batches[-1] = fold, so_far + cost, earlier + jobs
                continue
        batches.append((fold, cost, jobs))
    return batches


def _inner_folds(cell: PlannedCell) -> int:
    tuning = max(
        (t.tune_folds for t in (cell.resampler, cell.model) if len(t.candidates) > 1), default=0
    )
    return (1 + tuning) * (1 + cell.threshold.folds * bool(cell.threshold.tune)) - 1


def prepared_width(dataset: Dataset) -> int:
    """The columns of the matrix that samplers and models get, at most."""
    codes = dataset.X[:, dataset.n_numeric :]
    levels = np.nan_to_num(codes).max(axis=0, initial=0) + 1 + np.isnan(codes).any(axis=0)
    return dataset.n_numeric + int(levels.clip(max=MAX_LEVELS).sum())


def _rows_after(planned: DatasetPlan, resampler: "Technique") -> int:
    """Roughly the most rows that a resampler holds at once."""
    counts = np.bincount(planned.dataset.y)
    rows = int(counts.sum())
    for sampler in (part.estimator for part in resampler.parts):
        if getattr(sampler, "_sampling_type", "") == "over-sampling":
            strategy = sampler.sampling_strategy
            if isinstance(strategy, dict):
                rows += sum(strategy.values())
            else:
                share = strategy if isinstance(strategy, float) else 1
                rows = max(rows, int(np.maximum(counts, share * counts.max()).sum()))
    return rows


def bytes_per_worker(planned: DatasetPlan) -> float:
    """The raw and prepared rows, three copies of the largest sample, and any inner folds."""
    resamplers = {cell.resampler.key: cell.resampler for cell in planned.cells}
    sample = max(_rows_after(planned, resampler) for resampler in resamplers.values())
    inner = max(_inner_folds(cell) for cell in planned.cells)
    return (
        8.0 * prepared_width(planned.dataset) * ((2 + inner) * len(planned.dataset.y) + 3 * sample)
    )


def _pickled(technique: "Technique") -> bytes:
    try:
        return bytes(cloudpickle.dumps(technique))
    except Exception as error:
        raise HarnessError(f"{technique.name} cannot be sent to a worker: {error}.") from error
