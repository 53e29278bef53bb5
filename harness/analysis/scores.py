"""A study's scores, with a row for each method and a column for each dataset."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from harness.analysis.influences import influences
from harness.analysis.uncertainty import Score
from harness.data import catalog
from harness.results.manifest import Influence
from harness.results.study import Study
from harness.results.tables import fold_weights
from harness.runtime.arrays import Floats, Ints, Mask
from harness.scoring.metrics import metric_named
from harness.spec.model import Cell

_MOST_MEASURED = 60  # the cells behind these are judged by their fold scores alone


class Method(NamedTuple):
    """A cell without its dataset."""

    resampler: str
    model: str
    threshold: str

    @classmethod
    def of(cls, cell: Cell) -> "Method":
        return cls(*cell[1:])

    def seen_by(self, metric: str) -> str:
        """The names that a metric tells apart. No threshold changes a metric of scores."""
        return " / ".join(self if metric_named(metric).follows_threshold else self[:2])

    def __str__(self) -> str:
        return " / ".join(self[:2] if self.threshold == "default" else self)


METHOD = list(Method._fields)


class Scores:
    def __init__(self, study: Study, may_run_own: bool = False) -> None:
        """A user's own metric is run only with `may_run_own`, since it may not be importable."""
        self.study, folds = study, study.folds
        self.metric = study.metrics[0]
        self.datasets: list[str] = list(study.record.datasets)
        self.is_single = len(self.datasets) == 1
        self.methods = methods_in(folds[METHOD].drop_duplicates())
        self.row = {method: at for at, method in enumerate(self.methods)}
        self.column = {name: at for at, name in enumerate(self.datasets)}
        self.no_resampling = _no_resampling(study, self.methods)
        self.margin = self.margin_of(self.metric)
        # What has been needed of the jackknife so far, by dataset and metric.
        self.influences: dict[tuple[str, str], Mapping[str, Influence]] = {}
        rows = folds.groupby(METHOD, sort=False).ngroup().to_numpy()
        self._places = rows * len(self.datasets) + folds["dataset"].map(self.column).to_numpy(int)
        self.weights = fold_weights(folds, study.spec.cv.weighted).to_numpy()
        self._is_ok = (folds["status"] == "ok").to_numpy()
        self._matrices: dict[str, Floats] = {}
        self.may_run_own = may_run_own

    def __getitem__(self, column: str) -> Floats:
        """Means over folds. NaN for a cell that is absent, incomplete or without this metric."""
        if column not in self._matrices:
            values = self.study.folds[column].to_numpy(float)
            self._matrices[column] = self._averaged(np.where(self._is_ok, values, np.nan))
        return self._matrices[column]

    def of(self, methods: Sequence[Method], column: str) -> Floats:
        """The rows of these methods."""
        return self[column][[self.row[method] for method in methods]]

    def spreads(self, metric: str) -> Floats:
        """The standard deviation of the folds behind each mean, as in summary.csv."""
        if (key := f"{metric}_std") not in self._matrices:
            means = self[metric].ravel()[self._places]
            squares = (self.study.folds[metric].to_numpy(float) - means) ** 2
            self._matrices[key] = np.sqrt(self._averaged(squares))
        return self._matrices[key]

    @cached_property
    def has_lost(self) -> Mask:
        """Where a cell failed or the race stopped it. Any other gap is one that does not apply."""
        return self._averaged(self.study.folds["status"].isin(["failed", "dropped"]).to_numpy()) > 0

    @cached_property
    def sources(self) -> Ints:
        """A number for each dataset, shared by those with one source or with the same rows."""
        records = self.study.record.datasets
        sources = np.arange(len(records))
        named = [each.source or _known_source(self.study, name) for name, each in records.items()]
        for names in (named, [each.fingerprint for each in records.values()]):
            for at, name in enumerate(names):
                sources[sources == sources[at]] = sources[names.index(name)]
        return np.asarray(np.unique(sources, return_inverse=True)[1])

    def by_source(self, values: Floats) -> Floats:
        """A column for each source, with the mean of those of its datasets that have a value."""
        shape = len(values), int(self.sources.max()) + 1
        places = (shape[1] * np.arange(shape[0])[:, None] + self.sources).ravel()
        sums, counts = (
            np.bincount(places, each.ravel(), shape[0] * shape[1]).reshape(shape)
            for each in (np.nan_to_num(values), np.isfinite(values))
        )
        return np.asarray(sums / np.where(counts, counts, np.nan))

    def margin_of(self, metric: str) -> float:
        """In money, the spec's margin is a share of the least that is at stake in any dataset."""
        if not metric_named(metric).needs_costs:
            return self.study.spec.margin
        at_stake = self.study.folds.groupby("dataset")["at_stake"].mean().min()
        return float(f"{self.study.spec.margin * at_stake:.2g}")

    def scored(self, metric: str) -> list[Method]:
        """The methods that completed a dataset. For a metric of scores, each pipeline once."""
        known = np.isfinite(self[metric]).sum(axis=1).tolist()
        methods = [method for method, count in zip(self.methods, known, strict=True) if count]
        methods.sort(key=lambda each: (-known[self.row[each]], each.threshold != "default"))
        return sorted(distinct(methods, metric), key=self.row.__getitem__)

    def on(self, dataset: str, metric: str, methods: Sequence[Method]) -> list[Score]:
        """These complete methods' scores on one dataset, with their uncertainty."""
        known = self.influences.get((dataset, metric), {})
        if not self.is_single or (dataset, metric) not in self.influences:
            # Over several datasets only a few cells are ever asked about.
            cells = {
                each.seen_by(metric): Cell(dataset, *each)
                for each in (self._leaders if self.is_single else methods)
                if np.isfinite(self[metric][self.row[each], self.column[dataset]])
                and each.seen_by(metric) not in known
            }
            known = {**known, **influences(self.study, metric, cells, self.may_run_own)}
            self.influences[dataset, metric] = known
        values = self.study.folds[metric].to_numpy(float)
        return [
            self.score(
                cell := Cell(dataset, *each),
                metric,
                values[self.rows_of(cell)],
                known.get(each.seen_by(metric)),
            )
            for each in methods
        ]

    def score(self, cell: Cell, metric: str, values: Floats, found: Influence | None) -> Score:
        """From a value for each of a cell's rows in `folds`. Seeds are averaged within a fold."""
        rows, per_repeat = self.rows_of(cell), self.study.record.datasets[cell.dataset].folds
        repeat, fold = self._fold_numbers[rows].T
        places = np.unique(repeat * per_repeat + fold, return_inverse=True)[1]
        folds = np.bincount(places, values) / np.bincount(places)
        mean = float(np.average(values, weights=self.weights[rows]))
        if found is None:
            return Score(metric, mean, folds, per_repeat)
        return Score(metric, mean, folds, per_repeat, found.values, found.excess)

    def rows_of(self, cell: Cell) -> Ints:
        """A cell's positions in `folds`."""
        place = self.row[Method.of(cell)] * len(self.datasets) + self.column[cell.dataset]
        order, places = self._by_place
        return order[slice(*places.searchsorted([place, place + 1]))]

    @cached_property
    def _by_place(self) -> tuple[Ints, Ints]:
        order = self._places.argsort(kind="stable")
        return order, self._places[order]

    @cached_property
    def alike(self) -> dict[str, list[Method]]:
        """The methods that the metric which ranks cannot tell apart, by the name that it sees."""
        groups: dict[str, list[Method]] = {}
        for method in self.methods:
            groups.setdefault(method.seen_by(self.metric), []).append(method)
        return groups

    @cached_property
    def _leaders(self) -> list[Method]:
        ranked, baseline = (
            methods_in(self.study.ranking(self.datasets[0])),
            self.study.spec.baseline,
        )
        own = [each for each in ranked if baseline in each[:2]]
        return ranked[:_MOST_MEASURED] + own[:_MOST_MEASURED]

    @cached_property
    def _fold_numbers(self) -> Ints:
        return np.asarray(self.study.folds[["repeat", "fold"]], dtype=np.intp)

    def _averaged(self, of_folds: Floats) -> Floats:
        size, weights = len(self.methods) * len(self.datasets), self.weights
        sums, counts = (np.bincount(self._places, v, size) for v in (of_folds * weights, weights))
        return np.asarray(sums / np.where(counts, counts, np.nan)).reshape(-1, len(self.datasets))


def methods_in(table: Any) -> list[Method]:
    return [*map(Method, *(table[name].tolist() for name in METHOD))]


def distinct(methods: Iterable[Method], metric: str) -> list[Method]:
    """The first of each set of methods that the metric cannot tell apart."""
    firsts: dict[str, Method] = {}
    for method in methods:
        firsts.setdefault(method.seen_by(metric), method)
    return list(firsts.values())


def by_model(methods: Iterable[Method]) -> dict[str, list[Method]]:
    groups: dict[str, list[Method]] = {}
    for method in methods:
        groups.setdefault(method.model, []).append(method)
    return groups


def _known_source(study: Study, dataset: str) -> str:
    """Earlier releases recorded none."""
    entry = study.entry(dataset)
    known = catalog.entries().get(entry.use) if entry.use else None
    return entry.source or (known.source if known else dataset)


def _no_resampling(study: Study, methods: Sequence[Method]) -> str | None:
    """The name of the resampler that does nothing, if the study has one."""
    renamed = [entry.label for entry in study.spec.resamplers if entry.use == "none"]
    present = {method.resampler for method in methods}
    return next((name for name in ("none", *renamed) if name in present), None)
