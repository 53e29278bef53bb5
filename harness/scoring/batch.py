"""Many predictions as one matrix, since a small fold takes longer to call NumPy on than to score.

No score depends, even in its last bit, on the predictions that share its batch.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from harness.runtime.arrays import Floats, Ints, Mask
from harness.runtime.prediction import Prediction, joined

MOST_ROWS = 100_000  # in a batch of several predictions

Ranking = Callable[[Prediction], Floats | None]
Curves = list[tuple[Mask, Floats, Floats]]


class Batch:
    """Predictions of one size and kind. Each method gives a value for each of them."""

    def __init__(self, predictions: Sequence[Prediction]) -> None:
        self.predictions = predictions
        self.whole = joined(predictions) if len(predictions) > 1 else predictions[0]
        self._weights = self._matrix(self.whole.weights)
        self._curves: dict[Ranking, list[Curves]] = {}

    def confusions(self) -> Floats:
        """The rows' weights by true class, then by predicted class."""
        count, size = len(self.predictions), self.whole.n_classes
        cells = self._matrix(self.whole.truth * size + self.whole.labels)
        cells += size * size * np.arange(count)[:, None]
        sums = np.bincount(cells.ravel(), self._weights.ravel(), count * size * size)
        return sums.reshape(count, size, size).astype(float)

    def mean(self, values: Floats | Ints | Mask) -> Floats:
        """Of a value for each row of `whole`."""
        totals = self._weights.sum(axis=1)
        sums = (self._matrix(values) * self._weights).sum(axis=1)
        return np.asarray(sums / np.where(totals, totals, np.nan))

    def of_curves(self, formula: Callable[[Floats, Floats], Floats], ranks_by: Ranking) -> Floats:
        """A formula of the hits and false alarms, averaged over each class against the rest."""
        if (scores := ranks_by(self.whole)) is None:
            return np.full(len(self.predictions), np.nan)
        if ranks_by not in self._curves:
            pairs = self.whole.against_the_rest(scores)
            self._curves[ranks_by] = [self._hits_and_false_alarms(*pair) for pair in pairs]
        values = np.empty((len(self.predictions), len(self._curves[ranks_by])))
        for label, curves in enumerate(self._curves[ranks_by]):
            for which, hits, alarms in curves:
                values[which, label] = formula(hits, alarms)
        return np.asarray(values.sum(axis=1) / values.shape[1])

    def _hits_and_false_alarms(self, is_positive: Mask, scores: Floats) -> Curves:
        """The running weights of each class as the threshold falls through each distinct score.

        The predictions with equally many distinct scores come together, after a mask of them.
        """
        order = self._matrix(-scores).argsort()
        order += order.shape[1] * np.arange(len(order))[:, None]
        falling, ends = scores[order], np.ones(order.shape, bool)
        ends[:, :-1] = falling[:, 1:] != falling[:, :-1]
        weights, is_hit = self._weights.ravel()[order], is_positive[order]
        running = [(weights * rows).cumsum(axis=1) for rows in (is_hit, ~is_hit)]
        lengths, curves = ends.sum(axis=1), []
        for length in set(lengths.tolist()):
            which = lengths == length
            hits, alarms = (each[which][ends[which]].reshape(-1, length) for each in running)
            curves.append((which, hits, alarms))
        return curves

    def _matrix(self, values: Any) -> Any:
        return values.reshape(len(self.predictions), self.predictions[0].size)


def batches(predictions: Sequence[Prediction]) -> Iterator[tuple[list[int], Batch]]:
    """One dataset's predictions in as few batches as may be, each after their positions."""
    alike: dict[object, list[int]] = {}
    for at, each in enumerate(predictions):
        kind = len(each.labels), each.precision, each.probabilities is None, each.margins is None
        alike.setdefault(kind, []).append(at)
    for places in alike.values():
        most = MOST_ROWS // (predictions[places[0]].size + 1) + 1
        for some in (places[start : start + most] for start in range(0, len(places), most)):
            yield some, Batch([predictions[at] for at in some])
