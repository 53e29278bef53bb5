"""Works out which fits one fold of one cell rests on, as far as the stored ones tell."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from harness.data.folds import InnerFold, Split
from harness.errors import FitFailed, NotApplicable
from harness.fitting.records import FitRequest
from harness.notes import Note
from harness.planning.plan import DatasetPlan, PlannedCell
from harness.planning.stacking import learn_stack
from harness.runtime.combiner import Stack
from harness.runtime.prediction import Prediction, joined
from harness.runtime.rules import DecisionRule
from harness.scoring.basis import Basis, Source, with_metadata
from harness.scoring.metrics import metric_named
from harness.spec.technique import Settings, TechniqueSpec, spelt

if TYPE_CHECKING:
    from harness.techniques.build import Pipeline, Technique


class Stored(Protocol):
    def __contains__(self, key: str) -> bool: ...

    def prediction(self, source: Source) -> Prediction:
        """Raises NotApplicable or FitFailed for a fit that has none."""


class Tuned(NamedTuple):
    """The candidate that inner folds chose."""

    pipeline: "Pipeline"
    settings: Settings = ()
    notes: tuple[Note, ...] = ()


@dataclass
class Resolution:
    """One fold of one cell. It has either a `basis` or a `problem`."""

    basis: Basis | None = None
    problem: NotApplicable | FitFailed | None = None
    tuned: list[Tuned] = field(default_factory=list)  # one, or one for each member of a blend
    notes: list[Note] = field(default_factory=list)
    params: dict[str, Any] = field(default_factory=dict)  # what was chosen in this fold
    requests: dict[str, FitRequest] = field(default_factory=dict)
    # While a choice waits for fits, the first candidate stands in, so that all can be counted.
    guessed: set[str] = field(default_factory=set)
    is_final: bool = True

    def require_basis(self) -> Basis:
        if self.basis is None:
            raise self.problem or AssertionError("not resolved")
        return self.basis


class Resolver:
    """Resolves the cells of one dataset. Tuning is done once for all cells that share it."""

    def __init__(self, planned: DatasetPlan, stored: Stored) -> None:
        self.planned, self._stored, self._folds = planned, stored, planned.folds
        self._tuned: dict[tuple[Technique, Technique, Split], Tuned] = {}
        self._candidates = cache(_candidates)
        self._stacks: dict[tuple[object, ...], tuple[list[int], Stack]] = {}
        self._lookup = with_metadata(stored.prediction, planned.dataset.metadata)

    def resolve(self, cell: PlannedCell, outer: Split) -> Resolution:
        found, rule = Resolution(), cell.rule
        try:
            if not rule.applies(len(self.planned.dataset.classes)):
                raise NotApplicable("a threshold needs two classes")
            inner: Sequence[InnerFold] = ()
            if rule.learns or any(each.entry.calibrate for each in cell.techniques):
                count = cell.threshold.folds or _tuning(cell.resampler, cell.model).tune_folds
                inner = self._folds.inner(outer, count)
            if cell.model.entry.blend:
                found.basis = self._blend(cell, outer, inner, found)
            else:
                found.basis = self._single(cell.resampler, cell.model, outer, inner, found)
                found.params = dict(found.tuned[0].settings)
        except (NotApplicable, FitFailed) as problem:
            found.problem = problem
        return found

    def _single(
        self,
        resampler: "Technique",
        model: "Technique",
        outer: Split,
        inner: Sequence[InnerFold],
        found: Resolution,
    ) -> Basis:
        tuned, is_known = self._tune(resampler, model, outer, found)
        found.tuned.append(tuned)
        found.notes += tuned.notes
        first, *rest = self._ask(tuned.pipeline, [InnerFold(outer), *inner], found, is_known)
        return Basis(first, tuple(rest), calibrate=model.entry.calibrate)

    def _tune(
        self, resampler: "Technique", model: "Technique", outer: Split, found: Resolution
    ) -> tuple[Tuned, bool]:
        """Settles `tune` as GridSearchCV would, and says whether the fits for that are there."""
        candidates = self._candidates(resampler, model)
        if len(candidates) == 1:
            return candidates[0], True
        tuning = _tuning(resampler, model)
        inner = self._folds.inner(outer, tuning.tune_folds)
        sources = [self._ask(candidate.pipeline, inner, found) for candidate in candidates]
        if not self._has(source for each in sources for source in each):
            found.is_final = False
            return candidates[0], False
        if (resampler, model, outer) not in self._tuned:
            bases = [[Basis(source) for source in each] for each in sources]
            (best, *_), errors = self._ranked(bases, tuning.tune_metric)
            notes = [Note("tuned", (spelt(candidates[best].settings),))]
            notes += [Note("passed_over", (str(error),)) for error in errors[:1]]
            self._tuned[resampler, model, outer] = candidates[best]._replace(notes=tuple(notes))
        return self._tuned[resampler, model, outer], True

    def _blend(
        self, cell: PlannedCell, outer: Split, inner: Sequence[InnerFold], found: Resolution
    ) -> Basis:
        """Its members and their weights are settled on rows which this fold does not test."""
        entry, members, stack, ahead = cell.model.entry, cell.members, None, found
        assert entry.blend
        learns = entry.blend.weights == "learned"
        if len(members) < (1 if learns else 2):  # the one that every fold chose can be trained
            raise NotApplicable("a blend needs two other models")
        if learns or len(members) > entry.blend.size:
            trial = Resolution(guessed=found.guessed)
            predict = self._inside if learns else self._elsewhere
            bases = [predict(cell.resampler, model, outer, trial) for model in members]
            if trial.is_final and self._has(s for each in bases for b in each for s in b.sources()):
                if learns:
                    order, stack = self._stacked(bases, entry.blend.size)
                else:
                    order, _ = self._ranked(bases, entry.tune_metric, needs_probabilities=True)
                members = tuple(members[at] for at in order)
            else:
                found.requests |= trial.requests
                found.is_final, ahead = False, Resolution()
            members = members[: entry.blend.size]
        found.params = {"members": (names := [model.name for model in members])}
        found.params |= {"weights": [*stack.weights]} if stack else {}
        found.notes.append(Note("blended", (", ".join(names),)))
        chosen = tuple(self._single(cell.resampler, m, outer, inner, ahead) for m in members)
        found.guessed |= ahead.guessed | (ahead.requests.keys() - found.requests.keys())
        return Basis(members=chosen, calibrate=entry.calibrate, stack=stack)

    def _inside(
        self, resampler: "Technique", model: "Technique", outer: Split, trial: Resolution
    ) -> tuple[Basis, ...]:
        """A model's predictions for rows that `outer` trains on, by fits that saw no others."""
        try:
            own = self._single(resampler, model, outer, self._folds.inner(outer), trial)
        except (NotApplicable, FitFailed):
            return ()
        return tuple(replace(own, outer=source) for source in own.inner)

    def _elsewhere(
        self, resampler: "Technique", model: "Technique", outer: Split, trial: Resolution
    ) -> tuple[Basis, ...]:
        """The same from the other folds, which costs no new fit and is enough to rank by."""
        folds, calibrates = self._folds, model.entry.calibrate
        if not (others := folds.tested_among_training(outer)):
            return tuple(Basis(each.outer) for each in self._inside(resampler, model, outer, trial))
        try:
            return tuple(
                self._single(resampler, model, o, folds.inner(o) if calibrates else (), trial)
                for o in others
            )
        except (NotApplicable, FitFailed):
            return ()

    def _stacked(self, contenders: list[tuple[Basis, ...]], size: int) -> tuple[list[int], Stack]:
        """The contenders that a stack takes, among those that give probabilities."""
        if (key := (*contenders, size)) not in self._stacks:
            usable, errors = dict[int, Prediction](), list[Exception]()
            for at, bases in enumerate(contenders):
                try:
                    tests = [basis.test(self._lookup) for basis in bases]
                except (NotApplicable, FitFailed) as error:
                    errors.append(error)
                    continue
                if tests and tests[0].probabilities is not None:
                    usable[at] = joined(tests)
            if not usable:
                raise errors[0] if errors else NotApplicable("no member gives probabilities")
            kept, stack = learn_stack([*usable.values()], size)
            self._stacks[key] = [[*usable][at] for at in kept], stack
        return self._stacks[key]

    def _ranked(
        self,
        contenders: Sequence[Sequence[Basis]],
        metric_name: str,
        needs_probabilities: bool = False,
    ) -> tuple[list[int], list[Exception]]:
        """The contenders that can be scored, best first by their mean, and the others' errors."""
        metric, errors = metric_named(metric_name), list[Exception]()
        means = np.full(len(contenders), np.nan)
        for at, bases in enumerate(contenders):
            try:
                tests = [DecisionRule().apply(basis.test(self._lookup)) for basis in bases]
            except (NotApplicable, FitFailed) as error:
                errors.append(error)
                continue
            if tests and not (needs_probabilities and tests[0].probabilities is None):
                means[at] = metric.merit(metric.of_each(tests).mean())
        if np.isnan(means).all():
            raise errors[0] if errors else NotApplicable(f"it has no scores for {metric.title}")
        order = np.argsort(-means, kind="stable").tolist()
        return [at for at in order if not np.isnan(means[at])], errors

    def _ask(
        self,
        pipeline: "Pipeline",
        folds: Sequence[InnerFold],
        found: Resolution,
        is_known: bool = True,
    ) -> list[Source]:
        requests = [self.planned.request(fold.split, pipeline) for fold in folds]
        if is_known:
            found.requests |= {request.key: request for request in requests}
        else:
            found.guessed |= {request.key for request in requests}
        return [Source(r.key, fold.test) for r, fold in zip(requests, folds, strict=True)]

    def _has(self, sources: Iterable[Source]) -> bool:
        return all(source.fit in self._stored for source in sources)


def _candidates(resampler: "Technique", model: "Technique") -> list[Tuned]:
    from harness.techniques.build import Pipeline  # scikit-learn is slow to import

    return [
        Tuned(Pipeline(samplers.steps, last.steps[0]), samplers.settings + last.settings)
        for samplers, last in product(resampler.candidates, model.candidates)
    ]


def _tuning(resampler: "Technique", model: "Technique") -> TechniqueSpec:
    """Whose `tune_metric` and `tune_folds` hold: the model's, unless only the resampler tunes."""
    is_resamplers = len(resampler.candidates) > 1 >= len(model.candidates)
    return resampler.entry if is_resamplers else model.entry
