"""The grid written out: its cells, and the key of each fit."""

import hashlib
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from harness.data.dataset import Dataset, Fold
from harness.data.folds import Splits
from harness.engine.work import Job
from harness.spec.model import Cell, Spec, Threshold
from harness.techniques.provenance import IN_EVERY_FIT, Provenance, digest, version_of

if TYPE_CHECKING:
    from harness.techniques.build import Technique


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


def _rows_digest(fold: Fold) -> list[str]:
    return [
        hashlib.sha256(np.ascontiguousarray(rows, dtype="<i8").data).hexdigest() for rows in fold
    ]
