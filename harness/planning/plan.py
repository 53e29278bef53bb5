"""The grid written out: each dataset's folds and cells, and the key of a fit."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import joblib

from harness.data.dataset import MAX_LEVELS, Dataset
from harness.data.folds import Folds, Split
from harness.fitting.records import FitRequest
from harness.planning.earlier import Earlier
from harness.runtime.rules import DecisionRule
from harness.spec.model import Cell, Setup, Spec, Threshold
from harness.spec.preprocess import Preprocess
from harness.techniques.provenance import IN_EVERY_FIT, Provenance, digest, version_of

if TYPE_CHECKING:
    from harness.techniques.build import Pipeline, Technique


@dataclass(frozen=True, eq=False)
class PlannedCell:
    names: Cell
    resampler: "Technique"
    model: "Technique"
    threshold: Threshold
    members: tuple["Technique", ...] = ()  # the models that a blend chooses among
    runs_in_full: bool = False  # whether a race must not stop it

    @cached_property
    def rule(self) -> DecisionRule:
        return self.threshold.rule

    @property
    def techniques(self) -> tuple["Technique", ...]:
        return self.resampler, self.model, *self.members


@dataclass(frozen=True, eq=False)
class DatasetPlan:
    """One dataset under one seed."""

    folds: Folds
    setup: Setup
    cells: tuple[PlannedCell, ...]
    tested: tuple[Split, ...]  # the outer folds, or the holdout

    @property
    def dataset(self) -> Dataset:
        return self.folds.dataset

    def request(self, split: Split, pipeline: "Pipeline") -> FitRequest:
        key = digest(self._seen_by(pipeline), split.key, [step.key for step in pipeline.steps])
        return FitRequest(key, self.dataset.name, split, self.setup, pipeline)

    def on_holdout(self) -> "DatasetPlan":
        return replace(self, tested=(self.folds.holdout,))

    def _seen_by(self, pipeline: "Pipeline") -> object:
        """What of the data and the setup bears on a pipeline's fits."""
        if pipeline.is_raw:
            return self._frame
        names_columns = any(step.chosen_columns is not None for step in pipeline.samplers)
        return (self._matrix, self.dataset.identity) if names_columns else self._matrix

    @cached_property
    def _matrix(self) -> str:
        """Times and given folds are left out: they bear on a fit only through its rows."""
        data, features = self.dataset, self.dataset.schema.features
        order = sorted(range(len(features)), key=lambda at: features[at].position)
        seen = order if self.setup.preprocess.encode == "ordinal" else None
        # What is encoded by the target is cross-fitted, whole units at a time.
        is_encoded = any(c.prose or (c.levels or 0) >= MAX_LEVELS for c in features)
        units = joblib.hash(data.metadata.units) if is_encoded else None
        return digest(
            data.digest, [c.kind for c in features], seen, units, self._shared(self.setup)
        )

    @cached_property
    def _frame(self) -> str:
        data, setup = self.dataset, self.setup._replace(preprocess=Preprocess())
        assert data.frame
        return digest(data.frame.digest, data.y.tobytes(), self._shared(setup))

    def _shared(self, setup: Setup) -> object:
        data = self.dataset
        return data.classes, joblib.hash(data.metadata.weight), data.prevalence, setup, _versions()


def _versions() -> list[str | None]:
    return [version_of(package) for package in IN_EVERY_FIT]


@dataclass(frozen=True)
class Plan:
    spec: Spec
    datasets: tuple[DatasetPlan, ...]
    # The outcome of an earlier race, to replay in place of a new one: the folds that each
    # dropped cell ran, under one seed.
    dropped: Mapping[Cell, int] | None = None
    # The results' cells in order, each with the earlier folder that has its scores, if one has.
    # Those may include cells that cannot be fitted here, which `datasets` lacks.
    rows: Mapping[Cell, Earlier | None] = field(default_factory=dict)

    @property
    def cells(self) -> Iterator[PlannedCell]:
        return (cell for planned in self.datasets for cell in planned.cells)

    @cached_property
    def provenance(self) -> Provenance:
        techniques = {technique for cell in self.cells for technique in cell.techniques}
        return Provenance.of_all(step.provenance for each in techniques for step in each.steps)

    @cached_property
    def taken(self) -> dict[Cell, Earlier]:
        return {cell: earlier for cell, earlier in self.rows.items() if earlier}

    def only(self, cells: Container[Cell]) -> "Plan":
        rows = {cell: earlier for cell, earlier in self.rows.items() if cell in cells}
        present = {cell.dataset for cell in rows}
        kept = (
            replace(p, cells=tuple(c for c in p.cells if c.names in cells)) for p in self.datasets
        )
        datasets = tuple(p for p in kept if p.cells or p.dataset.name in present)
        return replace(self, datasets=datasets, rows=rows)

    def to_fit(self) -> "Plan":
        """The cells that no earlier folder has."""
        return self.only(self.rows.keys() - self.taken) if self.taken else self

    def on_holdout(self) -> "Plan":
        held = (p.on_holdout() for p in self.datasets if len(p.folds.splits.holdout))
        return Plan(self.spec, tuple(held))


def user_code(techniques: Iterable["Technique"]) -> dict[str, dict[str, str]]:
    """The hashes of the users' modules that each technique rests on, for those that have any."""
    sources = {
        technique.name: Provenance.of_all(step.provenance for step in technique.steps).sources
        for technique in techniques
    }
    return {name: modules for name, modules in sources.items() if modules}
