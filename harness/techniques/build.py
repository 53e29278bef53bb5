"""A spec's entry to unfitted estimators that are checked, seeded and keyed by content."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from sklearn.base import clone

from harness.errors import HarnessError, suggest
from harness.runtime.target import label_key
from harness.spec.document import Location
from harness.spec.objects import SET_OUTPUT, changed_params, keeps_state, params_of
from harness.spec.technique import Settings, TechniqueSpec
from harness.techniques.builtins import MODELS, RESAMPLERS, Builtin, traits_of
from harness.techniques.chains import is_chain, is_trained_model, links, takes_raw_rows
from harness.techniques.classes import Role, check_role, import_class, parameter_names
from harness.techniques.known import is_known
from harness.techniques.logistic import regularisation
from harness.techniques.provenance import Provenance, digest, identify
from harness.techniques.weights import ClassWeight
from harness.words import some

# Combined samplers run as two steps, so that the first is shared with plain `smote`.
_CLEANERS = {
    ("imblearn.combine._smote_tomek", "SMOTETomek"): ("tomek", "tomek_links"),
    ("imblearn.combine._smote_enn", "SMOTEENN"): ("enn", "enn"),
}
_UNWRITTEN = (
    "{0} was given in Python, and holds {1}, which a results folder cannot keep. Use the results "
    'in that script, as in harness.train(results, out="model.joblib"), or make the model a class '
    "in a module of yours."
)
_KEPT_BY_CLONE = {"_metadata_request", "_skl_callbacks"}  # besides the parameters and the output
_THREADS = ("n_jobs", "nthread", "num_threads", "thread_count")


@dataclass(frozen=True)
class Step:
    """One sampler or model, with every parameter fixed."""

    estimator: Any
    neighbours: str | None  # a neighbour count that the user left at its default
    provenance: Provenance
    key: str
    raw: bool = False  # whether its pipeline starts from the user's own DataFrame

    @cached_property
    def traits(self) -> Builtin:
        return traits_of(type(self.estimator))

    @cached_property
    def labels_from(self) -> str | None:
        """As in its traits, if we know the code that this would spare."""
        is_ours = not self.provenance.foreign and is_known(type(self.estimator))
        return self.traits.labels_from if is_ours else None

    @property
    def transforms(self) -> bool:
        """Whether this step of a resampler changes the columns, of test rows too."""
        return hasattr(self.estimator, "transform") and not hasattr(self.estimator, "fit_resample")

    @property
    def chosen_columns(self) -> Any:
        """SMOTENC's categorical columns, if the user gave them."""
        given = getattr(self.estimator, "categorical_features", None)
        return given if self.traits.sees == "codes" and not isinstance(given, str) else None

    def fresh(self) -> Any:
        return deepcopy(self.estimator)  # it is never fitted, and this is quicker than `clone`


class Pipeline(NamedTuple):
    samplers: tuple[Step, ...]
    model: Step

    @property
    def steps(self) -> tuple[Step, ...]:
        return *self.samplers, self.model

    @property
    def is_foreign(self) -> bool:
        """Whether it runs code from outside the libraries that we test against."""
        return any(step.provenance.foreign for step in self.steps)

    @property
    def is_uncertain(self) -> bool:
        """Whether it holds something that its key cannot vouch for."""
        return any(step.provenance.uncertain for step in self.steps)

    @property
    def is_raw(self) -> bool:
        return any(step.raw for step in self.steps)


class Candidate(NamedTuple):
    """A technique at one combination of its `tune` values."""

    settings: Settings
    steps: tuple[Step, ...]


@dataclass(frozen=True, eq=False)
class Technique:
    """A resampler, which is any number of steps in a row, or a model, which is one."""

    entry: TechniqueSpec
    candidates: tuple[Candidate, ...]  # inner folds choose one, if there are several

    @property
    def name(self) -> str:
        return self.entry.label

    @property
    def steps(self) -> list[Step]:
        return [step for candidate in self.candidates for step in candidate.steps]


