"""Decision rules that are ready to apply: how a cell's scores become labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from harness.runtime.arrays import Floats, Ints, Mask
from harness.runtime.calibration import RiskMap
from harness.runtime.errors import HarnessError, NotApplicable
from harness.runtime.metadata import Costs
from harness.runtime.prediction import Prediction, ranking_scores

_DIGITS = 9  # so that 7% of 100 rows is 7 rows, and not 7.000000000000001


@dataclass(frozen=True)
class DecisionRule:
    """The default rule, which keeps the model's own labels. The others change what they need."""

    learns: ClassVar[bool] = False  # whether it needs inner predictions
    needs_costs: ClassVar[bool] = False

    @property
    def cutoff(self) -> float:
        """NaN for a rule that is no cut-off, and infinite for one that flags nothing."""
        return np.nan

    @property
    def costs_read(self) -> frozenset[str]:
        """Those of "miss" and "review" that a row must bring to be decided."""
        return frozenset()

    def applies(self, n_classes: int) -> bool:
        return n_classes == 2 or type(self) is DecisionRule

    def learn(self, inner: Sequence[Prediction]) -> "DecisionRule":
        """The rule that is ready to apply, settled by inner predictions for training rows."""
        return self

    def apply(self, prediction: Prediction) -> Prediction:
        """Labels a batch of rows, and flags no more of them than its capacity allows."""
        labels, capacity = self._labels(prediction), prediction.metadata.capacity
        if prediction.n_classes == 2 and capacity and prediction.mean(labels) > capacity:
            order = in_order(np.where(labels, self.priorities(prediction), -np.inf))
            labels = labels & leading(order, prediction.weights, capacity)
        is_same = labels is prediction.labels
        return prediction if is_same else replace(prediction, labels=labels.astype(np.intp))

    def priorities(self, prediction: Prediction) -> Floats:
        """The rows with the highest are reviewed first."""
        scores = ranking_scores(prediction)
        return prediction.labels.astype(float) if scores is None else scores

    def risks(self, prediction: Prediction) -> Floats | None:
        """The probabilities that the rule goes by."""
        return prediction.probabilities

    def _labels(self, prediction: Prediction) -> Ints | Mask:
        return prediction.labels


@dataclass(frozen=True)
class Cutoff(DecisionRule):
    """Flags the rows whose score reaches a cut-off."""

    at: float

    @property
    def cutoff(self) -> float:
        return self.at

    def _labels(self, prediction: Prediction) -> Ints:
        return prediction.at(self.at).labels


@dataclass(frozen=True)
class FixedProbability(Cutoff):
    def _labels(self, prediction: Prediction) -> Ints:
        if prediction.probabilities is None:
            raise NotApplicable("this model gives no probabilities to cut")
        return super()._labels(prediction)


@dataclass(frozen=True)
class RiskCutoff(Cutoff):
    """A cut-off on recalibrated risks, as when a user sets one on a model that decided by costs."""

    to_risks: RiskMap

    def risks(self, prediction: Prediction) -> Floats:
        return required(self.to_risks(prediction).probabilities)

    def _labels(self, prediction: Prediction) -> Ints:
        return (self.risks(prediction) >= self.at).astype(np.intp)


@dataclass(frozen=True)
class Top(DecisionRule):
    """Flags a share of each batch, so it has nothing to learn."""

    share: float

    def _labels(self, prediction: Prediction) -> Mask:
        scores = required(ranking_scores(prediction))
        return leading(in_order(scores), prediction.weights, self.share, round_up=True)


@dataclass(frozen=True)
class ExpectedGain(DecisionRule):
    """Flags the rows whose risk times their miss cost is above their review cost."""

    needs_costs = True
    to_risks: RiskMap | None = None  # a model with `calibrate` needs none

    # What stands in for a cost that is known only after the outcome.
    miss: float | None = None
    review: float | None = None
    least_gain: float = 0.0

    @property
    def costs_read(self) -> frozenset[str]:
        return frozenset(name for name in ("miss", "review") if getattr(self, name) is None)

    def risks(self, prediction: Prediction) -> Floats:
        return required((self.to_risks(prediction) if self.to_risks else prediction).probabilities)

    def priorities(self, prediction: Prediction) -> Floats:
        if self.costs_read and prediction.costs is None:
            raise NotApplicable("this dataset has no costs")
        miss, review = (
            getattr(prediction.costs if name in self.costs_read else self, name)
            for name in ("miss", "review")
        )
        return Costs(miss, review).gains(self.risks(prediction))

    def _labels(self, prediction: Prediction) -> Mask:
        return self.priorities(prediction) > self.least_gain


@dataclass(frozen=True)
class Policy:
    """How a trained model decides: on each row alone, or on a batch with a capacity to fill."""

    rule: DecisionRule  # as in a test fold
    row_rule: DecisionRule  # the same, with a cut-off in place of any share
    capacity: float | None = None

    def each(self, prediction: Prediction) -> Prediction:
        """No row's label depends on the other rows."""
        return self.row_rule.apply(prediction.with_metadata(capacity=None))

    def fills(self, rows: int, capacity: float | None = None) -> bool:
        """Whether a batch of so many rows has a share to fill, of at least one row."""
        shares = [self.capacity, self.rule.share if isinstance(self.rule, Top) else None]
        shares = [_as_share(capacity, rows)] if capacity else shares
        return round(min(filter(None, shares), default=0) * rows, _DIGITS) >= 1

    def batch(self, prediction: Prediction, lots: Any, capacity: float | None = None) -> Prediction:
        """Rows that tie are told apart by `lots`, such as hashes of them, and not by their order.

        A `capacity` is a share or, as an int, a count. It replaces the model's own capacity and
        cut-off, but no row is flagged at an expected loss.
        """
        if capacity and (prediction.n_classes > 2 or prediction.scores is None):
            raise HarnessError("A capacity needs a model with two classes that gives scores.")
        if not self.fills(prediction.size, capacity):
            return self.each(prediction)
        rule, share = self.rule, self.capacity
        if capacity:
            share = _as_share(capacity, prediction.size)
            rule = rule if rule.needs_costs else Top(share)
        order = np.argsort(lots, kind="stable")
        labels = rule.apply(prediction.take(order).with_metadata(capacity=share)).labels
        return replace(prediction, labels=labels[np.argsort(order)])


def _as_share(capacity: float, rows: int) -> float:
    return min(capacity / max(rows, 1), 1) if isinstance(capacity, int) else capacity


def in_order(priorities: Floats) -> Ints:
    """Positions from the highest down. Ties are shuffled, as a file may be sorted by its label."""
    shuffled = np.random.RandomState(0).permutation(len(priorities))
    return shuffled[np.argsort(-priorities[shuffled], kind="stable")]


def leading(order: Ints, weights: Floats, share: float, round_up: bool = False) -> Mask:
    """The first rows in this order that make up a share of the weight."""
    ends, flags = weights[order].cumsum(), np.zeros(len(order), dtype=bool)
    room = (share * weights.sum() - ends).round(_DIGITS)
    flags[order] = (room + weights[order]).round(_DIGITS) > 0 if round_up else room >= 0
    return flags


def required(scores: Floats | None) -> Floats:
    if scores is None:
        raise NotApplicable("this model gives labels but no scores")
    return scores
