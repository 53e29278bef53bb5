"""Rows that SMOTE, ADASYN or their kin made before the file was saved.

Each lies on the straight line between two rows of its class, to within the file's rounding.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from harness.data.guards.feature import Feature, most_varied, sample, surprise
from harness.data.guards.identifiers import follows_classes, is_identifier
from harness.data.guards.trial import Suspect
from harness.data.guards.units import first_rows, row_codes
from harness.data.neighbours import nearest
from harness.runtime.arrays import Floats, Ints, Mask

EXAMINED = 96  # rows of each class that are tried first
NEIGHBOURS = 24
MIN_ROWS, MOST_ROWS = 20, 30_000  # of a class
# Made-up rows are peeled off in passes, the cheap ones first: how many neighbours are tried, among
# how many rows, the extra evidence that a crowd calls for, and the share found that earns a repeat.
PASSES = ((3, 200, 4, 0.05), (4, 1000, 2, 0.1), (NEIGHBOURS, 10_000, 0, 0.003))
# A line's evidence is -log of the chance that a row lies so exactly between two given ones.
WEAK, BARS = 3, (5, 12, 24)
REPEATS = 0.05  # the share of a class that, if repeated, calls for a look at its shape
LINED = 0.4  # the share of a class that must lie on lines, unless its size is a round one
UNLIKELY = 10  # as `surprise` counts


class MadeUp(NamedTuple):
    rows: Mask
    blurred: list[int]  # classes whose made-up rows cannot all be told from the real ones
    # Where only their shape says so: each row's neighbourhood, for the probe to tie.
    neighbourhoods: Ints | None = None


def find_made_up(features: Sequence[Feature], y: Ints) -> MadeUp:
    made_up, sizes = np.zeros(len(y), dtype=bool), np.bincount(y)
    classes = {int(at): np.flatnonzero(y == at) for at in np.flatnonzero(sizes >= MIN_ROWS)}
    features = [f for f in features if not is_identifier(f) and not follows_classes(f, y)]
    if len(classes) < 2 or len(numeric := _measurements(features)) < 2:
        return MadeUp(made_up, [])
    space, blurred, parts = _Space(numeric), [], np.arange(len(y))
    for label, rows in classes.items():
        largest = max(sizes[at] for at in classes if at != label)
        if len(rows) > 2 * largest:
            continue
        evidence, repeats = space.examine(rows, rows), space.repeats(rows)
        if np.mean(evidence >= WEAK) < 0.1 and repeats < REPEATS:
            continue
        # Rows line up by chance or by a law too, as those of another large class then do.
        peers = [r for r in classes.values() if r is not rows and len(r) > 0.9 * largest]
        lined = ((space.examine(peer, np.append(peer, rows)), peer) for peer in peers)
        by_chance, peer = min(lined, key=lambda each: each[0].mean())
        bars = [bar for bar in (WEAK, *BARS) if _stands_out(evidence >= bar, by_chance >= bar)]
        bar = next((bar for bar in BARS if np.mean(by_chance >= bar) <= 0.02), np.inf)
        is_asked = _is_round(len(rows), largest)
        if not is_asked and np.mean(evidence >= bar) < LINED:
            continue
        if bars and np.mean(evidence >= bar + 2) >= 0.75 * np.mean(evidence >= bars[0]):
            if (real := space.ends(rows, bar, space.repeats(peer) > 0.01)) is None:
                return MadeUp(made_up, [label])
            if len(real) < largest:  # or there was no reason to over-sample it
                made_up[np.setdiff1d(rows, real)] = True
        elif is_asked and (bars or space.is_strung_out(rows, peer)):
            blurred.append(label)
            for part in space.parts(rows, len(rows) // 16, np.random.default_rng(0)):
                parts[part] = part[0]
    return MadeUp(made_up, blurred, row_codes(parts[:, None]) if blurred else None)


def left_over(y: Ints, suspects: Iterable[Suspect]) -> Ints:
    """Where a source is missing, the last rows made from it stay, as near copies of one class."""
    for sets in (s.units for s in suspects if s.kind == "near_copies" and s.units is not None):
        counts = np.bincount(y[np.bincount(sets)[sets] > 1])
        return np.flatnonzero(counts >= 0.8 * counts.sum())
    return y[:0]


def _measurements(features: Sequence[Feature]) -> list[Feature]:
    """Numeric columns, less any sum of multiples of others, which fits each line that they fit."""
    features = most_varied([f for f in features if not f.is_category and len(f.distinct) > 2])
    kept: list[Feature] = []
    rows = sample(np.arange(len(features[0].values)), 2000) if features else np.arange(0)
    basis = np.full((1, len(rows)), max(len(rows), 1) ** -0.5)
    for feature in features:
        largest = np.abs(feature.distinct).max()
        values = feature.filled[rows] / largest
        rest = values - basis @ values @ basis
        step = np.diff(feature.distinct / largest).min()
        if rest.std() > max(min(4 * step, values.std() / 4), 1e-9):
            kept.append(feature)
            basis = np.vstack([basis, rest / np.linalg.norm(rest)])
    return kept


def _step(feature: Feature) -> float:
    """What a column was rounded to, whether by decimals or by significant digits."""
    values = np.abs(feature.distinct[:: len(feature.distinct) // 200 + 1])
    values = values[values > 1e-300]
    step = float(np.diff(feature.distinct).min())
    decades = 10 ** np.floor(np.log10(values))
    for digits in range(2, 6) if len(values) >= MIN_ROWS else ():
        scaled = values / decades * 10 ** (digits - 1)
        if np.allclose(scaled, scaled.round(), rtol=0, atol=1e-6):
            return max(step, np.quantile(decades, 0.9, method="lower") / 10 ** (digits - 1))
    return step


def _is_round(rows: int, largest: int) -> bool:
    """Whether a class has a size that a sampler is asked for: about as many, or so many tenths."""
    return abs(rows / largest - 1) <= 0.03 or abs(round(rows / largest, 1) * largest - rows) <= 1


def _stands_out(own: Mask, others: Mask) -> bool:
    seen, usual = float(own.mean()), float(others.mean())
    return seen >= 5 * usual and surprise(seen, max(usual, 0.01), len(own)) >= UNLIKELY


class _Space:
    """The rows as points."""

    def __init__(self, features: Sequence[Feature]) -> None:
        sizes = np.array([np.abs(feature.distinct[[0, -1]]).max() for feature in features])
        columns = np.array([feature.filled for feature in features]) / sizes[:, None]
        columns -= columns.mean(axis=1, keepdims=True)
        spread = columns.std(axis=1)
        steps = np.array([_step(feature) for feature in features]) / sizes
        # Rounding moves a value by one of these steps at most, and so does single precision.
        self.steps = np.maximum(steps, 3e-6) / spread
        # The sampler saw the values as they are, or they were scaled before or after it.
        self.scaled = np.ascontiguousarray(columns.T) / spread
        self.raw = self.scaled * (spread * sizes / sizes.max())

    def examine(self, rows: Ints, among: Ints) -> Floats:
        """The evidence for some of a class's rows."""
        evidence, lines = self._lines(sample(rows, EXAMINED), among, NEIGHBOURS)
        # A law between columns, such as area = height x length, puts many rows on parallel lines.
        found = np.flatnonzero(evidence >= WEAK)
        directions = self.scaled[lines[found, 0]] - self.scaled[lines[found, 1]]
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        parallel = np.count_nonzero(np.abs(directions @ directions.T) > 0.98, axis=1)
        by_chance = 0.3 if directions.shape[1] == 2 else 0.15
        evidence[found[parallel > max(by_chance * len(found), 3)]] = 0
        return evidence

    def repeats(self, rows: Ints) -> float:
        """The share of rows that equal an earlier one, as rounding makes of made-up rows."""
        return float(1 - (row_codes(self.scaled[rows]).max() + 1) / len(rows))

    def is_strung_out(self, rows: Ints, others: Ints) -> bool:
        """Whether distinct rows lie much nearer to the next one than as many others do, both
        outright and against the rows further off."""
        distinct = [some[first_rows(row_codes(self.scaled[some]))] for some in (rows, others)]
        if self.repeats(rows) <= 5 * self.repeats(others):
            return False
        if (size := min(map(len, distinct))) < EXAMINED or len(self.steps) < 3:
            return False
        samples = (self.scaled[sample(some, size)] for some in distinct)
        apart = (nearest(X[:: size // EXAMINED], X, NEIGHBOURS)[0] for X in samples)
        own, usual = (np.median([d[:, 1], d[:, 1] / d[:, -1]], axis=1) for d in apart)
        return bool((own <= usual * np.array([0.6, 0.8])).all())

    def ends(self, rows: Ints, bar: float, may_repeat: bool) -> Ints | None:
        """The rows that are left once those between two others have gone. None if too many are."""
        random = np.random.default_rng(0)
        for neighbours, size, margin, worthwhile in PASSES:
            if len(rows) * size > MOST_ROWS * PASSES[-1][1]:
                return None
            share = 1.0
            while share > worthwhile and len(rows) > 2:
                parts = self.parts(rows, size, random)
                kept = [p[self._lines(p, p, neighbours)[0] < bar + margin] for p in parts]
                share = 1 - sum(map(len, kept)) / len(rows)
                rows = np.sort(np.concatenate(kept))
        # A row made right beside its source shows no line. Of such a pair, the first stays.
        points = self.scaled[rows] / self.steps
        apart, near = nearest(points, points, 4)
        is_beside = (apart**2 <= 2 * len(self.steps)) & (rows[near] < rows[:, None])
        return np.compress(~(is_beside & ((apart > 1e-3) | (not may_repeat))).any(axis=1), rows)

    def parts(self, rows: Ints, size: int, random: np.random.Generator) -> list[Ints]:
        """Halves the rows along random directions, so that near ones mostly stay together."""
        if len(rows) <= size:
            return [rows]
        along = self.scaled[rows] @ random.normal(size=len(self.steps))
        halves = np.array_split(rows[np.argpartition(along, len(rows) // 2)], 2)
        return [part for half in halves for part in self.parts(half, size, random)]

    def _lines(self, rows: Ints, among: Ints, neighbours: int) -> tuple[Floats, Ints]:
        """For each row, the best line through it: the evidence, and the rows at its two ends."""
        points, others = self.scaled[rows], self.scaled[among]
        apart, near = nearest(points, others, neighbours + 1)
        found = [near, nearest(self.raw[rows], self.raw[among], neighbours + 1)[1]]
        if neighbours == NEIGHBOURS:  # a line's far end lies ahead, and need not be near
            stretch = apart[:, -1:] / np.maximum(apart[:, 1:2], 1e-9)
            ahead = stretch * (points - others[near[:, 1]])
            found += [nearest(points + times * ahead, others, 3)[1] for times in (1, 2)]
        near = among[np.hstack(found)]
        count = min(near.size * near.shape[1] // 30_000 + 1, len(rows))  # each fits the cache
        blocks = np.array_split(np.arange(len(rows)), count)
        evidence, ends = zip(*(self._between(rows[at], near[at]) for at in blocks), strict=True)
        return np.concatenate(evidence), np.concatenate(ends)

    def _between(self, rows: Ints, near: Ints) -> tuple[Floats, Ints]:
        arms, width = (self.scaled[near] - self.scaled[rows, None]) / self.steps, len(self.steps)
        dots = arms @ arms.transpose(0, 2, 1)
        squares = np.einsum("nii->ni", dots)
        a, b = squares[:, :, None], squares[:, None, :]
        lengths = a + b - 2 * dots
        # On the left is the row's squared distance from the line, times the line's squared length.
        fits = (a * b - dots**2 <= lengths * width * 0.45) & (dots < 0) & (np.minimum(a, b) > width)
        best = np.where(fits, lengths, 0).reshape(len(rows), -1).argmax(axis=1)
        at, (first, second) = np.arange(len(rows)), np.divmod(best, near.shape[1])
        odds = np.log(np.maximum(np.abs(arms[at, first] - arms[at, second]) / 2, 1))
        evidence = odds.sum(axis=1) - odds.max(axis=1)  # one column only places the row on the line
        ends = np.column_stack([near[at, first], near[at, second]])
        return np.where(fits[at, first, second], evidence, 0), ends
