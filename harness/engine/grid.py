"""From a spec as the user wrote it to a plan, with all its mistakes reported together."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from harness.data import catalog
from harness.data.dataset import Dataset
from harness.data.folds import Splits, draw_splits
from harness.data.load import load_dataset
from harness.engine.plan import DatasetPlan, Plan, PlannedCell
from harness.errors import HarnessError, suggest
from harness.spec.component import Component
from harness.spec.dataset import DatasetSpec
from harness.spec.document import Location
from harness.spec.model import Cell, Spec
from harness.spec.validate import Draft
from harness.techniques.classes import importing_from

if TYPE_CHECKING:
    from harness.techniques.build import Technique

MAX_FITS = 1_000_000


class Grid:
    """Reading the data needs none of the slow imports; `plan` does."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self.path, self.folder = (
            draft,
            draft.document.path,
            draft.document.folder.resolve(),
        )
        self.notices: list[str] = []
        self._origin: dict[str, int] = {}  # each dataset's entry in the spec
        filled = {"name": draft.name, "datasets": tuple(self._expanded())}
        self.spec: Spec = draft.spec.model_copy(update=filled)

    def imports(self) -> AbstractContextManager[None]:
        return importing_from(self.folder / path for path in self.spec.imports)

    @property
    def has_problems(self) -> bool:
        return bool(self._draft.problems)

    @cached_property
    def datasets(self) -> list[Dataset]:
        datasets = []
        for entry in self.spec.datasets:
            try:
                copies = self.spec.cv.duplicates == "auto"
                datasets.append(
                    load_dataset(self._located(entry), seed=self.spec.seed, group_copies=copies)
                )
            except HarnessError as error:
                self._blame(("datasets", self._origin[entry.name or ""]), error)
        return datasets

    def require_datasets(self) -> list[Dataset]:
        datasets = self.datasets
        self._draft.raise_problems()
        return datasets

    def plan(self, recorded: Mapping[str, Splits] | None = None) -> Plan:
        """Call inside `imports()`. `recorded` folds are replayed in place of new ones."""
        self._check_size()
        self._techniques(None)
        self._check_exclusions()
        self._draft.raise_problems()
        techniques = {}
        planned = []
        for dataset in self.datasets:
            try:
                splits = (recorded or {}).get(dataset.name)
                if not splits or splits.size != len(dataset.y):
                    splits = draw_splits(dataset, self.spec.cv, self.spec.seed)
            except HarnessError as error:
                self._blame(("datasets", self._origin[dataset.name]), error)
                continue
            if dataset.classes not in techniques:
                techniques[dataset.classes] = self._techniques(dataset.classes)
            if cells := tuple(self._cells(dataset.name, *techniques[dataset.classes])):
                planned.append(DatasetPlan(self.spec, dataset, splits, cells))
        self._draft.raise_problems()
        if not planned:
            raise HarnessError(
                self._draft.document.problem(("exclude",), "every cell is excluded.")
            )
        return Plan(self.spec, tuple(planned))

    def _expanded(self) -> Iterator[DatasetSpec]:
        seen: dict[str, DatasetSpec] = {}
        for at, entry in enumerate(self._draft.spec.datasets):
            try:
                matches = catalog.expand(self._located(entry))
            except HarnessError as error:
                self._blame(("datasets", at), error)
                if entry.credit:  # said once, after all the files that it explains
                    self._draft.problems.append((sys.maxsize, f"Source: {entry.credit}"))
                continue
            for match in (match.model_copy(update={"path": entry.path}) for match in matches):
                name = match.name or ""
                if name not in seen:
                    seen[name], self._origin[name] = match, at
                    yield match
                elif match != seen[name] or not entry.use:  # wildcards may overlap
                    self._draft.add(("datasets", at), _named_twice("dataset", name))

    def _located(self, entry: DatasetSpec) -> DatasetSpec:
        if entry.path is None:
            return entry
        path = entry.path.expanduser()
        if path.parts[:1] == ("$HARNESS_DATA",):
            path = Path(catalog.data_home(), *path.parts[1:])
        return entry.model_copy(update={"path": self.folder / path})

    def _blame(self, location: Location, error: HarnessError) -> None:
        for problem in error.args:
            self._draft.add(location, problem)

    def _check_size(self) -> None:
        """Counts the grid without writing it out."""
        spec = self.spec
        fits = len(spec.datasets) * spec.cv.folds * spec.cv.repeats * len(spec.thresholds)
        for entries in (spec.resamplers, spec.models):
            fits *= sum(entry.count("grid") * entry.count("tune") for entry in entries)
        if fits > MAX_FITS:
            self._draft.add(
                (), f"this grid has {fits:,} fits; the limit is {MAX_FITS:,}. Split it."
            )
            self._draft.raise_problems()

    def _techniques(self, classes: tuple[str, ...] | None) -> list[list["Technique"]]:
        from harness.techniques.build import Builder

        built = []
        for role, entries in self.spec.components.items():
            techniques: dict[str, Technique] = {}
            for at, entry in enumerate(entries):
                builder = Builder(self.spec.seed, classes)
                for variant in entry.variants("grid"):
                    if variant.label in techniques:
                        builder.problems.append(((), _named_twice(role, variant.label)))
                    techniques[variant.label] = builder.build(variant, role)
                for location, problem in builder.problems:
                    self._draft.add((f"{role}s", at, *_as_written(entry, location)), problem)
            built.append(list(techniques.values()))
        return built

    @cached_property
    def _aliases(self) -> dict[str, dict[str, set[str]]]:
        """What `exclude` may call each thing: its own name, or that of its whole grid."""

        def names(entries: Iterable[Component]) -> dict[str, set[str]]:
            return {v.label: {v.label, e.label} for e in entries for v in e.variants("grid")}

        return {
            "dataset": {
                d.name or "": {d.name or "", d.use or d.name or ""} for d in self.spec.datasets
            },
            "resampler": names(self.spec.resamplers),
            "model": names(self.spec.models),
            "threshold": {t.label: {t.label} for t in self.spec.thresholds},
        }

    def _check_exclusions(self) -> None:
        if len(self._aliases["threshold"]) < len(self.spec.thresholds):
            self._draft.add(("thresholds",), "two thresholds have the same name; remove one.")
        for at, exclusion in enumerate(self.spec.exclude):
            for key, names in exclusion:
                known = sorted(set().union(*self._aliases[key].values()))
                for name in (name for name in names if name not in known):
                    problem = f'exclude: this spec has no {key} "{name}".{suggest(name, known)}'
                    self._draft.add(("exclude", at, key), problem)

    def _cells(
        self, dataset: str, resamplers: list["Technique"], models: list["Technique"]
    ) -> Iterator[PlannedCell]:
        for resampler, model, threshold in product(resamplers, models, self.spec.thresholds):
            cell = Cell(dataset, resampler.name, model.name, threshold.label)
            if not any(
                all(
                    not names or self._aliases[key][getattr(cell, key)] & {*names}
                    for key, names in rule
                )
                for rule in self.spec.exclude
            ):
                yield PlannedCell(cell, resampler, model, threshold)


def _as_written(entry: Component, location: Location) -> Location:
    """Points at `grid` or `tune` for a parameter that was given there."""
    if location[:1] == ("params",) and len(location) > 1:
        section = (
            "grid" if location[1] in entry.grid else "tune" if location[1] in entry.tune else ""
        )
        return (section or "params", *location[1:])
    return location


def _named_twice(kind: str, name: str) -> str:
    return f'two {kind}s are called "{name}". Give one of them a "name".'
