"""Trees with arithmetic on pairs of columns."""

import sys
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from harness.runtime.arrays import Floats, Ints
from harness.techniques.guided.trees import importance, largest, small_trees
from harness.techniques.smooth import OnFeatures

_FEWEST_VALUES = 9  # in a column that is worth doing arithmetic on
_MOST_COLUMNS = 200
_CORRELATED = 0.7
_MOST_TRIED = 20  # columns, for one cut of an extra tree


class Sum(NamedTuple):
    a: int
    b: int
    slope: float

    def __call__(self, X: Floats) -> Floats:
        return X[:, self.a] + self.slope * X[:, self.b]


class Product(NamedTuple):
    a: int
    b: int
    power: int  # -1 makes it a ratio
    zeros: Floats  # where each of the two is measured from

    def __call__(self, X: Floats) -> Floats:
        a, b = (X[:, [self.a, self.b]] - self.zeros).clip(1e-4).T
        return np.asarray(a * b**self.power)


class Derived(NamedTuple):
    """Adds the terms to a matrix as standardised columns."""

    terms: list[Sum | Product]
    means: Floats
    scales: Floats

    def __call__(self, X: Floats) -> Floats:
        return np.hstack([X, (_values(self.terms, X) - self.means) / self.scales])


class PairsLightGBM(OnFeatures):
    """LightGBM that is also given sums, differences, products and ratios of numeric columns.

    Trees alone need many rows to follow such a slanting border. Of the terms that the `n_columns`
    most useful columns make, as many are kept. A second round pairs those terms in turn.
    """

    def __init__(
        self,
        n_columns: int = 8,
        n_estimators: int = 200,
        max_rows: int = 20_000,
        random_state: Any = None,
    ) -> None:
        self.n_columns, self.n_estimators = n_columns, n_estimators
        self.max_rows, self.random_state = max_rows, random_state

    def _learn_features(self, X: Floats, y: Ints, weights: Floats | None) -> None:
        self.rounds_: list[Derived] = []
        uses = importance(X, y, weights, self.random_state)
        self.columns_ = np.sort(largest(uses, _MOST_COLUMNS))
        X, uses, first_new = X[:, self.columns_], uses[self.columns_], 0
        for kept in (self.n_columns, self.n_columns // 2):
            numeric = [at for at in largest(uses) if len(np.unique(X[:, at])) >= _FEWEST_VALUES]
            pairs = [p for p in combinations(numeric[: self.n_columns], 2) if max(p) >= first_new]
            if not pairs or not kept:
                break
            terms = [term for pair in pairs for term in _arithmetic(X, *pair)]
            terms += [] if first_new else _residuals(X, numeric, kept)
            values, first_new = _values(terms, X), X.shape[1]
            uses = importance(np.hstack([X, values]), y, weights, self.random_state)
            best = largest(uses[first_new:], kept)
            means, scales = values[:, best].mean(axis=0), values[:, best].std(axis=0).clip(1e-9)
            self.rounds_.append(Derived([terms[at] for at in best], means, scales))
            X, uses = self.rounds_[-1](X), np.append(uses[:first_new], uses[first_new + best])
        self.width_ = X.shape[1]

    def _features(self, X: Floats) -> Floats:
        X = X[:, self.columns_]
        for derived in self.rounds_:
            X = derived(X)
        return X

    def _model(self, rows: int) -> Any:
        return small_trees(
            n_estimators=self.n_estimators,
            learning_rate=0.045,
            num_leaves=14,
            min_child_samples=3,
            min_child_weight=0.05,
            reg_lambda=2,
            subsample=0.8,
            colsample_bytree=float(np.clip(3.5 / self.width_**0.5, 0.2, 0.5)),
            max_bin=127,
            random_state=self.random_state,
        )


class PairsExtraTrees(PairsLightGBM):
    """Extra trees on the same columns and terms."""

    def __init__(
        self, n_columns: int = 8, n_estimators: int = 100, random_state: Any = None
    ) -> None:
        # Leaves of one class ignore weights, so thinning the rows would inflate the risks.
        super().__init__(n_columns, n_estimators, sys.maxsize, random_state)

    def _model(self, rows: int) -> Any:
        tried = min(max(self.width_ // 4, 1), _MOST_TRIED)
        return ExtraTreesClassifier(
            self.n_estimators,
            criterion="entropy",
            max_features=tried,
            random_state=self.random_state,
        )


def _values(terms: list[Sum | Product], X: Floats) -> Floats:
    return np.column_stack([term(X) for term in terms])


def _arithmetic(X: Floats, a: int, b: int) -> Iterator[Sum | Product]:
    # Standardising has lost each column's zero. For counts and amounts, it is near the least.
    least = X[:, [a, b]].min(axis=0)
    zeros = least - (np.median(X[:, [a, b]], axis=0) - least).clip(0.01) / 20
    for sign in (-1, 1):
        yield from (Sum(a, b, sign), Product(a, b, sign, zeros))


def _residuals(X: Floats, columns: list[int], count: int) -> list[Sum]:
    """What sets closely correlated columns apart, such as the time from one date to another."""
    firsts, seconds = np.triu_indices(len(columns), 1)
    r = np.asarray(np.corrcoef(X[:, columns].T))[firsts, seconds]
    scales = X[:, columns].std(axis=0)
    slopes = r * scales[firsts] / scales[seconds]
    closeness = np.where(abs(r) < 1 - 1e-12, abs(r), 0)  # a copy would leave only its rounding
    close = (at for at in largest(closeness, count) if closeness[at] > _CORRELATED)
    return [Sum(columns[firsts[at]], columns[seconds[at]], -slopes[at]) for at in close]
