"""The order of the methods, and which of them the data cannot tell from the best."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, compress
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from harness.analysis.comparisons import Comparison, compare
from harness.analysis.scores import METHOD, Method, Scores, distinct, methods_in
from harness.analysis.uncertainty import ALPHA, DIGITS
from harness.analysis.wilcoxon import ranks_in_rows
from harness.results.study import Study
from harness.runtime.arrays import Floats, Mask
from harness.scoring.metrics import metric_named
from harness.spec.goal import threshold_for
from harness.spec.model import Threshold

LEADERS = 30  # every two of these are compared for `groups`; the rest only with the best
_AGAINST_BEST = ("difference", "low", "high", "p", "p_holm")
_ACROSS = ("mean_rank", "rank_low", "rank_high", "gap", "applies", "gaps", "applies_widely")


@dataclass(frozen=True, eq=False)
class Standings:
    scores: Scores
    table: pd.DataFrame
    """Best first, with the columns that docs/statistics.md describes."""
    covered: Mask
    """Whether each of the study's datasets counts: some ranked method completed it."""
    comparisons: Sequence[Comparison]
    """Each method against the best, after the earlier comparisons that those had to agree with."""

    @cached_property
    def methods(self) -> list[Method]:
        return methods_in(self.table)

    @property
    def datasets(self) -> list[str]:
        return [*compress(self.scores.datasets, self.covered)]

    @property
    def sources(self) -> int:
        return len(np.unique(self.scores.sources[self.covered]))

    @cached_property
    def groups(self) -> list[tuple[int, int]]:
        """The first and last row of each run of leaders among which no two are shown to differ."""
        leaders, scores = self.methods[:LEADERS], self.scores
        pairs = [(lower, upper) for upper, lower in combinations(leaders, 2)]
        found = compare(scores, scores.metric, pairs, self.comparisons, datasets=self.covered)
        apart = {(each.control, each.method) for each in found if each.p_holm < ALPHA}
        runs: list[tuple[int, int]] = []
        end = 0
        for start in range(len(leaders)):
            end = max(end, start)
            while end + 1 < len(leaders) and apart.isdisjoint(
                (each, leaders[end + 1]) for each in leaders[start : end + 1]
            ):
                end += 1
            if end > start and not (runs and runs[-1][1] == end):
                runs.append((start, end))
        return runs


def standings(
    scores: Scores,
    methods: Sequence[Method] | None = None,
    datasets: Sequence[str] | None = None,
    earlier: Sequence[Comparison] = (),
) -> Standings:
    """Of all the methods on all the datasets or, if there are several, of some on some."""
    covered = np.isin(scores.datasets, scores.datasets if datasets is None else datasets)
    if scores.is_single:
        ranked = ranked_methods(scores)
        columns = {"mean": scores.of(ranked, scores.metric)[:, 0]}
        found = compare(scores, scores.metric, _with_best(ranked), correction=_from_the_bottom)
    else:
        ranked = list(scores.scored(scores.metric) if methods is None else methods)
        known = np.isfinite(scores.of(ranked, scores.metric)) & covered
        ranked, covered = [*compress(ranked, known.sum(axis=1))], known.sum(axis=0) > 0
        ranked, columns = _by_mean_rank(scores, ranked, covered)
        found = compare(scores, scores.metric, _with_best(ranked), earlier, datasets=covered)
    against = {each.method: each for each in found}
    for column in _AGAINST_BEST:
        columns[column] = np.array([getattr(against.get(each), column, np.nan) for each in ranked])
    columns["tied"] = np.array([m not in against or not against[m].is_behind for m in ranked], bool)
    columns["seconds"] = _seconds(scores, ranked, covered)
    names = dict(zip(METHOD, np.array(ranked, object).reshape(-1, len(METHOD)).T, strict=True))
    table = pd.DataFrame(names | columns)
    return Standings(scores, table, covered, [*earlier, *found])


def ranked_methods(scores: Scores) -> list[Method]:
    """On one dataset, best first. Later metrics break ties.

    Where no threshold changes the metric, a pipeline stands at a goal's threshold if it has one.
    """
    study, metric = scores.study, scores.metric
    ranked, goals = methods_in(study.ranking(scores.datasets[0])), goal_thresholds(study)
    kept = set(distinct(sorted(ranked, key=lambda each: each.threshold not in goals), metric))
    return [method for method in ranked if method in kept]


def goal_thresholds(study: Study) -> set[str]:
    """Costs, a capacity and an operating point say how flags will be used, whatever they score.

    So does a tuned threshold, where no metric could tell it from the others.
    """
    thresholds, point = study.spec.thresholds, threshold_for(study.metrics[0])
    learned = [each for each in thresholds if each != Threshold() and each.at is None]
    goals = [each for each in learned if not each.tune] + [t for t in thresholds if t == point]
    if not any(metric_named(name).follows_threshold for name in study.metrics):
        goals = goals or learned
    return {each.label for each in goals}


