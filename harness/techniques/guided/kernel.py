"""A Gaussian process that learns in which directions rows must be near to be alike."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from harness.runtime.arrays import Floats, Ints
from harness.techniques.guided.trees import importance, largest
from harness.techniques.logistic import regularisation
from harness.techniques.neighbours import distances
from harness.techniques.smooth import OnFeatures, broken_lines, class_shares, landmarks

_MOST_COLUMNS = 40
_INTERCEPT = 10.0  # its prior variance


class Kernel(NamedTuple):
    """A Matérn kernel on stretched and mixed inputs, plus a curve for each column."""

    stretch: Floats  # of each input, as a logarithm, like the next two
    curves: Floats  # the size of each column's curve
    size: Floats  # of the Matérn part
    mixing: Floats

    def points(self, inputs: Floats) -> Floats:
        return np.asarray(inputs * np.exp(self.stretch) @ self.mixing)


_RATES = 0.2, 0.2, 0.2, 0.05  # the longest step of each field of a kernel
_PULLS = 1.0, 1.0, 1.0, 15.0  # the precision of its Gaussian prior
_DAMPING = 0.3, 0.3, 0.3, 2.5  # slopes well under this hardly move it


class WeightedKernel(OnFeatures):
    """Kernel logistic regression, with a kernel that is fitted to the labels.

    The kernel starts from the columns' importance, and climbs its marginal likelihood on
    `n_landmarks` rows for `steps` steps. So useless columns do not blur which rows are near.
    """

    def __init__(
        self,
        C: float = 1.5,
        n_landmarks: int = 350,
        steps: int = 15,
        max_rows: int = 20_000,
        random_state: Any = None,
    ) -> None:
        self.C, self.n_landmarks, self.steps = C, n_landmarks, steps
        self.max_rows, self.random_state = max_rows, random_state

    def _learn_features(self, X: Floats, y: Ints, weights: Floats | None) -> None:
        uses = importance(X, y, weights, self.random_state)
        self.columns_ = largest(uses, _MOST_COLUMNS)
        X, uses = X[:, self.columns_], uses[self.columns_]
        super()._learn_features(X, y, weights)
        ranked, self.medians_ = [*self.ranks_], np.median(X, axis=0)
        inputs, lines, self.owners_ = self._expanded(X)
        self.centres_, self.scales_ = lines.mean(axis=0), inputs.std(axis=0).clip(0.3)

        sources = np.append(np.arange(len(uses)), ranked).astype(int)
        stretch = np.log((uses / np.bincount(sources))[sources] / 4) / 2
        curves = np.log(0.05 * np.sqrt(uses * len(uses))) / 2
        start = Kernel(stretch, curves, np.log([3.0]), np.eye(len(sources)))
        rows = landmarks(y, self.n_landmarks, self.random_state)
        inputs, lines = inputs[rows] / self.scales_, lines[rows] - self.centres_
        self.kernel_ = _climb(start, inputs, lines, self.owners_, y[rows], self.steps)

        self.landmarks_ = self.kernel_.points(inputs)
        among = _matern(self.landmarks_, self.landmarks_)[0] + 1e-4 * np.eye(len(rows))
        self.whitening_ = np.linalg.cholesky(among) / np.exp(self.kernel_.size)
        # The gradient is a mean over rows, so with a very rare class it is small from the start.
        self.tol_ = 3e-3 * min(class_shares(y, weights).min(), 0.1)

    def _expanded(self, X: Floats) -> tuple[Floats, Floats, Ints]:
        """The kernel's inputs, which are ranks and tamed values, and the curves' lines."""
        ranks, ranked = super()._features(X), [*self.ranks_]
        tamed = 2 * np.arcsinh((X - self.medians_)[:, ranked] / 2)
        return np.hstack([ranks, tamed]), *broken_lines(ranks, ranked)

    def _features(self, X: Floats) -> Floats:
        inputs, lines, _ = self._expanded(X[:, self.columns_])
        near = _matern(self.kernel_.points(inputs / self.scales_), self.landmarks_)[0]
        near = solve_triangular(self.whitening_, near.T, lower=True, check_finite=False).T
        sizes = np.exp(self.kernel_.curves)[self.owners_]
        return np.hstack([near, (lines - self.centres_) * sizes])

    def _model(self, rows: int) -> Any:
        return LogisticRegression(**regularisation(self.C), max_iter=300, tol=self.tol_)


def _matern(A: Floats, B: Floats) -> tuple[Floats, Floats]:
    """The kernel of smoothness 3/2, and its exponential factor."""
    squares = distances(A * 3**0.5, B * 3**0.5)
    apart = np.sqrt(squares.clip(0, 1e4, out=squares), out=squares)  # tiny numbers would be slow
    decay = np.exp(-apart)
    return (1 + apart) * decay, decay


def _climb(
    start: Kernel, inputs: Floats, lines: Floats, owners: Ints, y: Ints, steps: int
) -> Kernel:
    """Adam on the kernel's posterior. Over two classes take turns against the rest."""
    classes = np.unique(y)
    classes = classes if len(classes) > 2 else classes[-1:]
    kernel, odds = start, np.zeros((len(classes), len(y)))
    trends, squares = ([np.zeros_like(field) for field in start] for _ in range(2))
    for step in range(steps):
        turn = step % len(classes)
        slopes, odds[turn] = evidence_slopes(
            kernel, inputs, lines, owners, y == classes[turn], odds[turn], 3 if step == turn else 1
        )
        moved = []
        for at, field in enumerate(kernel):
            slope = slopes[at] - _PULLS[at] * (field - start[at])
            trends[at] += 0.3 * (slope - trends[at])
            squares[at] += 0.1 * (slope**2 - squares[at])
            usual = np.sqrt(squares[at] / (1 - 0.9 ** (step + 1))) + _DAMPING[at]
            moved.append(field + _RATES[at] * trends[at] / (1 - 0.7 ** (step + 1)) / usual)
        kernel = Kernel(*moved)
    return kernel


def evidence_slopes(
    kernel: Kernel, inputs: Floats, lines: Floats, owners: Ints, y: Any, odds: Floats, steps: int
) -> tuple[Kernel, Floats]:
    """The gradient of Laplace's marginal likelihood, with the curvature at the mode held fixed.

    Newton's `steps` move the rows' log-odds from `odds` towards that mode, and they come back too.
    """
    stretched, size = inputs * np.exp(kernel.stretch), np.exp(2 * kernel.size)
    points, curves = stretched @ kernel.mixing, lines * np.exp(kernel.curves)[owners]
    near, decay = _matern(points, points)
    covariance = size * near + curves @ curves.T + _INTERCEPT
    for _ in range(steps):
        risks = expit(odds)
        noise = 1 / (risks * (1 - risks) + 1e-6)
        root = lapack.dpotrf((covariance + np.diag(noise)).T, lower=True, overwrite_a=True)[0]
        pulls = lapack.dpotrs(root, odds + noise * (y - risks), lower=True)[0]
        odds = covariance @ pulls
    inverse = lapack.dpotri(root, lower=True, overwrite_c=True)[0]
    # Twice the gradient by the covariance.
    slope = np.outer(pulls, pulls) - inverse - inverse.T + np.diag(inverse.diagonal())
    decay *= slope
    by_points = 3 * size * (decay @ points - decay.sum(axis=1)[:, None] * points)
    return Kernel(
        (by_points @ kernel.mixing.T * stretched).sum(axis=0),
        np.bincount(owners, (slope @ curves * curves).sum(axis=0)).astype(float),
        size * np.vdot(slope, near),
        stretched.T @ by_points,
    ), odds
