"""How sure a score on one dataset is. Every interval and p-value here is a block jackknife's.

It works on plain predictions, and knows nothing of studies.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from harness.runtime.arrays import Floats, Ints
from harness.runtime.prediction import Prediction, joined
from harness.scoring.jackknife import deal_blocks, influence, left_out
from harness.scoring.metrics import metric_named

ALPHA = 0.05
DIGITS = 12  # what differs only beyond these is rounding error, and a tie
# In cross-validation the tested rows also trained the models, which leaving them out cannot show.
WIDENING = 1.3
_DRAWS = 2000


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def is_below(self, other: Self) -> bool:
        """Whether it is shown to be, if the two rest on different rows. This is Newcombe's test."""
        reach = np.hypot(self.high - self.value, other.value - other.low)
        return bool(other.value - self.value > reach)


class Difference(NamedTuple):
    """One score less another, with its 95% interval and its two-sided p-value."""

    value: float
    low: float
    high: float
    p: float


@dataclass(frozen=True, eq=False)
class Score:
    """One method's mean over its folds, with what that mean owes to each block of rows."""

    metric: str
    mean: float
    folds: Floats
    folds_per_repeat: int
    influence: Floats | None = None  # without stored predictions, the folds serve as the blocks
    excess: float = 0.0  # of a small fold's score over a large one's
    widening: float = WIDENING  # 1 for a model that was not trained on any tested row

    @classmethod
    def measure(cls, metric: str, folds: Sequence[Prediction], blocks: Ints) -> Self:
        """Scores that will be compared must share their `blocks`."""
        values = metric_named(metric).of_each(folds)
        influences = influence_on(metric, folds, blocks)
        rows = np.concatenate([fold.rows for fold in folds])
        per_repeat = round(len(folds) * len(np.unique(rows)) / len(rows))
        return cls(metric, float(values.mean()), values, per_repeat, influences)

    @property
    def merit(self) -> float:
        """The mean, turned so that higher is better."""
        return float(metric_named(self.metric).merit(self.mean))

    @property
    def reach(self) -> float:
        """Half the width of the 95% interval. It is infinite for one fold without predictions."""
        error, freedom = self._error
        return float(special.stdtrit(freedom, 1 - ALPHA / 2) * error)

    def estimate(self, rare_rows: int) -> Estimate:
        return bounded(self.metric, self.mean, self.reach, rare_rows)

    @property
    def _error(self) -> tuple[float, int]:
        """The standard error, and its degrees of freedom."""
        if self.influence is None:
            count = len(self.folds)
            return (float(np.linalg.norm(self._by_fold)), count - 1) if count > 1 else (np.inf, 1)
        # The folds also differ in their models and, with groups or time, in their kind of rows.
        spread = self.folds.std(ddof=1) if len(self.folds) > 1 else 0
        error = max(np.linalg.norm(self.influence), spread / np.sqrt(self.folds_per_repeat))
        return self.widening * float(error), max(len(self.influence) - 1, 1)

    @property
    def _by_fold(self) -> Floats:
        """Each fold's influence, with Nadeau and Bengio's allowance for shared training rows."""
        count, overlap = len(self.folds), 1 / max(self.folds_per_repeat - 1, 1)
        share = (1 / count + overlap) / max(count - 1, 1)
        return np.asarray((self.folds - self.folds.mean()) * np.sqrt(share))


def blocks_of(folds: Sequence[Prediction], *, by_class: bool = True) -> Ints:
    """The block of each tested row, by its place in the dataset. A group stays in one block.

    Dealing `by_class` holds the classes' shares fixed, as stratified folds do.
    """
    tested = joined(folds)
    once = tested.take(np.unique(tested.rows, return_index=True)[1])
    blocks = np.zeros(once.rows.max() + 1, np.intp)
    blocks[once.rows] = deal_blocks(once.truth * by_class, once.metadata.units)
    return blocks


def influence_on(metric: str, folds: Sequence[Prediction], blocks: Ints) -> Floats:
    return influence([left_out(fold, blocks, metric_named(metric)) for fold in folds])