@dataclass
class Builder:
    """Builds techniques, and collects every mistake with its place in the entry."""

    seed: int
    classes: tuple[str, ...] | None = None  # None where no dataset has been read yet
    raw: bool = False  # a raw model stops early as it would in its user's own script

    def __post_init__(self) -> None:
        self.problems: list[tuple[Location, str]] = []

    def build(self, entry: TechniqueSpec, role: Role) -> Technique:
        if entry.unwritten:
            self.problems.append(((), _UNWRITTEN.format(entry.label, some(entry.unwritten, 3))))
            return Technique(entry, ())
        if role == "model" and entry.steps:
            self.problems.append((("steps",), "only resamplers have steps."))
        if role == "resampler" and entry.calibrate:
            self.problems.append((("calibrate",), "only models can be calibrated."))
        if entry.has_range and not entry.tune_trials:
            self.problems.append((("tune",), "a range needs tune_trials, such as tune_trials: 30."))
            return Technique(entry, ())
        if role == "model" and entry.blend:
            return Technique(entry, ())
        candidates = (
            Candidate(settings, tuple(self._steps(variant, role)))
            for settings, variant in entry.candidates(self.seed)
        )
        return Technique(entry, tuple(candidates))

    def _steps(self, entry: TechniqueSpec, role: Role) -> Iterator[Step]:
        for position, step in enumerate(entry.all_steps):
            at = ("steps", position) if entry.steps else ()
            if role == "resampler" and step.use == "none":
                self._check_names(at, "none", step.params, [])
            elif (estimator := self._estimator(at, step.use, step.params, role)) is not None:
                given = _given(step.use, step.params)
                raw = entry.raw or takes_raw_rows(estimator)
                if role == "model" and raw:
                    estimator = replace(self, raw=True)._estimator(at, step.use, step.params, role)
                if role == "model" or not is_chain(estimator):
                    yield from self._split(at, estimator, given, raw)
                else:  # its transformers must see the test rows too
                    for link in links(estimator):
                        yield from self._split(at, link, _given(link, {}), raw)

    def _split(
        self, at: Location, estimator: Any, given: dict[str, Any], raw: bool
    ) -> Iterator[Step]:
        """One step, or the two of a combined sampler."""
        if not (second := _CLEANERS.get((type(estimator).__module__, type(estimator).__name__))):
            yield _step(estimator, given, raw)
            return
        # The library ignores the outer ratio and seed once `smote` is given.
        outer = {key: given[key] for key in ("sampling_strategy", "random_state") if key in given}
        use, params = _nested(given.get("smote") or {"use": "smote"})
        params = outer | _given(use, params)
        smote = self._estimator(at, use, params, "estimator")
        if not is_known(type(estimator)):
            yield _step(estimator.set_params(smote=smote), given, raw)
            return
        yield _step(smote, params, raw)
        key, name = second
        cleaner = getattr(estimator, key)
        if cleaner is None:
            cleaner = self._estimator(at, name, {"sampling_strategy": "all"}, "resampler")
        yield _step(cleaner, {}, raw)

    def _estimator(self, at: Location, use: Any, params: dict[str, Any], role: Role) -> Any:
        """The estimator, or None once its problems are recorded."""
        name = use if isinstance(use, str) else TechniqueSpec(use=use).label
        before = len(self.problems)
        try:
            cls, preset = _resolve(use, role, name)
        except HarnessError as error:
            self.problems.append(((*at, "use"), str(error)))
            return None
        if not isinstance(use, str | type) and not hasattr(use, "get_params"):
            if params:
                self.problems.append((at, f"{name} has no get_params, so name its class instead."))
            return use
        if keeps_state(use) or is_trained_model(use):
            if params:
                self.problems.append((at, f"{name} is used as it is, so it takes no params."))
            return clone(use)
        if use == "logistic" and isinstance(C := params.get("C"), int | float) and C > 0:
            params = {key: value for key, value in params.items() if key != "C"} | regularisation(C)
        names = parameter_names(cls)
        if "**" not in names:
            self._check_names(at, name, [key for key in params if key != SET_OUTPUT], names)
        params = {
            key: self._value((*at, "params", key), self._encoded(at, cls, key, value))
            for key, value in _given(use, params).items()
        }
        if len(self.problems) > before:
            return None
        output = params.pop(SET_OUTPUT, None)
        try:
            estimator = cls(**self._settled(cls, names, preset, _with_tuples(cls, params)))
            if output:
                estimator.set_output(transform=output)
            for kept in _KEPT_BY_CLONE & getattr(use, "__dict__", {}).keys():
                setattr(estimator, kept, getattr(use, kept))
            if hasattr(cls, "_parameter_constraints") or cls.__module__.startswith("harness."):
                estimator._validate_params()
        except Exception as error:
            where = next((("params", key) for key in params if f"'{key}'" in str(error)), ())
            self.problems.append(((*at, *where), f"{name}: {error}"))
            return None
        return estimator

    def _settled(
        self, cls: type, names: list[str], preset: dict[str, Any], params: dict[str, Any]
    ) -> dict[str, Any]:
        """The user's parameters, with the seed and one thread."""
        traits = traits_of(cls)
        settable = {*names} - ({"early_stopping"} if self.raw else set())
        ours = {key: value for key, value in traits.always.items() if key in settable} | preset
        refuses_seed = hasattr(cls, "split") and "shuffle" in names and not params.get("shuffle")
        if "random_state" in names and params.get("random_state") is None and not refuses_seed:
            ours["random_state"] = self.seed
            params = {key: value for key, value in params.items() if key != "random_state"}
        replaced = {
            key for theirs, key in traits.replaces.items() if params.get(theirs) is not None
        }
        params = {key: value for key, value in ours.items() if key not in replaced} | params
        return params | {key: 1 for key in _THREADS if params.get(key) is not None}

    def _value(self, at: Location, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(self._value((*at, i), item) for i, item in enumerate(value))
        if isinstance(value, dict) and "use" in value:
            if set(value) - {"use", "params"} or not isinstance(value.get("params", {}), dict):
                self.problems.append((at, "a nested estimator is {use: name, params: {...}}."))
                return None
        elif isinstance(value, type) or not hasattr(value, "get_params"):
            return value
        return self._estimator(at, *_nested(value), "estimator")

    def _encoded(self, at: Location, cls: type, key: str, value: Any) -> Any:
        """Class names become their codes, in the parameters that are given by class."""
        keyed = isinstance(value, dict) and (
            key in ("class_weight", "sampling_strategy") or cls is ClassWeight
        )
        if not keyed and not (key == "sampling_strategy" and isinstance(value, list)):
            return value
        if self.classes is None:
            codes = list(range(len(value)))
        else:
            known = {label_key(name): code for code, name in enumerate(self.classes)}
            codes = [known.get(label_key(name), -1) for name in value]
            if -1 in codes and {*map(str, value)} <= {*map(str, known.values())}:
                codes = [int(name) for name in value]  # they are codes already
            for name in (name for name, code in zip(value, codes, strict=True) if code < 0):
                problem = f'a dataset has no class "{name}", only {", ".join(self.classes)}.'
                self.problems.append(((*at, "params", key), problem))
        return dict(zip(codes, value.values(), strict=True)) if keyed else codes

    def _check_names(self, at: Location, owner: str, given: Any, known: list[str]) -> None:
        self.problems += [
            ((*at, "params", key), f'{owner} has no parameter "{key}".{suggest(key, known)}')
            for key in given
            if key not in known
        ]


def _resolve(use: Any, role: Role, name: str) -> tuple[type, dict[str, Any]]:
    """The class that `use` stands for, and the arguments that come with its name."""
    if not isinstance(use, str):
        check_role(use, role, name)
        return (use if isinstance(use, type) else type(use)), {}
    if "." in use.strip("."):
        return import_class(use, role), {}
    table = {"resampler": RESAMPLERS, "model": MODELS, "estimator": RESAMPLERS | MODELS}[role]
    if use in table and table[use].path:
        return import_class(table[use].path, None), table[use].params
    if use in RESAMPLERS | MODELS:
        raise HarnessError(f'"{use}" belongs under {"models" if use in MODELS else "resamplers"}.')
    raise HarnessError(f'unknown {role} "{use}".{suggest(use, table) or " See `harness list`."}')


def _with_tuples(cls: type, params: dict[str, Any]) -> dict[str, Any]:
    """YAML has only lists, where scikit-learn may want a tuple, as for `ngram_range`."""
    allowed = getattr(cls, "_parameter_constraints", {})
    return {
        key: tuple(value) if isinstance(value, list) and allowed.get(key) == [tuple] else value
        for key, value in params.items()
    }


def _nested(value: Any) -> tuple[Any, dict[str, Any]]:
    return (value["use"], value.get("params", {})) if isinstance(value, dict) else (value, {})


def _given(use: Any, params: dict[str, Any]) -> dict[str, Any]:
    """What the user set, on an estimator object or beside it."""
    if isinstance(use, str | type):
        return params
    seed = params_of(use).get("random_state")  # even a default one, which ours must not replace
    return ({} if seed is None else {"random_state": seed}) | dict(changed_params(use)) | params


def _step(estimator: Any, given: dict[str, Any], raw: bool) -> Step:
    identity, provenance = identify(estimator)
    neighbours = traits_of(type(estimator)).neighbours
    neighbours = None if neighbours in given else neighbours
    return Step(estimator, neighbours, provenance, digest(identity, neighbours, raw), raw)
