"""The grid written out: its cells, the key of each fit, and tasks for the missing ones."""

import hashlib
import uuid
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

import cloudpickle
import numpy as np

from harness.data.dataset import MAX_LEVELS, Dataset, Fold
from harness.data.folds import Splits
from harness.engine.work import Job, Task
from harness.errors import HarnessError
from harness.spec.model import Cell, Spec, Threshold
from harness.techniques.provenance import IN_EVERY_FIT, Provenance, digest, version_of

if TYPE_CHECKING:
    from harness.techniques.build import Technique

_TASKS_PER_WORKER = 8  # enough that no worker waits long for the last one
_SMALLEST_SPLIT = 0.25  # seconds: under this, sharing a fold's work beats spreading it
_JOBS_PER_TASK = 200


@dataclass(frozen=True)
class PlannedCell:
    names: Cell
    resampler: "Technique"
    model: "Technique"
    threshold: Threshold

    def jobs(self, fold_key: str) -> list[Job]:
        """The fit, which all thresholds share, then the tuning of this one if it needs it."""
        fit = Job(
            digest(fold_key, self.resampler.key, self.model.key), self.resampler.key, self.model.key
        )
        if not self.threshold.tune:
            return [fit]
        key = digest(fit.key, self.threshold.tune, self.threshold.folds)
        return [fit, fit._replace(key=key, threshold=self.threshold)]


@dataclass(frozen=True)
class DatasetPlan:
    spec: Spec
    dataset: Dataset
    splits: Splits
    cells: tuple[PlannedCell, ...]

    @cached_property
    def fold_keys(self) -> list[str]:
        versions = [version_of(package) for package in IN_EVERY_FIT]
        common = (self.dataset.fingerprint, self.dataset.classes, self.spec.setup)
        folds = map(self.splits.fold, range(len(self.splits)))
        return [digest(common, versions, _rows_digest(fold)) for fold in folds]

    def jobs(self, fold: int) -> list[Job]:
        """A fold's jobs, with resamplers that start alike next to each other."""
        jobs: dict[str, Job] = {}
        pictured: set[str] = set()
        is_flat = self.dataset.X.shape[1] == 2  # then each model's boundary is drawn too
        for cell in sorted(self.cells, key=lambda c: [part.key for part in c.resampler.parts]):
            fit, *tuning = cell.jobs(self.fold_keys[fold])
            if fold == 0 and (is_flat or fit.resampler not in pictured):
                pictured.add(fit.resampler)
                fit = fit._replace(sketch=True)
            for job in (fit, *tuning * (self.dataset.positive is not None)):
                jobs.setdefault(job.key, job)
        return list(jobs.values())

    def on_holdout(self) -> "DatasetPlan":
        """One fold that trains on all the cross-validated rows and tests on those set aside."""
        rows, aside = self.splits.rows, self.splits.holdout
        size = self.splits.size
        splits = Splits(np.arange(size), aside[:0], ((rows, aside),), 1, size)
        return replace(self, splits=splits)

    @cached_property
    def width(self) -> int:
        return prepared_width(self.dataset)

    def rows_after(self, resampler: "Technique") -> int:
        """Roughly the most rows that a resampler holds at once."""
        counts = np.bincount(self.dataset.y)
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

    @property
    def bytes_per_worker(self) -> float:
        """The raw and prepared rows, three copies of the largest sample, and any inner folds."""
        sample = max(
            map(self.rows_after, {c.resampler.key: c.resampler for c in self.cells}.values())
        )
        inner = max(_inner_folds(cell) for cell in self.cells)
        return 8.0 * self.width * ((2 + inner) * len(self.dataset.y) + 3 * sample)


@dataclass(frozen=True)
class Plan:
    spec: Spec
    datasets: tuple[DatasetPlan, ...]

    @cached_property
    def techniques(self) -> dict[str, "Technique"]:
        cells = (cell for planned in self.datasets for cell in planned.cells)
        return {t.key: t for cell in cells for t in (cell.resampler, cell.model)}

    @cached_property
    def provenance(self) -> Provenance:
        whole = Provenance({package: version_of(package) for package in IN_EVERY_FIT})
        for part in (part for technique in self.techniques.values() for part in technique.parts):
            whole.versions |= part.provenance.versions
            whole.sources |= part.provenance.sources
            whole.foreign |= part.provenance.foreign
        return whole

    def only(self, cells: Container[Cell]) -> "Plan":
        kept = (
            replace(p, cells=tuple(c for c in p.cells if c.names in cells)) for p in self.datasets
        )
        return Plan(self.spec, tuple(planned for planned in kept if planned.cells))

    def tasks(self, stored: Container[str], workers: int) -> list[Task]:
        """Tasks for what is not `stored`: a dataset at a time, and its longest first."""
        families = [list(self._families(planned, stored)) for planned in self.datasets]
        total = sum(cost for listed in families for _, cost, _ in listed)
        target = max(total / workers / _TASKS_PER_WORKER, _SMALLEST_SPLIT)
        pickles = {key: _pickled(technique) for key, technique in self.techniques.items()}
        session = uuid.uuid4().hex if self.provenance.foreign else ""
        tasks = []
        by_size = sorted(
            zip(self.datasets, families, strict=True), key=lambda p: -p[0].dataset.X.size
        )
        for planned, listed in by_size:
            folds = {fold: planned.splits.fold(fold) for fold in {fold for fold, _, _ in listed}}
            for fold, _, jobs in sorted(_packed(listed, target), key=lambda batch: -batch[1]):
                used = {key: pickles[key] for job in jobs for key in (job.resampler, job.model)}
                tasks.append(
                    Task(
                        planned.dataset.name, planned.fold_keys[fold], folds[fold],
                        self.spec.setup, tuple(jobs), used,
                        self.provenance.versions, self.provenance.sources, session,
                    )
                )  # fmt: skip
        return tasks

    def _families(self, planned: DatasetPlan, stored: Container[str]) -> Iterator["_Batch"]:
        """Missing jobs that share their first resampling step, with their rough cost."""
        millions = {
            key: planned.rows_after(t) * planned.width / 1e6 for key, t in self.techniques.items()
        }
        speed = {key: sum(p.traits.cost for p in t.parts) for key, t in self.techniques.items()}
        first = {key: [p.key for p in t.parts[:1]] for key, t in self.techniques.items()}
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


def prepared_width(dataset: Dataset) -> int:
    """The columns of the matrix that samplers and models get, at most."""
    codes = dataset.X[:, dataset.n_numeric :]
    levels = np.nan_to_num(codes).max(axis=0, initial=0) + 1 + np.isnan(codes).any(axis=0)
    return dataset.n_numeric + int(levels.clip(max=MAX_LEVELS).sum())


_Batch = tuple[int, float, list[Job]]  # a fold, rough seconds, jobs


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


def _rows_digest(fold: Fold) -> list[str]:
    return [
        hashlib.sha256(np.ascontiguousarray(rows, dtype="<i8").data).hexdigest() for rows in fold
    ]


def _pickled(technique: "Technique") -> bytes:
    try:
        return bytes(cloudpickle.dumps(technique))
    except Exception as error:
        raise HarnessError(f"{technique.name} cannot be sent to a worker: {error}.") from error
