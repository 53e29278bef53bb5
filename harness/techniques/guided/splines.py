"""LightGBM that starts from an additive model."""

from typing import Any

import numpy as np
from scipy.special import expit, softmax

from harness.runtime.arrays import Floats, Ints
from harness.techniques.guided.trees import small_trees
from harness.techniques.smooth import OnFeatures, SplineLogistic, class_shares

_TRUST = 0.7  # the share of the additive model's log-odds that boosting starts from


class BoostedSplines(OnFeatures):
    """An additive model, and LightGBM with random cuts to learn what that leaves."""

    def __init__(
        self,
        C: float = 0.05,
        n_estimators: int = 150,
        max_rows: int = 20_000,
        random_state: Any = None,
    ) -> None:
        self.C, self.n_estimators = C, n_estimators
        self.max_rows, self.random_state = max_rows, random_state

    def _fit(self, X: Floats, y: Ints, weights: Floats | None) -> None:
        self.splines_ = SplineLogistic(self.C, len(y)).fit(X, y, weights)
        self.shares_ = class_shares(y, weights)
        self.model_ = small_trees(
            n_estimators=self.n_estimators,
            extra_trees=True,
            num_leaves=16,
            min_child_samples=3,
            reg_lambda=5,
            random_state=self.random_state,
        ).fit(X, y, sample_weight=weights, init_score=self._start(X))

    def _probabilities(self, X: Floats) -> Floats:
        scores = self._start(X) + self.model_.predict(X, raw_score=True)
        if scores.ndim == 1:
            return np.column_stack([expit(-scores), expit(scores)])
        return np.asarray(softmax(scores, axis=1))

    def _start(self, X: Floats) -> Floats:
        risks = self.splines_.predict_proba(X) ** _TRUST * self.shares_ ** (1 - _TRUST)
        logs = np.log(risks.clip(1e-12))
        return np.asarray(logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs)
