"""How much a cross-validated score owes to its particular rows, for any metric.

The rows are dealt into blocks, and each block is left out in turn. What that does to the score is
the block's *influence*. The norm of the influences is the score's standard error, and the norm of
the difference between two cells' influences is the error of their paired difference.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from harness.runtime.arrays import Floats, Ints, Mask
from harness.runtime.calibration import log_odds
from harness.runtime.prediction import Prediction, joined
from harness.scoring.metrics import Metric

_BLOCKS, _BLOCKS_IF_LARGE, _LARGE = 50, 20, 20_000
_DEALS, _ROWS_DEALT = 8, 200_000  # into random folds, at most
_PLENTY = 80  # rare rows in a fold, from which its size hardly shows in its score


def deal_blocks(y: Ints, units: Ints | None) -> Ints:
    """Each row's block. Units stay whole, and every block gets its share of each class."""
    unit_of = np.arange(len(y)) if units is None else np.unique(units, return_inverse=True)[1]
    rarity = np.bincount(unit_of, 1 / np.bincount(y)[y])
    order = np.lexsort((np.random.default_rng(0).random(len(rarity)), rarity))
    return np.asarray(order.argsort() % (_BLOCKS if len(y) <= _LARGE else _BLOCKS_IF_LARGE))[
        unit_of
    ]


def left_out(fold: Prediction, blocks: Ints, metric: Metric) -> Floats:
    """A fold's score without each block in turn. NaN where that would remove a whole class."""
    count, block_of = int(blocks.max()) + 1, blocks[fold.rows]

    def kept(bins: Ints, size: int, values: Floats | Mask | float = 1.0) -> Floats:
        """By block left out and by bin: the sum of the other rows' weights times `values`."""
        sums = np.bincount(block_of * size + bins, fold.weights * values, count * size)
        return np.asarray(sums.reshape(count, size).sum(axis=0) - sums.reshape(count, size))

    classes = fold.n_classes
    sizes = kept(fold.truth, classes)
    is_defined, scores = (sizes > 0).all(axis=1), np.full(count, np.nan)
    match metric.input:
        case "confusion":
            confusions = kept(fold.truth * classes + fold.labels, classes**2)
            scores = metric.function(confusions.reshape(count, classes, classes))
        case "curve" if (ranked := metric.ranks_by(fold)) is not None:
            each = []
            for is_positive, own in fold.against_the_rest(ranked):
                steps = _steps(is_positive, own)
                curves = (kept(*steps, rows).cumsum(axis=1) for rows in (is_positive, ~is_positive))
                each.append(metric.function(*curves))
            scores = np.mean(each, axis=0)
        case "odds" if fold.probabilities is not None and classes == 2:
            odds, bins = np.unique(log_odds(fold.probabilities), return_inverse=True)
            positives, rows = kept(bins, len(odds), fold.truth == 1), kept(bins, len(odds))
            scores = metric.function(odds, positives, rows)
        case "rows" if (values := metric.function(fold)) is not None:
            totals = kept(fold.truth, classes, values).sum(axis=1)
            scores = totals / np.where(is_defined, sizes.sum(axis=1), 1)
        case "prediction":
            for block in np.flatnonzero(is_defined):
                scores[block] = metric(fold.take(block_of != block))
    return np.where(is_defined, scores, np.nan)


def influence(scores_left_out: Sequence[Floats]) -> Floats:
    """Each block's influence on the mean over folds, from `left_out` of each."""
    is_known = np.isfinite(scores_left_out)
    folds = is_known.sum(axis=0)
    means = np.where(is_known, scores_left_out, 0).sum(axis=0) / folds.clip(1)
    count = int(np.count_nonzero(folds)) or 1
    return np.where(folds, (means.sum() / count - means) * np.sqrt((count - 1) / count), 0)


def chance_to_lead(deficit: float, first: Floats, second: Floats) -> float:
    """The chance that a cell which trails another by `deficit` is the better of the two."""
    error = float(np.linalg.norm(first - second))
    return float(special.ndtr(-deficit / error)) if error else 0.5 * (deficit <= 0)


def small_fold_excess(folds: Sequence[Prediction], metric: Metric) -> float:
    """How much higher the folds of one repeat score than one large set of such rows would.

    PR-AUC is flattered where a fold has few rare rows, or few heavy negatives among its top rows.
    Folds that are dealt at random from the pooled rows are flattered as much, and differ from the
    pool in nothing else.
    """
    pool, random = joined(folds), np.random.default_rng(0)
    has_plenty = np.bincount(pool.truth).min() >= _PLENTY * len(folds)
    if len(folds) < 2 or (has_plenty and pool.metadata.weight is None):
        return 0.0
    dealt = []
    for _ in range(np.clip(_ROWS_DEALT // len(pool.truth), 1, _DEALS)):
        order = np.lexsort((random.random(len(pool.truth)), pool.truth))
        dealt += [pool.take(order[at :: len(folds)]) for at in range(len(folds))]
    return float(np.nan_to_num(metric.of_each(dealt).mean() - metric(pool)))


def _steps(is_positive: Mask, scores: Floats) -> tuple[Ints, int]:
    """Each row's step on the curve, from the top, and their count.

    The negatives between two positives' scores make one step, which changes no metric.
    """
    levels = np.unique(scores[is_positive])
    below = np.searchsorted(levels, scores, "left") + np.searchsorted(levels, scores, "right")
    return 2 * len(levels) - below, 2 * len(levels) + 1
