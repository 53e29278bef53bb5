"""The small boosted trees that the guided models use, and what they say of the columns."""

from typing import Any

import numpy as np
from lightgbm import LGBMClassifier

from harness.runtime.arrays import Floats, Ints
from harness.techniques.thinning import at_most

_SETTINGS: dict[str, Any] = {
    "subsample": 0.7, "subsample_freq": 1, "min_child_samples": 10, "reg_lambda": 3, "max_bin": 63,
    "learning_rate": 0.04, "num_leaves": 12, "colsample_bytree": 0.6,
    "n_jobs": 1, "verbose": -1, "deterministic": True, "force_col_wise": True,
}  # fmt: skip
_ENOUGH_ROWS = 600  # of a class, to rank columns by; or three for each row of the rarest


def small_trees(**settings: Any) -> LGBMClassifier:
    return LGBMClassifier(**_SETTINGS | settings)


def importance(X: Floats, y: Ints, weights: Floats | None, random_state: Any) -> Floats:
    """Each column's share of what a few trees gain. None is quite zero."""
    rows = at_most(
        y, max(3 * np.unique(y, return_counts=True)[1].min(), _ENOUGH_ROWS), random_state
    )
    X, y, weights = X[rows], y[rows], None if weights is None else np.asarray(weights)[rows]
    trees = small_trees(n_estimators=20, learning_rate=0.2, max_bin=31, random_state=random_state)
    gains = trees.fit(X, y, sample_weight=weights).booster_.feature_importance("gain")
    return np.asarray(gains / (gains.sum() or 1) + 0.02 / len(gains))


def largest(values: Floats, count: int | None = None) -> Ints:
    """The positions of the largest values, from the top."""
    return np.argsort(-values, kind="stable")[:count]
