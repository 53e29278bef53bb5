"""Cheap, smooth models that err where trees do not, and so blend well with them.

They expect standardised columns. Their settings were chosen on real tables, with others held out.
"""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import ndtri
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils._param_validation import Interval

from harness.runtime.arrays import Floats, Ints
from harness.techniques.logistic import regularisation
from harness.techniques.thinning import thinned

_POSITIVE = Interval(Real, 0, None, closed="neither")
_COUNT = Interval(Integral, 1, None, closed="left")
_BATCH = 10_000  # rows whose features are held at once in predicting
_EXTREME = 3  # standard deviations
_KNOTS = (-2, -1, 0, 1)  # in normal scores; from each, one more line runs for one unit


class OnFeatures(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of features that are learnt first, from at most `max_rows` rows of a class."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **{name: [_POSITIVE] for name in ("C", "gamma")},
        **{name: [_COUNT] for name in ("max_rows", "n_landmarks", "epochs", "n_estimators")},
        **{name: [_COUNT] for name in ("n_columns", "steps")},
        "alpha": [Interval(Real, 0, None, closed="left")],
        "hidden_layer_sizes": ["array-like", _COUNT],
        "random_state": ["random_state"],
    }
    max_rows: int
    random_state: Any

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        X, y, weights = thinned(X, y, sample_weight, self.max_rows, self.random_state)
        self._fit(X, y, weights)
        self.classes_, self.n_features_in_ = self.model_.classes_, X.shape[1]
        return self

    def predict_proba(self, X: Floats) -> Floats:
        X = np.asarray(X)
        return np.vstack([self._probabilities(X[rows]) for rows in gen_batches(len(X), _BATCH)])

    def predict(self, X: Floats) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _fit(self, X: Floats, y: Ints, weights: Floats | None) -> None:
        self._learn_features(X, y, weights)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.model_ = self._model(len(y)).fit(self._features(X), y, sample_weight=weights)

    def _probabilities(self, X: Floats) -> Floats:
        return np.asarray(self.model_.predict_proba(self._features(X)))

    def _learn_features(self, X: Floats, y: Ints, weights: Floats | None) -> None:
        """By default the normal scores of each column with over two values."""
        self.ranks_ = {}
        for at, column in enumerate(X.T):
            values, counts = np.unique(column, return_counts=True)
            if len(values) > 2:
                self.ranks_[at] = values, ndtri((counts.cumsum() - counts / 2) / len(X))

    def _features(self, X: Floats) -> Floats:
        features = np.clip(X, -_EXTREME, _EXTREME, dtype=float)
        for at, (values, scores) in self.ranks_.items():
            features[:, at] = np.interp(X[:, at], values, scores)
        return np.asarray(features)

    def _model(self, rows: int) -> Any:
        raise NotImplementedError


class SplineLogistic(OnFeatures):
    """An additive model: logistic regression on a broken line through each column's ranks."""

    def __init__(self, C: float = 0.1, max_rows: int = 20_000, random_state: Any = None) -> None:
        self.C, self.max_rows, self.random_state = C, max_rows, random_state

    def _features(self, X: Floats) -> Floats:
        return broken_lines(super()._features(X), [*self.ranks_])[0]

    def _model(self, rows: int) -> Any:
        return LogisticRegression(**regularisation(self.C), max_iter=300)


def broken_lines(scores: Floats, ranked: list[int]) -> tuple[Floats, Ints]:
    """The columns, then a line from each knot of those that are `ranked`; and whose each is."""
    lines = (1.5 * (scores[:, ranked] - knot).clip(0, 1) for knot in _KNOTS)
    return np.hstack([scores, *lines]), np.array([*range(scores.shape[1]), *ranked * len(_KNOTS)])


def class_shares(y: Ints, weights: Floats | None) -> Floats:
    return np.asarray(np.average(y[:, None] == np.unique(y), axis=0, weights=weights))


def landmarks(y: Ints, count: int, random_state: Any) -> Ints:
    """The positions of up to `count` rows, drawn evenly by class."""
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    chances, random = 1 / counts[codes] / len(counts), check_random_state(random_state)
    return np.asarray(random.choice(len(y), min(count, len(y)), False, chances))


class KernelLogistic(OnFeatures):
    """Logistic regression on each row's nearness to landmark rows."""

    def __init__(
        self,
        C: float = 10.0,
        gamma: float = 0.7,
        n_landmarks: int = 300,
        max_rows: int = 20_000,
        random_state: Any = None,
    ) -> None:
        """`gamma` is that of the RBF kernel, times the columns' total variance."""
        self.C, self.gamma, self.n_landmarks = C, gamma, n_landmarks
        self.max_rows, self.random_state = max_rows, random_state

    def _learn_features(self, X: Floats, y: Ints, weights: Floats | None) -> None:
        rows = landmarks(y, self.n_landmarks, self.random_state)
        tamed = np.arcsinh(X)  # or one outlier would set the scale
        gamma = self.gamma / (tamed.var(axis=0).sum() or 1)
        self.kernel_ = Nystroem(gamma=gamma, n_components=len(rows), random_state=0)
        self.kernel_.fit(tamed[rows])

    def _features(self, X: Floats) -> Floats:
        return np.asarray(self.kernel_.transform(np.arcsinh(X)))

    def _model(self, rows: int) -> Any:
        return LogisticRegression(**regularisation(self.C), max_iter=300)


class RankMLP(OnFeatures):
    """A small network on the columns' ranks. Its short training is what regularises it."""

    def __init__(
        self,
        hidden_layer_sizes: tuple[int, ...] = (64, 32),
        alpha: float = 0.1,
        epochs: int = 30,
        max_rows: int = 20_000,
        random_state: Any = None,
    ) -> None:
        self.hidden_layer_sizes, self.alpha, self.epochs = hidden_layer_sizes, alpha, epochs
        self.max_rows, self.random_state = max_rows, random_state

    def _model(self, rows: int) -> Any:
        return MLPClassifier(
            self.hidden_layer_sizes,
            alpha=self.alpha,
            learning_rate_init=0.003,
            max_iter=self.epochs,
            batch_size=min(rows, max(128, rows // 40)),
            random_state=self.random_state,
        )
