"""The stages of `compare`. Each is an ordinary spec, with cells that the one before it chose.

1. The models race, without resampling.
2. The resamplers race on the leading model, and the models that finished are blended.
3. The finalists get their thresholds.

The last spec holds the cells of all three, so running it alone gives the same results.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple, Self

from harness.analysis.scores import Method, methods_in
from harness.analysis.verdict import Verdict
from harness.results.study import Study
from harness.runtime.prediction import joined
from harness.scoring.metrics import metric_named
from harness.spec.baseline import BASELINE
from harness.spec.model import Cell, Spec, Threshold
from harness.spec.selection import Exclusion
from harness.spec.technique import TechniqueSpec

PLAIN, LINEAR, BLEND, DEFAULT = "none", "logistic", "blend", "default"
_TRUE_SLOPES = (0.67, 1.5)  # outside these, a model's risks are too bold or too timid


class Pair(NamedTuple):
    resampler: str
    model: str


@dataclass(frozen=True)
class Search:
    """`spec` lists all that may run. A stage's own spec excludes what is not in `cells`."""

    spec: Spec
    screened_on: str  # the metric that chooses the leaders and the finalists
    finds_leader: bool  # or else every model gets the resamplers, since the user named them
    for_all: bool  # whether every cell that finishes gets the thresholds, or only the finalists
    has_goal: bool  # whether the threshold serves costs or a bound, and needs true risks
    cells: frozenset[Method] = field(default_factory=frozenset)

    def opening(self) -> Self:
        """The first stage. Where the user named the models, it takes in the second."""
        models = [
            name for name in _names(self.spec.models) if name != BLEND or not self.finds_leader
        ]
        search = self._adding(Pair(PLAIN, model) for model in models)
        if self.finds_leader:
            return search
        pairs = [Pair(*pair) for pair in product(_names(self.spec.resamplers), models)]
        plain = [pair for pair in pairs if pair.resampler == PLAIN]
        thresholded = pairs if self.for_all else plain
        return search._adding(pairs)._adding(thresholded, self.spec.thresholds)

    def run(self, study_of: Callable[[Self, int], Study]) -> Self:
        """From the opening to the last stage. `study_of` is told how many cells may yet follow."""
        search, finalists = self, 3
        if self.finds_leader:
            to_come = (1 + len(self._references)) * (len(_names(self.spec.resamplers)) - 1)
            study = study_of(self._screening(), to_come + 3 * finalists)
            search = self._resampling([m.model for m in _ranked(study)])
        elif not self.has_goal:
            return self
        return search._thresholding(study_of(search._screening(), 3 * finalists))

    def widest(self) -> Self:
        """The last stage if every model were a finalist. Any of them stands in for a leader."""
        if not self.finds_leader:
            return self
        search = self._resampling([name for name in _names(self.spec.models) if name != BLEND])
        cells = [cell for cell in search.cells if self.for_all or cell.resampler == PLAIN]
        pairs = [Pair(*cell[:2]) for cell in cells]
        return search._adding(pairs, self.spec.thresholds)

    def as_spec(self) -> Spec:
        spec, left_out = self.spec, defaultdict(list)
        for resampler, threshold in product(_names(spec.resamplers), spec.thresholds):
            models = _names(spec.models)
            absent = [m for m in models if (resampler, m, threshold.label) not in self.cells]
            if absent:
                left_out[threshold.label, () if absent == models else (*absent,)].append(resampler)
        rules = (
            Exclusion(resampler=(*resamplers,), model=models, threshold=(threshold,))
            for (threshold, models), resamplers in left_out.items()
        )
        return spec.model_copy(update={"exclude": (*spec.exclude, *rules)})

    def _screening(self) -> Self:
        return self._with(metrics=(*dict.fromkeys([self.screened_on, *self.spec.metrics]),))

    def _resampling(self, ranked: list[str]) -> Self:
        ranked = [model for model in ranked if model != BASELINE]  # it joins no blend
        leaders = [*self._references, *[model for model in ranked if model != LINEAR][:1]]
        search = self._adding(
            Pair(*pair) for pair in product(_names(self.spec.resamplers), leaders)
        )
        members = [name for name in _names(self.spec.models) if name in ranked]
        models = [
            entry.model_copy(update={"params": entry.params | {"of": members}})
            if entry.label == BLEND
            else entry
            for entry in self.spec.models
        ]
        return search._with(models=(*models,))._adding([Pair(PLAIN, BLEND)] * (len(members) > 1))

    def _thresholding(self, study: Study) -> Self:
        verdict, thresholds = Verdict(study, may_run_own=True), self.spec.thresholds
        finished = [Pair(*method[:2]) for method in _ranked(study)]
        if self.for_all or len(thresholds) == 1:
            return self._adding(finished, thresholds)
        plain = [pair for pair in finished if pair.resampler == PLAIN and pair.model != BLEND]
        chosen = [Pair(*each[:2]) for each in (verdict.choice, verdict.best_single) if each]
        wanted = [*chosen, *plain[:1], *(Pair(PLAIN, model) for model in self._references)]
        if metric_named(self.spec.metrics[0]).follows_threshold:
            # Only with their thresholds can the leaders be ranked.
            resampled = [pair for pair in finished if pair.resampler != PLAIN]
            wanted += [Pair(PLAIN, BLEND), *plain[:3], *resampled[:1]]
        search, learned = self, [each for each in thresholds if each.label != DEFAULT]
        for pair in (pair for pair in finished if pair in wanted):
            if not self.has_goal and pair.resampler == PLAIN:
                search = search._adding([pair], learned)
                if pair != wanted[0] or _has_true_risks(study, pair):
                    continue
            search, calibrated = search._calibrated(pair)
            search = search._adding([calibrated], learned)
        return search

    def _calibrated(self, pair: Pair) -> tuple[Self, Pair]:
        entry = self.spec.variants("model")[pair.model]
        if entry.calibrate:
            return self, pair
        name = f"{pair.model}_calibrated"
        calibrated = entry.model_copy(update={"name": name, "calibrate": "logistic"})
        is_listed = name in _names(self.spec.models)
        search = self if is_listed else self._with(models=(*self.spec.models, calibrated))
        return search, pair._replace(model=name)

    @property
    def _references(self) -> list[str]:
        """They get the resamplers and thresholds however they score."""
        return [name for name in (LINEAR, BASELINE) if name in _names(self.spec.models)]

    def _adding(self, pairs: Iterable[Pair], thresholds: Iterable[Threshold] = ()) -> Self:
        labels = [threshold.label for threshold in thresholds] or [DEFAULT]
        added = {Method(*pair, label) for pair in pairs for label in labels}
        return replace(self, cells=self.cells | added)

    def _with(self, **keys: Any) -> Self:
        return replace(self, spec=self.spec.model_copy(update=keys))


def _names(entries: Iterable[TechniqueSpec]) -> list[str]:
    return [variant.label for entry in entries for variant in entry.variants()]


def _has_true_risks(study: Study, pair: Pair) -> bool:
    folds = study.out_of_fold(Cell(study.dataset_name(None), *pair, DEFAULT))
    return _TRUE_SLOPES[0] < metric_named("calibration_slope")(joined(folds)) < _TRUE_SLOPES[1]


def _ranked(study: Study) -> list[Method]:
    return methods_in(study.ranking(study.dataset_name(None)))
