"""Scores stored predictions into `folds.csv`'s rows, and averages those into `summary.csv`'s."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from harness.errors import FitFailed, NotApplicable
from harness.notes import Note
from harness.planning.plan import DatasetPlan
from harness.planning.planner import CellFold, Planner
from harness.results.store import Store, basis_key
from harness.runtime.arrays import Floats, Ints
from harness.runtime.prediction import Prediction
from harness.scoring.basis import Lookup, with_metadata
from harness.scoring.batch import MOST_ROWS, batches
from harness.scoring.formulas import f_score
from harness.scoring.metrics import metric_named
from harness.scoring.no_skill import largest_amounts
from harness.spec.model import Cell
from harness.spec.objects import plain
from harness.spec.vary import Vary

Row = dict[str, Any]

NAMES = list(Cell._fields)
# The verdict compares methods on these, and tests for skill with ROC-AUC too. So every fold is
# scored on them, whatever the spec lists.
VERDICT_METRICS = ("pr_auc", "f1", "recall", "brier")

# With costs, per row: all that the positives cost to miss, and the savings of two ways to flag
# that need no model.
COST_COLUMNS = ("at_stake", "savings_all", "savings_largest")

_DETAILS = [
    *("confusion", "mean_probability", "counts_before", "counts_after", "n_test"),
    *("cutoff", "params", "notes", "seconds", "fit"),
]
_SEVERITY = ["ok", "dropped", "skipped", "failed"]
_NO_TEXT = dict.fromkeys(["reason", "confusion", "counts_after", "params", "notes", "fit"], "")


class ScoredFolds(NamedTuple):
    folds: pd.DataFrame
    notes: dict[Cell, dict[Note, None]]  # each cell's, once, in order
    arithmetic: tuple[str, ...] = ()  # several, where fits were made on unlike processors


class Scorer:
    """Makes the rows of `folds.csv`. `worded` gives a note's text for the column "notes"."""

    def __init__(
        self,
        planner: Planner,
        store: Store,
        metrics: Sequence[str],
        worded: Callable[[Note], str] = str,
    ) -> None:
        self._planner, self._store, self._worded = planner, store, worded
        self._has_costs = any(entry.costs for entry in planner.plan.spec.datasets)
        always = [*VERDICT_METRICS, "roc_auc", *["savings"] * self._has_costs]
        self._metrics = list(dict.fromkeys([*metrics, *always]))
        self._rows: dict[CellFold, Row] = {}
        self._blank = cache(_blank_row)

    def prepare(self, keys: Iterable[str]) -> None:
        """Scores the folds that these fits complete, so that little is left after the last one."""
        self._score(self._planner.completed_by(keys))

    def table(self) -> ScoredFolds:
        """A row for each fold of each cell. The planner must need no more fits."""
        planner, store, spec = self._planner, self._store, self._planner.plan.spec
        self._score(planner.resolutions)
        rows, notes = [], dict[Cell, dict[Note, None]]()
        for place in planner.resolutions:
            rows.append(row := self._rows[place])
            if row["status"] == "ok":
                notes.setdefault(place.cell.names, {}).update(dict.fromkeys(row["noted"]))
        datasets = {planned.dataset for planned in planner.plan.datasets}
        store.put_metadata((spec.entry(each.name), each.metadata) for each in datasets)
        store.put_bases(found.basis for found in planner.resolutions.values() if found.basis)
        place_columns = ["repeat", "fold", *["seed"] * bool(spec.seeds)]
        columns = [*NAMES, *place_columns, "status", "reason", *self._metrics, *_DETAILS]
        folds = pd.DataFrame(rows, columns=[*columns, *COST_COLUMNS * self._has_costs])
        if spec.vary:
            levels = {name: level for d in spec.datasets for name, level in spec.levels(d).items()}
            folds.insert(len(NAMES), spec.vary.key, folds["dataset"].map(levels))
        return ScoredFolds(folds, notes, (*sorted(store.arithmetic),))

    def _score(self, places: Iterable[CellFold]) -> None:
        for planned, alike in groupby(places, attrgetter("planned")):
            stored = with_metadata(self._store.prediction, planned.dataset.metadata)
            new = (self._decided(place, stored) for place in alike if place not in self._rows)
            most = MOST_ROWS // len(planned.tested[0].tests[0]) + 1
            while some := [*islice(filter(None, new), most)]:
                rows, decided = zip(*some, strict=True)
                for row, scores in zip(rows, scores_of(decided, self._metrics), strict=True):
                    row |= scores

    def _decided(self, place: CellFold, stored: Lookup) -> tuple[Row, Prediction] | None:
        """Adds a fold's row, as yet without scores. None if it has no prediction to score."""
        (planned, cell, at), store = place, self._store
        found = self._planner.resolutions[place]
        row = self._rows[place] = dict(
            zip(NAMES, cell.names, strict=True), **self._blank(planned, at)
        )
        try:
            basis = found.require_basis()
            rule, test = basis.learn(cell.rule, stored)
            decided = rule.apply(test)
        except (NotApplicable, FitFailed) as problem:
            row.update(status=problem.status, reason=str(problem))
            return None
        fit = store.fit(next(basis.sources()).fit)
        row.update(
            cutoff=rule.cutoff,
            counts_after=str(list(fit.counts_after)),
            params=json.dumps(plain(found.params)) if found.params else "",
            seconds=round(sum(map(store.seconds, found.requests)), 4),
            fit=basis_key(basis),
            noted=(noted := (*found.notes, *fit.notes)),
            notes=" | ".join(map(self._worded, noted)),
        )
        return row, decided