def difference(first: Score, second: Score) -> Difference:
    """Paired by rows. Where a metric has an ideal, it is the difference in distance from that."""
    first, second = _as_ranked(first), _as_ranked(second)
    a, b = first.influence, second.influence
    paired = replace(
        first,
        mean=round(first.mean - second.mean, DIGITS),
        folds=first.folds - second.folds,
        influence=None if a is None or b is None else a - b,
    )
    (error, freedom), value = paired._error, paired.mean
    p = 2 * special.stdtr(freedom, -abs(value) / error) if error else value == 0
    return Difference(value, value - paired.reach, value + paired.reach, float(p))


def best_of(scores: Sequence[Score]) -> float:
    """The merit of whichever leads, less what it gained by being picked.

    This is the bias correction of Tsamardinos et al. (2018). Each draw moves all the scores as
    other rows would, and the mean move of the one that then leads is taken off.
    """
    scores = [_as_ranked(each) for each in scores]
    sign = metric_named(scores[0].metric).sign
    if max(scores, key=lambda each: sign * each.mean).influence is None:
        influences = np.array([each._by_fold for each in scores])
    else:
        scores = [each for each in scores if each.influence is not None]
        influences = np.array([each.influence for each in scores])
    merits = sign * np.array([each.mean for each in scores])
    moves = influences @ _draws(influences.shape[1])
    winners = (merits[:, None] + moves).argmax(axis=0)
    return float(merits.max() - moves[winners, np.arange(_DRAWS)].mean())


@lru_cache(4)
def _draws(blocks: int) -> Floats:
    draws = np.random.default_rng(0).normal(size=(blocks, _DRAWS // 2))
    return np.hstack([draws, -draws])


def corrected(choice: Score, among: Sequence[Score]) -> Score:
    """The choice's score, less what it owes to being picked `among` these and to small folds."""
    metric = metric_named(choice.metric)
    mean = metric.sign * min(choice.merit, best_of(among)) if metric.ideal is None else choice.mean
    return replace(choice, mean=mean - choice.excess, excess=0.0)


def bounded(metric: str, value: float, reach: float, rare_rows: int) -> Estimate:
    """An interval that keeps within the metric's range. For a share it is Wilson's."""
    if np.isnan(value):
        return Estimate(np.nan, np.nan, np.nan)
    ends = metric_named(metric).range
    value = float(np.clip(value, *ends))
    if ends != (0, 1) or np.isinf(reach):
        return Estimate(value, *np.clip([value - reach, value + reach], *ends).tolist())
    variance = value * (1 - value)
    weight = reach**2 / variance if variance and reach else special.chdtri(1, ALPHA) / rare_rows
    centre = (value + weight / 2) / (1 + weight)
    reach = np.sqrt(weight * variance + weight**2 / 4) / (1 + weight)
    # The rule of three: so many hard rare rows may exist although the sample has none.
    low = min(centre - reach, value * (1 - 3 / rare_rows))
    return Estimate(value, float(max(low, 0)), float(np.clip(centre + reach, value, 1)))


def ratios(parts: Floats, wholes: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's sum of `parts` over its sum of `wholes`, then the low and the high ends.

    The rows are the blocks.
    """
    part, whole = parts.sum(axis=0), wholes.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        value, without = part / whole, (part - parts) / (whole - wholes)
    errors = np.array([np.linalg.norm(influence([column])) for column in without.T])
    reach = special.stdtrit(max(len(parts) - 1, 1), 1 - ALPHA / 2) * WIDENING * errors
    return value, value - reach, value + reach


def _as_ranked(score: Score) -> Score:
    """For a metric with an ideal, the distance from it."""
    if (ideal := metric_named(score.metric).ideal) is None:
        return score
    side = 1 if score.mean >= ideal else -1
    return replace(
        score,
        mean=abs(score.mean - ideal),
        folds=side * (score.folds - ideal),
        influence=None if score.influence is None else side * score.influence,
    )
