"""The metrics' arithmetic, from one confusion matrix or one sort of the scores.

Each equals its scikit-learn or imbalanced-learn scorer, if any, with the rows' weights as
`sample_weight`. With more than two classes they are macro averages of one class against the rest,
and PR-AUC ranks by probabilities.
"""

import numpy as np

from harness.runtime.arrays import Floats, Ints, Mask
from harness.runtime.prediction import Prediction


def confusions_at(
    truth: Ints, scores: Floats, thresholds: Floats, weights: Floats | float = 1.0
) -> Floats:
    """A two-class confusion matrix per threshold; a score at the threshold is positive."""
    rows = []
    for label in (0, 1):
        own = np.flatnonzero(truth == label)
        own = own[np.argsort(scores[own])]
        running = np.append(0, np.broadcast_to(weights, len(truth))[own].cumsum())
        below = running[np.searchsorted(scores[own], thresholds)]
        rows.append(np.stack([below, running[-1] - below], axis=-1))
    return np.stack(rows, axis=-2)


def meets(rates: Floats, bound: float) -> Mask:
    return rates >= bound - 1e-12


def average_precision(hits: Floats, alarms: Floats) -> Floats:
    steps = _steps(hits)
    return _ratio(_ratio(steps * hits, hits + alarms).sum(-1), hits[..., -1])


def roc_area(hits: Floats, alarms: Floats) -> Floats:
    heights = hits - _steps(hits) / 2
    return _ratio((heights * _steps(alarms)).sum(-1), hits[..., -1] * alarms[..., -1])


def gini(hits: Floats, alarms: Floats) -> Floats:
    return 2 * roc_area(hits, alarms) - 1


def ks(hits: Floats, alarms: Floats) -> Floats:
    """Kolmogorov and Smirnov's statistic, one-sided so that a reversed ranking earns nothing."""
    return np.asarray((_ratio(hits, hits[..., -1:]) - _ratio(alarms, alarms[..., -1:])).max(-1))


def best_within(hits: Floats, alarms: Floats, rate: str, bounded: str, level: float) -> Floats:
    """The best `rate` at any cut-off where `bounded` reaches the level, or else 0."""
    rates = {
        "recall": _ratio(hits, hits[..., -1:]),
        "precision": _ratio(hits, hits + alarms),
        "specificity": 1 - _ratio(alarms, alarms[..., -1:]),
    }
    return np.asarray((rates[rate] * meets(rates[bounded], level)).max(-1))


def in_top(hits: Floats, alarms: Floats, rate: str, share: float) -> Floats:
    """Rows that tie for the last places count as often as a lottery would pick them.

    The places are rounded up to whole rows, unless the rows are weighted.
    """
    flagged = hits + alarms
    places = (share * flagged[..., -1]).round(9)
    places = np.where((flagged % 1).any(-1), places, np.ceil(places))
    sizes = _steps(flagged)
    taken = _ratio(places[..., None] - (flagged - sizes), sizes).clip(0, 1)
    caught = (_steps(hits) * taken).sum(-1)
    return _ratio(caught, hits[..., -1] if rate == "recall" else places)


def squared_errors(prediction: Prediction) -> Floats | None:
    if prediction.probabilities is None:
        return None
    pairs = prediction.against_the_rest(prediction.probabilities)
    return np.asarray(sum((chance - actual) ** 2 for actual, chance in pairs))


def surprises(prediction: Prediction) -> Floats | None:
    if (chances := prediction.probabilities) is None:
        return None
    if chances.ndim == 1:
        chances = np.column_stack([1 - chances, chances])
    of_truth = chances[np.arange(len(chances)), prediction.truth]
    epsilon = float(np.finfo(prediction.precision).eps)
    return np.asarray(-np.log(of_truth.clip(epsilon, 1 - epsilon)))


def benefits(prediction: Prediction, risk: float) -> Floats | None:
    """Vickers and Elkin's: whoever acts from this risk up weighs a false alarm by its odds."""
    if prediction.probabilities is None or prediction.n_classes > 2:
        return None
    return np.where(prediction.truth, 1, -risk / (1 - risk)) * prediction.at(risk).labels


def savings(prediction: Prediction) -> Floats | None:
    if (costs := prediction.costs) is None:
        return None
    return np.asarray(prediction.labels * costs.gains(prediction.truth))


def _totals(confusion: Floats) -> tuple[Floats, Floats, Floats]:
    """Per class: the rows predicted rightly, the rows that are in it, and those said to be."""
    return confusion.diagonal(0, -2, -1), confusion.sum(-1), confusion.sum(-2)


def _steps(running: Floats) -> Floats:
    """`np.diff` from 0, at a fifth of its cost on a fold's few rows."""
    steps = running.copy()
    steps[..., 1:] -= running[..., :-1]
    return steps


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(top / np.where(bottom == 0, 1, bottom))


def _overall(per_class: Floats) -> Floats:
    return np.asarray(per_class[..., 1] if per_class.shape[-1] == 2 else per_class.mean(-1))


def _recalls(confusion: Floats) -> Floats:
    right, actual, _ = _totals(confusion)
    return _ratio(right, actual)


def recall(confusion: Floats) -> Floats:
    return _overall(_recalls(confusion))


def balanced_accuracy(confusion: Floats) -> Floats:
    return np.asarray(_recalls(confusion).mean(-1))


def precision(confusion: Floats) -> Floats:
    right, _, said = _totals(confusion)
    return _overall(_ratio(right, said))


def f_score(confusion: Floats, beta: float) -> Floats:
    right, actual, said = _totals(confusion)
    return _overall(_ratio((1 + beta**2) * right, beta**2 * actual + said))


def specificity(confusion: Floats) -> Floats:
    right, actual, said = _totals(confusion)
    others = actual.sum(-1, keepdims=True) - actual
    return _overall(_ratio(others - (said - right), others))


def gmean(confusion: Floats) -> Floats:
    return np.asarray(_recalls(confusion).prod(-1) ** (1 / confusion.shape[-1]))


def mcc(confusion: Floats) -> Floats:
    right, actual, said = _totals(confusion)
    total = actual.sum(-1)
    spread = (total**2 - (said**2).sum(-1)) * (total**2 - (actual**2).sum(-1))
    return _ratio(right.sum(-1) * total - (actual * said).sum(-1), np.sqrt(spread))


def accuracy(confusion: Floats) -> Floats:
    right, actual, _ = _totals(confusion)
    return _ratio(right.sum(-1), actual.sum(-1))


# What a threshold can be asked to hold.
RATES = {"precision": precision, "recall": recall, "specificity": specificity}
