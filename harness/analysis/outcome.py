"""The figures of one cell: what it should score and flag, and whether it has any skill."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from harness.analysis.forecast import Forecast, extrapolate, stored_inner_gap
from harness.analysis.review import Review
from harness.analysis.scores import Method, Scores
from harness.analysis.uncertainty import Difference, Estimate, Score, corrected, difference
from harness.results.manifest import Influence
from harness.results.store import NotStored
from harness.results.tables import confusions_of
from harness.runtime.arrays import Floats
from harness.scoring.metrics import metric_named, own_path
from harness.scoring.rules import Bound
from harness.spec.model import Cell

_FEWEST_SHOWN = 20  # rare rows in a batch
_SIGNAL = 0.01  # the level of each test. At 2.5%, noise passed in one trial of twenty
# For a lead in money. The test for signal has kept noise out already, and a few large amounts make
# savings so uncertain that 5% would turn away half of the models that do pay.
_LIKELY = 0.15
_ROUNDING = 1e-9  # constant scores have no spread, so the least lead would count as certain


class Counts(NamedTuple):
    """Rows in a batch. With several classes, the rarest one stands for the positives."""

    flagged: float
    caught: float
    positives: float


class PlainRule(NamedTuple):
    """A way to flag with no model."""

    name: str  # nothing, everything or largest
    savings: float
    lead: Difference  # of the cell's savings over these


class Figure(NamedTuple):
    name: str
    unit: str
    value: float
    low: float = np.nan
    high: float = np.nan


class Outcome:
    """Every figure is a mean over the cell's folds, as in summary.csv, and counts weighted rows."""

    def __init__(self, scores: Scores, cell: Cell, among: Sequence[Method] = ()) -> None:
        """The cell was picked `among` these methods on this dataset."""
        self.scores, self.study, self.cell, self.method = (
            scores,
            scores.study,
            cell,
            Method.of(cell),
        )
        self.about, self.entry = self.study.record.datasets[cell.dataset], self.study.entry(cell[0])
        self.threshold = self.study.threshold(cell.threshold)
        self._rows = scores.rows_of(cell)
        self.folds = self.study.folds.iloc[self._rows]
        self._among, self.inner_gaps = among, dict(self.about.inner_gaps)

    def mean(self, metric: str) -> float:
        """Of a column of `folds`, or of any metric of labels."""
        if metric in self.folds:
            return self._averaged(self.folds[metric].to_numpy(float))
        return self._averaged(metric_named(metric).function(self._confusions))

    @cached_property
    def expected(self) -> Estimate:
        """The forecast of the metric that ranks."""
        return self.forecast(self.scores.metric).expected

    def forecast(self, metric: str) -> Forecast:
        """Of any column of `folds`."""
        key = " / ".join([metric, *self.method])
        if key not in self.inner_gaps and (self.scores.may_run_own or not own_path(metric)):
            self.inner_gaps[key] = stored_inner_gap(self.study, self.cell, metric)
        scores, about = self._picked(metric), self.about
        positives, gap = self._confusions[:, about.rare].sum(axis=1), self.inner_gaps.get(key)
        return extrapolate(scores[0], scores, positives, min(about.counts), about.split, gap)

    @cached_property
    def no_skill(self) -> float | None:
        """What the metric that ranks would be without a model. A user's own metric has none."""
        if metric_named(self.scores.metric).needs_costs:
            return self.plain_rules[0].savings
        level = self._guessing(self.scores.metric).mean
        return None if np.isnan(level) else level

    def has_signal(self, datasets: int = 1) -> bool:
        """Whether it is shown to put the rare rows first, whatever the goal.

        ROC-AUC finds a weak signal in all the positives, and PR-AUC a strong one in a few. Each
        of the `datasets` that are looked at is one more chance to be misled.
        """
        known = [m for m in ("roc_auc", "pr_auc") if m in self.folds and self.mean(m) >= 0]
        metrics = sorted(known, key=lambda m: m != self.scores.metric) or ["f1"]  # without scores
        return any(self._p_beats(self._guessing(m)) < _SIGNAL / datasets for m in metrics)

    @cached_property
    def has_skill(self) -> bool:
        """Whether it has signal, and also does better for the goal than no model would."""
        metric = metric_named(self.scores.metric)
        if not self.has_signal():
            return False
        if self.no_skill is None or metric.ideal is not None:
            return True
        if not metric.needs_costs:
            return bool(metric.sign * (self.mean(self.scores.metric) - self.no_skill) > _ROUNDING)
        # The rules with no model keep to no bound, so they cannot replace a cell that does.
        is_bound = isinstance(self.threshold.rule, Bound)
        return is_bound or self._p_beats(self._plain[self.plain_rules[0].name]) < _LIKELY

    @cached_property
    def batch(self) -> int:
        """A round number of rows that holds some rare ones."""
        return int(10 ** max(3, np.ceil(np.log10(_FEWEST_SHOWN / self.prevalence))))

    @property
    def prevalence(self) -> float:
        """The share of the tested rows that is rare."""
        return float(self._shares[self.about.rare].sum())

    @property
    def confusion(self) -> Floats:
        """The rows of a batch by true class, then by predicted class."""
        return self._shares * self.batch

    @property
    def cutoff(self) -> float:
        """The folds' median, to the few digits that they agree on. NaN if the rule has none."""
        median = self.study.median_cutoff(self.cell)
        if not self.threshold.rule.learns or not np.isfinite(median):
            return median
        digits = 2 + (int(-np.log10(1 - median)) if 0.9 < median < 1 else 0)
        return float(f"{median:.{digits}g}")

    @property
    def counts(self) -> Counts:
        rows, rare = self.confusion, self.about.rare
        return Counts(rows[:, rare].sum(), rows[rare, rare], rows[rare].sum())

    @property
    def fills_capacity(self) -> bool:
        """Whether some fold has no room for one more row."""
        flagged = self._confusions[:, :, 1].sum(axis=1)
        room = (self.entry.capacity or np.inf) * self._confusions.sum(axis=(1, 2))
        return bool((flagged + 1 > room).any())

    @property
    def knows_amounts(self) -> bool:
        """Whether the costs differ from row to row, and are known before the outcome."""
        late = [f.columns[0] for f in self.about.screening.of_kind("late_cost")]
        return any(isinstance(c, str) and c not in late for _, c in self.entry.costs or ())

    @cached_property
    def plain_rules(self) -> list[PlainRule]:
        """With costs, those that the capacity allows, best first."""
        rules = [
            PlainRule(name, score.mean, difference(self._picked("savings")[0], score))
            for name, score in self._plain.items()
        ]
        return sorted(rules, key=lambda rule: -rule.savings)

    @property
    def importance(self) -> pd.DataFrame:
        """Each column's share of the variation in the scores, if the run measured this pipeline."""
        found = self.about.importance
        rows = [
            (name, share, *found.intervals.get(name, (np.nan, np.nan)))
            for name, share in found.shares.items()
        ] if found and found.of == self.cell[1:3] else []  # fmt: skip
        return pd.DataFrame(rows, columns=["column", *Estimate._fields])

    @cached_property
    def review(self) -> Review | None:
        """None if the folder lacks the predictions."""
        try:
            return Review.of(self.study, self.cell)
        except NotStored:
            return None

    def figures(self) -> Iterator[Figure]:
        """All that the advice and the card state about the cell."""
        metric = self.scores.metric
        yield Figure(f"expected {metric}", _unit(metric), *self.expected)
        if self.no_skill is not None:
            yield Figure(f"no-skill {metric}", _unit(metric), self.no_skill)
        rates = ["precision", "recall", "specificity"] if self.about.positive else []
        for name in dict.fromkeys([*self.study.metrics, *rates, *["savings"] * bool(self._plain)]):
            yield Figure(name, _unit(name), self.mean(name))
        if np.isfinite(self.cutoff):
            yield Figure("cut-off", "", self.cutoff)
        yield Figure("prevalence", "", self.prevalence)
        for name, rows in self.counts._asdict().items():
            yield Figure(name, f"rows in {self.batch}", rows)
        for rule in self.plain_rules:
            yield Figure(f"savings of {rule.name}", _unit("savings"), rule.savings)
            yield Figure(f"savings over {rule.name}", _unit("savings"), *rule.lead[:3])

    def _picked(self, metric: str) -> list[Score]:
        """The cell's score, then those of the methods that it was picked among."""
        is_known = np.isfinite(self.scores.of(self._among, metric)[:, 0])
        others = [m for m, known in zip(self._among, is_known, strict=True) if known]
        return self.scores.on(self.cell.dataset, metric, [self.method, *others])

    def _p_beats(self, level: Score) -> float:
        """The one-sided p-value of the cell's lead, less what it owes to being picked."""
        own, *others = self._picked(level.metric)
        lead = difference(corrected(own, [own, *others]), level)
        is_ahead = min(lead.value, own.mean - level.mean) > _ROUNDING
        return lead.p / 2 if is_ahead else 1.0

    def _guessing(self, metric: str) -> Score:
        levels = np.array([metric_named(metric).no_skill_at(each) for each in self._confusions])
        # Every block holds its share of each class, so none has any influence on this score.
        return self.scores.score(self.cell, metric, levels, Influence.of(np.zeros(1)))

    @cached_property
    def _plain(self) -> dict[str, Score]:
        if self.entry.costs is None:
            return {}
        has_room = self.entry.capacity in (None, 1)
        columns = {"nothing": 0 * self.folds["savings_all"]}
        columns |= {"everything": self.folds["savings_all"]} if has_room else {}
        if not has_room or self.knows_amounts:
            columns["largest"] = self.folds["savings_largest"]
        self._picked("savings")  # which measures these rules too
        known = self.scores.influences[self.cell.dataset, "savings"]
        return {
            name: self.scores.score(self.cell, "savings", values.to_numpy(float), known.get(name))
            for name, values in columns.items()
        }

    @cached_property
    def _confusions(self) -> Floats:
        return confusions_of(self.folds["confusion"])

    @cached_property
    def _shares(self) -> Floats:
        shares = self._confusions / self._confusions.sum(axis=(1, 2), keepdims=True)
        return np.asarray(np.apply_along_axis(self._averaged, 0, shares))

    def _averaged(self, of_folds: Floats) -> float:
        return float(np.average(of_folds, weights=self.scores.weights[self._rows]))


def _unit(metric: str) -> str:
    unit = metric_named(metric).unit
    return f"{unit} per row" if unit else ""