def _blank_row(planned: DatasetPlan, at: int) -> Row:
    """What the rows of one fold share."""
    split, (repeat, fold) = planned.tested[at], divmod(at, planned.folds.splits.folds_per_repeat)
    row = {"repeat": repeat, "fold": fold, "seed": planned.setup.seed, "status": "ok"}
    counts = str(np.bincount(planned.dataset.y[split.train]).tolist())
    return _NO_TEXT | row | {"n_test": len(split.tests[0]), "counts_before": counts}


def scores_of(decided: Sequence[Prediction], metrics: Sequence[str]) -> list[Row]:
    """For each of one dataset's predictions, the columns of `folds.csv` that follow from it."""
    rows: dict[int, Row] = {}
    for places, batch in batches(decided):
        whole, counts = batch.whole, batch.confusions()
        columns = {name: metric_named(name).of_batch(batch).tolist() for name in metrics}
        if whole.probabilities is not None and whole.n_classes == 2:
            means = batch.mean(whole.probabilities).tolist()
            columns["mean_probability"] = [round(mean, 6) for mean in means]
        if costs := whole.costs:
            at_stake = batch.mean(whole.truth * costs.miss)
            everything = at_stake - batch.mean(costs.review)
            largest = metric_named("savings").of_each([*map(largest_amounts, batch.predictions)])
            columns |= zip(
                COST_COLUMNS, np.array([at_stake, everything, largest]).tolist(), strict=True
            )
        counts = counts.astype(int) if whole.metadata.weight is None else counts.round(9)
        columns["confusion"] = map(str, counts.tolist())
        for at, values in zip(places, zip(*columns.values(), strict=True), strict=True):
            rows[at] = dict(zip(columns, values, strict=True))
    return [rows[at] for at in range(len(decided))]


def fold_weights(folds: pd.DataFrame, weighted: bool) -> pd.Series:
    """Each row's weight in its cell's means. A cell's weights average 1."""
    sizes = folds["n_test"] if weighted else pd.Series(1.0, folds.index)
    return sizes / sizes.groupby([folds[name] for name in NAMES], sort=False).transform("mean")


def summarise(folds: pd.DataFrame, metrics: Sequence[str], weighted: bool = False) -> pd.DataFrame:
    """A row per cell. A cell with a fold that is not ok has no mean."""
    cells = folds.assign(severity=folds["status"].map(_SEVERITY.index)).groupby(NAMES, sort=False)
    worst = cells["severity"].max()
    levels = {key: cells[key].first() for key in Vary.model_fields if key in folds}
    summary = pd.DataFrame(levels | {"status": worst.map(_SEVERITY.__getitem__)})
    weights, cell_of = fold_weights(folds, weighted), cells.ngroup().to_numpy()
    for metric in metrics:
        whole = (worst == 0) & (cells[metric].count() == cells.size())
        means = (folds[metric] * weights).groupby(cell_of).mean().to_numpy()
        squares = (folds[metric] - means[cell_of]) ** 2 * weights  # over n, as in GridSearchCV
        summary[metric] = np.where(whole, means, np.nan)
        summary[f"{metric}_std"] = np.where(whole, squares.groupby(cell_of).mean() ** 0.5, np.nan)
    is_whole = (worst == 0).to_numpy()[cell_of]
    summary["f1_pooled"] = _pooled_f1(folds["confusion"][is_whole], cell_of[is_whole], len(summary))
    summary["seconds"] = cells["seconds"].sum().round(4)
    return summary.reset_index()


def cells_in(table: pd.DataFrame) -> list[Cell]:
    """The cell of each row."""
    return [Cell(*names) for names in table[NAMES].to_numpy()]


def metric_columns(folds: pd.DataFrame) -> list[str]:
    """The names of the metrics in a table of folds, which lie between two fixed columns."""
    return list(folds.loc[:, "reason":"confusion"].columns[1:-1])


def confusions_of(texts: Iterable[str]) -> Floats:
    """Some folds' confusion matrices, as `folds.csv` writes them."""
    return np.array(json.loads(f"[{','.join(texts)}]"), float)


def _pooled_f1(confusions: pd.Series, cell_of: Ints, cells: int) -> Floats:
    """Of the sum of each cell's matrices. NaN for a cell that has none."""
    scores, sizes = np.full(cells, np.nan), confusions.astype(str).str.count("]").to_numpy()
    for size in np.unique(sizes):  # datasets differ in their number of classes
        matrices, owners = confusions_of(confusions[sizes == size].tolist()), cell_of[sizes == size]
        sums = np.zeros((cells, *matrices.shape[1:]))
        np.add.at(sums, owners, matrices)
        scores[owners] = f_score(sums, 1)[owners]
    return scores


def pooled(texts: Iterable[str]) -> Floats:
    """The sum of those matrices."""
    return np.asarray(confusions_of(texts).sum(axis=0))
