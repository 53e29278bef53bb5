"""Quicker ways to the very rows that five of imbalanced-learn's under-samplers keep."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from imblearn import under_sampling
from imblearn.utils import check_sampling_strategy
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import check_random_state

from harness.runtime.arrays import Floats, Ints
from harness.techniques.known import is_known
from harness.techniques.neighbours import (
    Neighbourhood,
    TiedDistances,
    blocks,
    distances,
    farthest_distances,
    nearest_distance,
    slack,
)

Targets = Mapping[int, int]  # the classes to thin, each with the rows to keep if that is fixed
Shortcut = Callable[[Any, Neighbourhood, Targets], Ints | None]


def rows_kept(sampler: Any, hood: Neighbourhood) -> Ints | None:
    """The rows that `sampler` would return, in its order, or None to ask the library."""
    shortcut = _SHORTCUTS.get(type(sampler))
    if shortcut is None or not is_known(type(sampler)) or abs(hood.X).max() > 1e100:
        return None
    try:
        targets = check_sampling_strategy(sampler.sampling_strategy, hood.y, sampler._sampling_type)
    except ValueError:
        return None
    try:
        return shortcut(sampler, hood, targets)
    except TiedDistances:
        return None


def _edited(sampler: Any, hood: Neighbourhood, targets: Targets) -> Ints | None:
    k = sampler.n_neighbors
    if sampler.kind_sel != "all" or not isinstance(k, int) or k >= len(hood.y) or _tree_wins(hood):
        return None
    kept = []
    for label in np.unique(hood.y):
        rows = np.flatnonzero(hood.y == label)
        kept.append(rows[hood.sheltered(label, k)] if label in targets else rows)
    return np.concatenate(kept)


def _tomek(_: Any, hood: Neighbourhood, targets: Targets) -> Ints | None:
    if _tree_wins(hood):
        return None
    y, size = hood.y, len(hood.y)
    # Every link has an end outside the largest class, so the search starts only there.
    in_largest = y == np.bincount(y).argmax()
    rows, nearest = hood.nearest(np.flatnonzero(~in_largest))
    partners, theirs = hood.nearest(np.unique(nearest[in_largest[nearest]]))
    rows, nearest = np.append(rows, partners), np.append(nearest, theirs)
    is_link = (y[rows] != y[nearest]) & np.isin(nearest * size + rows, rows * size + nearest)
    if (np.bincount(rows)[rows[is_link]] > 1).any():
        raise TiedDistances
    linked = rows[is_link & np.isin(y[rows], list(targets))]
    return np.delete(np.arange(size), linked)


def _tree_wins(hood: Neighbourhood) -> bool:
    """In few dimensions the library uses a k-d tree, which beats any scan of many rows."""
    rows, columns = hood.X.shape
    return bool(columns <= 15 and rows > 2000 * 2 ** (columns / 2))


def _smallest_class(y: Ints) -> int:
    """The first to appear, on a tie."""
    counts = np.bincount(y)
    return int(y[np.argmax(counts[y] == counts.min())])


def _near_miss(sampler: Any, hood: Neighbourhood, targets: Targets) -> Ints | None:
    """Version 2, for which the library holds and sorts every distance to every rare row."""
    k, rare = sampler.n_neighbors, hood.X[hood.y == _smallest_class(hood.y)]
    if sampler.version != 2 or not isinstance(k, int) or k > len(rare):
        return None
    kept = []
    for label in np.unique(hood.y):
        rows = np.flatnonzero(hood.y == label)
        if label in targets:
            far = farthest_distances(hood.X[rows], rare, k)
            error = slack(hood.X[rows], far.max(axis=1))[:, None]
            low, high = (np.sqrt(ends.clip(0)).sum(axis=1) for ends in (far - error, far + error))
            order = low.argsort()[: targets[label] + 1]  # with the first that is left out
            if (high[order[:-1]] >= low[order[1:]]).any():
                raise TiedDistances
            rows = rows[order[: targets[label]]]
        kept.append(rows)
    return np.concatenate(kept)


def _condensed(sampler: Any, hood: Neighbourhood, targets: Targets) -> Ints | None:
    return _condense_each_class(sampler, hood, targets, _add_misjudged_one_by_one)


def _one_sided(sampler: Any, hood: Neighbourhood, targets: Targets) -> Ints | None:
    rows = _condense_each_class(sampler, hood, targets, _add_misjudged_at_once)
    if rows is None:
        return None
    rest = Neighbourhood(hood.X[rows], hood.y[rows])
    cleaned = _tomek(None, rest, targets)
    return None if cleaned is None else rows[cleaned]


def _condense_each_class(
    sampler: Any,
    hood: Neighbourhood,
    targets: Targets,
    grow: Callable[[Floats, Ints, Ints, Ints], Ints],
) -> Ints | None:
    """Starts each class from random seeds, and adds rows that 1-NN gives to the smallest class."""
    X, y, smallest = hood.X, hood.y, _smallest_class(hood.y)
    if sampler.n_neighbors not in (None, 1) or smallest in targets:
        return None
    random = check_random_state(sampler.random_state)
    kept = []
    for label in np.unique(y):
        rows = np.flatnonzero(y == label)
        if label in targets:
            seeds = rows[random.randint(0, len(rows), size=sampler.n_seeds_S)]
            rows = grow(X, rows, seeds, np.flatnonzero(y == smallest))
        kept.append(rows)
    return np.concatenate(kept)


def _add_misjudged_at_once(X: Floats, rows: Ints, seeds: Ints, enemies: Ints) -> Ints:
    enemy = nearest_distance(X[rows], X[enemies])
    lead = nearest_distance(X[rows], X[seeds]) - enemy
    others = ~np.isin(rows, seeds)
    if not others.any() or (abs(lead) <= slack(X[rows], enemy))[others].any():
        raise TiedDistances
    return np.concatenate([seeds, rows[others & (lead > 0)]])


def _add_misjudged_one_by_one(X: Floats, rows: Ints, seeds: Ints, enemies: Ints) -> Ints:
    kept, enemy = seeds.tolist(), nearest_distance(X[rows], X[enemies])
    referee = None  # for ties, until another row is kept
    # The library skips a row whose position in its class equals a kept row's index in X.
    skipped = set(kept)
    error = slack(X[rows], enemy)
    for block in blocks(len(rows), 256):
        friend = nearest_distance(X[rows[block]], X[kept])
        # Kept rows only come nearer, so a row that is judged rightly now stays so.
        open_ = np.flatnonzero(friend >= (enemy - error)[block])
        positions, friend = block.start + open_, friend[open_]
        between = distances(X[rows[positions]], X[rows[positions]])
        for at, position in enumerate(positions.tolist()):
            lead = friend[at] - enemy[position]
            if position in skipped or lead < -error[position]:
                continue
            if lead <= error[position]:
                referee = referee or _Referee(X, rows, enemies, kept, len(kept) > len(seeds))
                if not referee.misjudges(position):
                    continue
            referee = None
            kept.append(int(rows[position]))
            skipped.add(kept[-1])
            np.minimum(friend, between[at], out=friend)
    return np.array(kept)


class _Referee:
    """Settles the condensed rule's ties by asking scikit-learn just as the library would.

    The library asks about the whole class once a row has been added, and then about each row that
    was misjudged there. The two answers can differ.
    """

    def __init__(
        self, X: Floats, rows: Ints, enemies: Ints, kept: list[int], has_grown: bool
    ) -> None:
        is_enemy = np.arange(len(enemies) + len(kept)) < len(enemies)
        self._model = KNeighborsClassifier(1).fit(X[np.append(enemies, kept)], is_enemy)
        self._X, self._rows, self._has_grown = X, rows, has_grown
        self._alone: dict[bytes, bool] = {}  # ties come in crowds of copies

    def misjudges(self, position: int) -> bool:
        row = self._X[self._rows[[position]]]
        if row.tobytes() not in self._alone:
            self._alone[row.tobytes()] = self._model.predict(row)[0]
        return self._alone[row.tobytes()] and (
            not self._has_grown or bool(self._together[position])
        )

    @cached_property
    def _together(self) -> Any:
        return self._model.predict(self._X[self._rows])


_SHORTCUTS: dict[type, Shortcut] = {
    under_sampling.EditedNearestNeighbours: _edited,
    under_sampling.TomekLinks: _tomek,
    under_sampling.CondensedNearestNeighbour: _condensed,
    under_sampling.OneSidedSelection: _one_sided,
    under_sampling.NearMiss: _near_miss,
}
