"""Nearest-neighbour questions answered by matrix products, in bounded memory.

Distances are squared. Each comes with a bound on its rounding error and scikit-learn's together:
whatever lies within that bound could fall either way in the library, and raises `Tie`.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data.dataset import Floats, Ints

Points = NDArray[np.floating[Any]]

_BLOCK = 512  # a square of distances this wide stays in the processor's cache


class Tie(Exception):
    """The answer depends on how the library breaks a tie."""


def distances(A: Points, B: Points) -> Points:
    return np.asarray(_as_queries(A) @ _as_targets(B).T)


def slack(A: Points, distance: Points) -> Points:
    """How far from `distance` the distances of A's rows must be to be ordered for certain."""
    precision = np.finfo(A.dtype)
    norms = np.einsum("ij,ij->i", A, A)
    # Only sums in double precision are as fine as the library's, whose error then counts too.
    errors = (A.shape[1] + 4) * precision.eps * (2 if A.dtype == np.float64 else 1)
    return np.asarray(errors * (8 * norms + 2 * abs(distance)) + np.sqrt(precision.tiny))


def nearest_distances(A: Points, B: Points) -> tuple[Points, Points]:
    """From each row of A to the nearest of B, and from each row of B to the nearest of A."""
    of_a, of_b = np.full(len(A), np.inf, A.dtype), np.full(len(B), np.inf, A.dtype)
    queries, targets = _as_queries(A), _as_targets(B)
    for a in blocks(len(A)):
        for b in blocks(len(B)):
            block = queries[a] @ targets[b].T
            np.minimum(of_a[a], block.min(axis=1), out=of_a[a])
            np.minimum(of_b[b], block.min(axis=0), out=of_b[b])
    return of_a, of_b


def blocks(length: int, size: int = _BLOCK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, length, size))


class Neighbourhood:
    """One training set's geometry, shared by the samplers that clean it."""

    def __init__(self, X: Floats, y: Ints) -> None:
        self.X, self.y = X, y

    @cached_property
    def _rough(self) -> Points:
        """Single precision is twice as quick and settles nearly every row."""
        return self.X.astype(np.float32) if abs(self.X).max() < 1e15 else self.X

    @cached_property
    def _rough_enemy(self) -> Points:
        """Each row's distance to the nearest row of another class."""
        enemy = np.full(len(self.y), np.inf, self._rough.dtype)
        for label in np.unique(self.y)[:-1]:
            sides = self.y == label, self.y > label
            nearest = nearest_distances(self._rough[sides[0]], self._rough[sides[1]])
            for side, distance in zip(sides, nearest, strict=True):
                enemy[side] = np.minimum(enemy[side], distance)
        return enemy

    def sheltered(self, label: int, k: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """For a class's rows: are the `k` nearest of its own class, and is that in doubt?"""
        own = self.y == label
        everyone = np.arange(own.sum())
        yes, doubt = _sheltered(self._rough[own], everyone, self._rough_enemy[own], k)
        if len(again := np.flatnonzero(doubt)):
            friends = self.X[own]
            enemy, _ = nearest_distances(friends[again], self.X[~own])
            yes[again], doubt[again] = _sheltered(friends, again, enemy, k)
        return yes, doubt

    def nearest(self, rows: Ints) -> dict[int, list[int]]:
        """For each of `rows`, whatever might be the library's nearest other row."""
        nearest: dict[int, list[int]] = {row: [] for row in rows.tolist()}
        targets = _as_targets(self._rough)
        for part in blocks(len(rows), max(32, 2**21 // len(self.y))):
            ours = rows[part]
            block = _as_queries(self._rough[ours]) @ targets.T
            block[np.arange(len(ours)), ours] = np.inf
            least = block.min(axis=1)
            close = np.flatnonzero(block <= (least + slack(self._rough[ours], least))[:, None])
            if len(close) > 100 * len(ours):
                raise Tie
            at, others = np.divmod(close, len(self.y))
            exact = np.square(self.X[ours[at]] - self.X[others]).sum(axis=1)
            least = np.minimum.reduceat(exact, np.searchsorted(at, np.arange(len(ours))))
            error = slack(self.X[ours], least)
            # The library skips whichever row comes first, which may be a copy and not the row.
            tied = exact <= (least + error)[at]
            pairs = zip(ours[at[tied]].tolist(), others[tied].tolist(), strict=True)
            for row, other in (*pairs, *((row, row) for row in ours[least <= error].tolist())):
                nearest[row].append(other)
        return nearest


def _sheltered(
    friends: Points, rows: Ints, enemy: Points, k: int
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    error = slack(friends[rows], enemy)
    yes = _more_than(k, friends, rows, enemy - error)  # a row counts itself
    rest = np.flatnonzero(~yes)
    doubt = np.zeros_like(yes)
    doubt[rest] = _more_than(k, friends, rows[rest], (enemy + error)[rest])
    return yes, doubt | (enemy <= error)


def _more_than(k: int, points: Points, rows: Ints, radius: Points) -> NDArray[np.bool_]:
    """Are there over `k` points within each row's radius? A row stops looking once there are."""
    queries, targets = _as_queries(points[rows], radius), _as_targets(points)
    found = np.zeros(len(rows), dtype=int)
    looking = np.arange(len(rows))
    for b in blocks(len(points)):
        for a in blocks(len(looking)):
            inside = targets[b] @ queries[looking[a]].T < 0
            found[looking[a]] += inside.sum(axis=0, dtype=np.uint16)
        looking = looking[found[looking] <= k]
    return found > k


def _as_queries(A: Points, less: Points | int = 0) -> Points:
    """With `_as_targets`, makes one product give |a|² - 2ab + |b|² - `less`."""
    return np.column_stack([-2 * A, np.einsum("ij,ij->i", A, A) - less, np.ones(len(A), A.dtype)])


def _as_targets(B: Points) -> Points:
    return np.column_stack([B, np.ones(len(B), B.dtype), np.einsum("ij,ij->i", B, B)])
