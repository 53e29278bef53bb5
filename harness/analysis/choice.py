"""The one choice: what the verdict advises, the holdout scores and `pipeline()` trains.

Resampling, a blend and a change from the user's baseline each have to earn their place.
"""

from collections.abc import Sequence
from functools import cached_property

from harness.analysis.comparisons import Comparison, baseline_methods, compare
from harness.analysis.scores import Method, methods_in
from harness.analysis.standings import Standings, goal_thresholds
from harness.analysis.uncertainty import best_of
from harness.scoring.metrics import metric_named
from harness.spec.model import Cell

_TRIFLE = 0.1  # of the spec's margin: a smaller difference decides nothing
_LEVEL = 0.5  # of that margin: how far a blend with learned weights may trail


def leader_across(standings: Standings, gains: Sequence[Comparison]) -> Method | None:
    """Over several datasets: the best, unless resampling gained it nothing over a tied plain one.

    `gains` are the comparisons with no resampling. A plain method must apply as widely as the best.
    """
    if (table := standings.table).empty:
        return None
    best, rivals = standings.methods[0], table[table["tied"] & (table["gaps"] <= table["gaps"][0])]
    has_gained = any(each.method[:2] == best[:2] and each.call == "better" for each in gains)
    plain = [m for m in methods_in(rivals) if m.resampler == standings.scores.no_resampling]
    return best if has_gained or not plain else plain[0]


def unless_baseline_holds(
    standings: Standings, contenders: Sequence[Method], meetings: Sequence[Comparison]
) -> Method:
    """The first contender that is shown to beat the baseline by over the margin, or the baseline.

    `meetings` are the comparisons with the baseline.
    """
    scores, metric = standings.scores, standings.scores.metric
    own = {each.seen_by(metric) for each in baseline_methods(scores, metric)}
    for each in (*contenders, *(m for m in standings.methods if m.seen_by(metric) in own)):
        met = meetings_of(each, meetings)
        if all(found.call == "better" and found.gain > scores.margin for found in met):
            return each  # the baseline itself has no meetings
    return contenders[0]


def meetings_of(method: Method, comparisons: Sequence[Comparison]) -> list[Comparison]:
    return [e for e in comparisons if e.method.seen_by(e.metric) == method.seen_by(e.metric)]


class Chooser:
    """On one dataset."""

    def __init__(self, standings: Standings) -> None:
        self._standings, self._scores = standings, standings.scores
        scores, study = standings.scores, standings.scores.study
        self._dataset, self._models = scores.datasets[0], study.spec.variants("model")
        self._goals, self._trifle = goal_thresholds(study), _TRIFLE * scores.margin
        self._follows = metric_named(scores.metric).follows_threshold
        self._ranked = standings.methods
        if self._follows:
            self._ranked = [m for m in self._ranked if m.threshold in self._goals] or self._ranked
        self._singles = [m for m in self._ranked if not self._is_blend(m)]

    @cached_property
    def resampling(self) -> Comparison | None:
        """The best single model with resampling or weights, against the best one without."""
        scores = self._scores
        plain = [m for m in self._singles if m.resampler == scores.no_resampling]
        resampled = [m for m in self._singles if m.resampler != scores.no_resampling]
        pairs = [*zip(resampled[:1], plain[:1], strict=False)]
        return next(iter(compare(scores, scores.metric, pairs, self._standings.comparisons)), None)

    @cached_property
    def single(self) -> Method | None:
        """The choice if blends were not allowed, and there were no baseline."""
        if found := self.resampling:
            return self._finished(found.method if found.call == "better" else found.control)
        return self._finished(self._singles[0]) if self._singles else None

    def choice(self, meetings: Sequence[Comparison]) -> Method | None:
        """`meetings` are the comparisons with the baseline."""
        if (leader := self._leader()) is None:
            return None
        found = unless_baseline_holds(self._standings, [leader, *self._ranked], meetings)
        if found == leader:
            return leader
        kept = self._finished(found)
        # Savings judges the threshold `cost`. No score can stand in for any other goal.
        return leader if leader.threshold in self._goals - {kept.threshold, "cost"} else kept

    def _leader(self) -> Method | None:
        """A blend's members are picked without the rows that score it, and a single model is
        picked with them. So the blend must beat what is left of that score without its luck."""
        blends = [method for method in self._ranked if self._is_blend(method)]
        if self.single:  # a blend whose every fold took one model is no more than that model
            members = self._scores.study.blend_members
            blends = [each for each in blends if len(members(Cell(self._dataset, *each))) > 1]
        if not self.single or not blends:
            return self.single or next(iter(blends), None)
        allowed = (self._scores.no_resampling, self.single.resampler)
        blend = next((each for each in blends if each.resampler in allowed), blends[0])
        rivals = [each for each in self._singles if each.resampler == self.single.resampler]
        own, *others = self._scores.on(self._dataset, self._scores.metric, [blend, *rivals])
        top = max(each.merit for each in others) - self._trifle
        level = [m.model for m, each in zip(rivals, others, strict=True) if each.merit >= top]
        is_ahead = own.merit - best_of(others) > self._lead_needed(blend.model, level)
        return self._finished(blend) if is_ahead else self.single

    def _lead_needed(self, blend: str, leaders: list[str]) -> float:
        """On fresh rows, learned weights beat a single model that they were level with in the
        folds. So they may trail a little, but not a logistic regression, which can be read."""
        settings = self._models[blend].blend
        uses = [entry.use for name, entry in self._models.items() if name in leaders]
        may_trail = settings and settings.weights == "learned" and "logistic" not in uses
        return -_LEVEL * self._scores.margin if may_trail else self._trifle

    def _is_blend(self, method: Method) -> bool:
        return method.model in self._models and self._models[method.model].blend is not None

    def _finished(self, method: Method) -> Method:
        """The same pipeline at a goal's threshold and with truer risks, where those ran."""
        alike = [
            each
            for each in self._standings.methods
            if each.resampler == method.resampler
            and (each.threshold == method.threshold or not self._follows)
            and (each.model == method.model or self._recalibrates(each.model, method.model))
        ]
        alike = [each for each in alike if each.threshold in self._goals] or alike
        truer = (
            each
            for each in alike
            if each.model != method.model
            and self._lead(each, method, self._scores.metric) > -self._trifle
            and not self._lead(each, method, "brier") <= 0  # a model may have no Brier score
        )
        return next(truer, next((each for each in alike if each.model == method.model), alike[0]))

    def _lead(self, method: Method, control: Method, metric: str) -> float:
        own, other = metric_named(metric).merit(self._scores.of([method, control], metric)[:, 0])
        return float(own - other)

    def _recalibrates(self, name: str, model: str) -> bool:
        """Whether `name` is `model` with `calibrate`, and with nothing else changed."""
        if not {name, model} <= self._models.keys() or not self._models[name].calibrate:
            return False
        plain = self._models[name].model_copy(update={"name": model, "calibrate": None})
        return name != model and plain.model_dump() == self._models[model].model_dump()
