"""Learns which models a blend takes, and their weights, from their inner predictions.

This is logistic regression on the models' log-odds, with no weight below zero. Log loss guides it,
because that is much steadier than PR-AUC where rare rows are few.
"""

from collections.abc import Sequence

import numpy as np

from harness.runtime.arrays import Floats, Ints
from harness.runtime.combiner import Stack, log_probabilities
from harness.runtime.prediction import Prediction
from harness.scoring.risks import fitting_weights

_PULL = 5.0  # the ridge penalty, towards equal weights that add up to one
_FLOOR = 0.01  # of the rarest class's share
_LEAST_WEIGHT = 0.03  # a model with less is not worth deploying
_MOST_ROWS = 10_000  # of each class
_DIGITS = 3  # so that the optimiser's last digits, which differ between machines, move no score


def learn_stack(predictions: Sequence[Prediction], size: int) -> tuple[list[int], Stack]:
    """The positions of up to `size` of the models, heaviest first, and the stack of those.

    Each prediction is one model's, for the same rows.
    """
    first = predictions[0]
    rows, row_weights = _sample(first)
    truth = first.truth[rows]
    shares = np.bincount(truth, row_weights) / row_weights.sum()
    floor = _FLOOR * float(shares[shares > 0].min())
    logs = log_probabilities([each.take(rows) for each in predictions], floor)
    spreads = logs.std(axis=1).max(axis=1)
    kept = np.flatnonzero(spreads >= _LEAST_WEIGHT * spreads.max())  # a constant fits any weight
    while True:
        weights, intercepts = _fit(logs[kept], truth, row_weights)
        order = np.argsort(-weights, kind="stable")
        useful = max(int((weights >= _LEAST_WEIGHT).sum()), 1)
        if useful == len(kept) <= size:
            weights = weights[order].clip(_LEAST_WEIGHT)  # on noise, even the last may have none
            return kept[order].tolist(), Stack(_rounded(weights), _rounded(intercepts), floor)
        kept = kept[order[: min(useful, len(kept) - 1)]]


def _sample(prediction: Prediction) -> tuple[Ints, Floats]:
    """Evenly spaced rows of each class, weighted to stand for all of it."""
    truth, weights = prediction.truth, fitting_weights(prediction)
    weights = np.ones(len(truth)) if weights is None else weights
    classes = [np.flatnonzero((truth == label) & (weights > 0)) for label in np.unique(truth)]
    rows = np.concatenate([each[:: len(each) // _MOST_ROWS + 1] for each in classes])
    whole, drawn = (np.bincount(truth[some], weights[some]) for some in (slice(None), rows))
    return rows, weights[rows] * whole[truth[rows]] / drawn[truth[rows]]


def _fit(logs: Floats, truth: Ints, row_weights: Floats) -> tuple[Floats, Floats]:
    """The models' weights and the classes' intercepts."""
    from scipy.optimize import minimize  # slow to import

    n_models, n_rows, n_classes = logs.shape
    means = np.average(logs, axis=1, weights=row_weights)  # centring speeds the optimiser
    centred = (logs - means[:, None]).transpose(0, 2, 1).reshape(n_models, -1)
    is_true = truth == np.arange(n_classes)[:, None]
    start = np.concatenate([np.full(n_models, 1 / n_models), means.mean(axis=0)])
    pull = np.repeat([_PULL, 0.01], [n_models, n_classes])  # an absent class stays finite

    def loss(values: Floats) -> tuple[float, Floats]:
        scores = (values[:n_models] @ centred).reshape(n_classes, n_rows) + values[n_models:, None]
        scores -= scores.max(axis=0)
        odds = np.exp(scores)
        errors = (odds / odds.sum(axis=0) - is_true) * row_weights
        value = row_weights @ (np.log(odds.sum(axis=0)) - (scores * is_true).sum(axis=0))
        slope = np.concatenate([centred @ errors.ravel(), errors.sum(axis=1)])
        return value + pull @ (values - start) ** 2 / 2, slope + pull * (values - start)

    bounds = [(0, None)] * n_models + [(None, None)] * n_classes
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12).x
    return best[:n_models], best[n_models:] - best[:n_models] @ means


def _rounded(values: Floats) -> tuple[float, ...]:
    return tuple(values.round(_DIGITS).tolist())
