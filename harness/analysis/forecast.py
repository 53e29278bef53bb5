"""What the choice should score on new rows, once it is trained on all of these.

docs/forecast.md gives the method. `benchmarks/forecast` set the constants, and tests them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harness.analysis.uncertainty import Estimate, Score, bounded, corrected
from harness.results.manifest import SplitKind
from harness.results.store import NotStored
from harness.results.study import Study
from harness.results.tables import cells_in
from harness.runtime.arrays import Floats
from harness.runtime.prediction import Prediction
from harness.runtime.rules import DecisionRule
from harness.scoring.basis import with_metadata
from harness.scoring.metrics import Metric, metric_named
from harness.spec.model import Cell

# The final model is not one of the folds' models, and the future may differ from the past.
# Groups need no widening, since the spread of their folds has already widened the interval.
_WIDENING, _WIDENING_BY_SPLIT = 1.17, {"grouped": 1.0, "time": 1.8}
_FEWEST_FOLDS = 3  # for a learning curve
_CREDITED = 0.8  # of that curve's rise, since the winner's luck steepens it


class Forecast(NamedTuple):
    expected: Estimate
    doubling: float | None  # what twice the rows would add to the metric, where that can be told


def extrapolate(
    choice: Score,
    among: Sequence[Score],
    positives: Floats,
    rare_rows: int,
    split: SplitKind,
    inner_gap: float | None = None,
) -> Forecast:
    """`among` are the scores that the choice was picked from, and `positives` are each fold's."""
    metric, value = metric_named(choice.metric), corrected(choice, among).mean
    is_in_time = split == "time"
    if metric.is_per_positive and not is_in_time:  # groups give some folds few positives
        weights = positives[: len(choice.folds)]  # further seeds test the same folds again
        value += float(np.average(choice.folds, weights=weights) - choice.folds.mean())
    curve = _learning_curve(choice, is_in_time, inner_gap) if metric.ideal is None else None
    value += _gain(metric, value, _CREDITED * curve.rise) if curve else 0
    reach = choice.reach * _WIDENING_BY_SPLIT.get(split, _WIDENING)
    # In time, learning cannot be told from drift.
    doubling = _gain(metric, value, curve.headroom / 2) if curve and not is_in_time else None
    return Forecast(bounded(choice.metric, value, reach, rare_rows), doubling)


def stored_inner_gap(study: Study, cell: Cell, metric: str) -> float | None:
    """`inner_gap`, if some threshold of the cell's pipeline has left inner predictions."""
    model = study.spec.variants("model").get(cell.model)
    learning = [each.label for each in study.spec.thresholds if each.rule.learns]
    alike = [cell._replace(threshold=label) for label in learning]
    if not (alike := [cell] if model and model.calibrate else alike):
        return None
    complete = cells_in(study.summary[study.summary["status"] == "ok"])
    try:
        with study.store() as store:
            stored = with_metadata(store.prediction, study.metadata(cell.dataset))
            for other in (each for each in alike if each in complete):
                bases = [store.basis(fit) for fit in study.first_repeat(other)["fit"]]
                inner = [p for each in bases for p in each.inside(stored, each.combiner(stored))]
                learned = [study.learned(f, store) for f in study.first_repeat(cell).itertuples()]
                if (gap := inner_gap(learned, inner, metric_named(metric))) is not None:
                    return gap
    except NotStored:
        pass
    return None


def inner_gap(
    folds: Sequence[tuple[DecisionRule, Prediction]], inner: Sequence[Prediction], metric: Metric
) -> float | None:
    """The folds' score, less that of the inner fits on the same rows and under the same rule.

    None unless the inner folds are the other outer folds, whose fits lack one more fold.
    """
    gaps = []
    for rule, test in folds:
        same = [each for each in inner if np.array_equal(each.rows, test.rows)]
        if len(same) != len(folds) - 1 or not same:
            return None
        gaps += [metric(rule.apply(test)) - metric(rule.apply(each)) for each in same]
    return None if np.isnan(gap := float(np.mean(gaps))) else gap


class _Curve(NamedTuple):
    """A score of `limit - headroom / share`, for a model trained on that share of the rows."""

    headroom: float
    shares: Floats  # that the folds were trained on

    @property
    def rise(self) -> float:
        """The score with all the rows, less the folds' mean."""
        return self.headroom * float((1 / self.shares).mean() - 1)


def _learning_curve(score: Score, is_in_time: bool, gap: float | None) -> _Curve | None:
    if (count := score.folds_per_repeat) < _FEWEST_FOLDS:
        return None
    if is_in_time:  # each fold trains on one more period than the last
        shares = (np.arange(len(score.folds)) % count + 1) / (count + 1)
        return _Curve(float(np.polyfit(-1 / shares, score.folds, 1)[0]), shares)
    outer, inner = 1 - 1 / count, 1 - 2 / count
    return None if gap is None else _Curve(gap / (1 / inner - 1 / outer), np.array([outer]))


def _gain(metric: Metric, value: float, change: float) -> float:
    """More rows do no harm, and go at most half the way to a perfect score."""
    room = max(metric.sign * (metric.range[metric.sign > 0] - value), 0)
    return float(metric.sign * np.clip(metric.sign * change, 0, room / 2))