def means(scores: Scores, methods: Sequence[Method], metric: str, covered: Mask) -> Floats:
    """Over the sources that each method applies to. A failure takes the dataset's worst score."""
    return _mean(scores.by_source(_filled(scores, methods, metric, covered)))


def mean_ranks(scores: Scores, methods: Sequence[Method], metric: str) -> Floats:
    covered = np.isfinite(scores.of(methods, metric)).sum(axis=0) > 0
    return _mean(_ranks(scores, methods, metric, covered))


def mean_and_reach(values: Floats) -> tuple[Floats, Floats]:
    """Each row's mean over the sources that it has, and half the width of its 95% interval."""
    counts, mean = np.isfinite(values).sum(axis=1), _mean(values)
    variance = _mean((values - mean[:, None]) ** 2) / np.where(counts > 1, counts - 1, np.nan)
    return mean, special.stdtrit(counts - 1, 1 - ALPHA / 2) * np.sqrt(variance)


def _with_best(ranked: Sequence[Method]) -> list[tuple[Method, Method]]:
    return [(each, ranked[0]) for each in ranked[1:]]


def _from_the_bottom(p: Floats) -> Floats:
    """Testing goes up the ranking, and stops at the first method that is not shown to be worse."""
    return np.maximum.accumulate(p[::-1])[::-1]


def _shortfalls(scores: Scores, methods: Sequence[Method], metric: str, covered: Mask) -> Floats:
    """From each dataset's best, so that missing a source's hard dataset gains a method nothing."""
    merits = metric_named(metric).merit(_filled(scores, methods, metric, covered))
    return np.asarray(np.fmax.reduce(merits) - merits)


def _ranks(scores: Scores, methods: Sequence[Method], metric: str, covered: Mask) -> Floats:
    """By method and source. A failure ranks last."""
    shortfalls, is_gap = (
        _shortfalls(scores, methods, metric, covered),
        np.isnan(scores.of(methods, metric)),
    )
    shortfalls += is_gap * (np.nanmax(shortfalls) * len(covered) + 1)
    ranks = ranks_in_rows(scores.by_source(shortfalls).T.round(DIGITS)).T
    # Where some methods do not apply, the others' ranks are stretched to the usual range.
    return np.asarray((ranks - 0.5) * len(methods) / np.isfinite(ranks).sum(axis=0).clip(1) + 0.5)


def _by_mean_rank(
    scores: Scores, methods: Sequence[Method], covered: Mask
) -> tuple[list[Method], dict[str, Any]]:
    """The methods in order, and their columns of the table."""
    if not methods:
        return [], dict.fromkeys(["mean", *_ACROSS], np.empty(0))
    is_complete = np.isfinite(scores.of(methods, scores.metric)) & covered
    ranks = _ranks(scores, methods, scores.metric, covered)
    counts, (rank, reach) = np.isfinite(ranks).sum(axis=1), mean_and_reach(ranks)
    columns: dict[str, Any] = {
        "mean": means(scores, methods, scores.metric, covered),
        "mean_rank": rank,
        "rank_low": (rank - reach).clip(min=1),
        "rank_high": (rank + reach).clip(max=len(methods)),
        "gap": _mean(scores.by_source(_shortfalls(scores, methods, scores.metric, covered))),
        "applies": is_complete.sum(axis=1),
        "gaps": covered.sum() - is_complete.sum(axis=1),
        "applies_widely": 2 * counts > counts.max(),
    }
    order = np.lexsort((columns["gap"], rank.round(DIGITS))).tolist()
    # The best is the measure of all the others, so it must apply to more than a few sources.
    best = next(at for at in order if columns["applies_widely"][at])
    order = [*dict.fromkeys([best, *order])]
    return [methods[at] for at in order], {name: each[order] for name, each in columns.items()}


def _filled(scores: Scores, methods: Sequence[Method], metric: str, covered: Mask) -> Floats:
    values = np.where(covered, scores.of(methods, metric), np.nan)
    if not len(methods):
        return values
    places = np.nan_to_num(metric_named(metric).merit(values), nan=np.inf).argmin(axis=0)
    has_lost = scores.has_lost[[scores.row[method] for method in methods]]
    has_lost &= np.isfinite(values).any(axis=1, keepdims=True)
    return np.where(has_lost, np.take_along_axis(values, places[None], axis=0), values)


def _mean(values: Floats) -> Floats:
    """Of the values that each row has."""
    counts = np.isfinite(values).sum(axis=1)
    return np.asarray(np.nansum(values, axis=1) / np.where(counts, counts, np.nan))


def _seconds(scores: Scores, methods: Sequence[Method], covered: Mask) -> Floats:
    """Per fold. Where no threshold changes the metric, the time to tune one is left out."""
    groups = [scores.alike[each.seen_by(scores.metric)] for each in methods]
    seconds = scores.of([each for group in groups for each in group], "seconds")
    times = _mean(scores.by_source(np.where(covered, seconds, np.nan)))
    return np.asarray(np.fmin.reduceat(times, np.cumsum([0, *map(len, groups)])[:-1]))
