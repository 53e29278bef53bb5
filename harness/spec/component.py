"""An entry of a spec's `resamplers` or `models`."""

import inspect
from itertools import product
from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_serializer, model_validator

from harness.metrics import known_metric
from harness.spec.base import Many, Section

MAX_VARIANTS = 10_000

Values = Annotated[Many[Any], Field(min_length=1)]
MetricName = Annotated[str, AfterValidator(known_metric)]
FoldCount = Annotated[int, Field(ge=2, le=1000, strict=True)]
Sweep = Literal["grid", "tune"]


class Component(Section):
    """A resampler or a model. A bare name is short for {use: name}."""

    name: str | None = None
    """What the results call it. Default: the value of `use`."""
    use: Any = None
    """A built-in name, or the import path of a class."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Arguments of the class. A value {use: ..., params: ...} is a nested estimator."""
    grid: dict[str, Values] = Field(default_factory=dict)
    """Parameter values that each make a cell of their own."""
    tune: dict[str, Values] = Field(default_factory=dict)
    """Parameter values to choose among by inner folds."""
    tune_metric: MetricName = "pr_auc"
    """What the inner folds optimise."""
    tune_folds: FoldCount = 5
    """How many inner folds there are."""
    steps: tuple["Component", ...] = ()
    """Resamplers applied one after another, in place of `use`."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return value if isinstance(value, dict | Component) else {"use": value}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.use is None) == (not self.steps):
            raise ValueError('give either "use" or "steps"')
        if isinstance(self.use, list | dict | int | float):
            raise ValueError(f"expected a name, not {self.use}")
        if self.steps and (self.params or self.grid or self.tune):
            raise ValueError("params, grid and tune belong to one of the steps")
        for key in ("steps", "tune_metric", "tune_folds"):
            if any(key in step.model_fields_set for step in self.steps):
                raise ValueError(f"{key} belongs to the whole resampler, not to one of its steps")
        given = [*self.params, *self.grid, *self.tune]
        if twice := [name for name in given if given.count(name) > 1]:
            raise ValueError(f'"{twice[0]}" may be in only one of params, grid and tune')
        if (variants := self.count("grid") * self.count("tune")) > MAX_VARIANTS:
            raise ValueError(f"{variants:,} combinations; the limit is {MAX_VARIANTS:,}")
        return self

    @model_serializer
    def _as_written(self) -> Any:
        written = {
            name: _plain(value)
            for name, field in type(self).model_fields.items()
            if (value := getattr(self, name)) is not None
            and (name == "use" or value != ({} if field.default_factory else field.default))
        }
        if isinstance(use := written.get("use"), dict):  # an estimator object
            written |= {"name": self.label, "use": use["use"]}
            written["params"] = use["params"] | written.get("params", {})
        return written["use"] if list(written) == ["use"] else written

    @property
    def parts(self) -> tuple["Component", ...]:
        return self.steps or (self,)

    @property
    def is_plain(self) -> bool:
        """Whether this text says all there is to say: built-in names and plain values only."""
        return all(
            isinstance(part.use, str)
            and "." not in part.use
            and _is_data([part.params, part.grid, part.tune])
            for part in self.parts
        )

    @property
    def label(self) -> str:
        if self.name is not None:
            return self.name
        if self.steps:
            return "+".join(step.label for step in self.steps)
        if isinstance(self.use, str):
            return self.use.rpartition(".")[2]
        if isinstance(self.use, type):
            return self.use.__name__
        return _with_settings(type(self.use).__name__, changed_params(self.use))

    def count(self, sweep: Sweep) -> int:
        return prod(len(values) for part in self.parts for values in getattr(part, sweep).values())

    def variants(self, sweep: Sweep) -> list["Component"]:
        """One component per combination of the `grid` or `tune` values, named after them."""
        axes = [  # sorted, so that tuning breaks ties as GridSearchCV does
            [(position, name, value) for value in values]
            for position, part in enumerate(self.parts)
            for name, values in sorted(getattr(part, sweep).items())
        ]
        variants = []
        for combination in product(*axes):
            parts = []
            for position, part in enumerate(self.parts):
                chosen = {name: value for at, name, value in combination if at == position}
                parts.append(part.model_copy(update={"params": part.params | chosen, sweep: {}}))
            whole = self.model_copy(update={"steps": tuple(parts)}) if self.steps else parts[0]
            label = _with_settings(self.label, [(name, value) for _, name, value in combination])
            variants.append(whole.model_copy(update={"name": label}))
        return variants


def changed_params(estimator: Any) -> list[tuple[str, Any]]:
    """The parameters of an estimator object that are not at their defaults."""
    try:
        declared = inspect.signature(type(estimator)).parameters
    except ValueError:  # a class written in C
        return []
    if hasattr(estimator, "get_params"):
        params = estimator.get_params(deep=False)
    else:  # a splitter, say
        params = {name: getattr(estimator, name) for name in declared if hasattr(estimator, name)}
    return [
        (name, value)
        for name, value in params.items()
        if repr(value) != repr(declared[name].default if name in declared else _inherited(name))
    ]


def _inherited(name: str) -> Any:
    """The default of a parameter that a class takes through **kwargs, as XGBoost's do."""
    return {"missing": float("nan"), "enable_categorical": False}.get(name)


def _with_settings(label: str, settings: list[tuple[str, Any]]) -> str:
    shown = ", ".join(f"{name}={_plain(value)}" for name, value in settings)
    return f"{label}({shown})" if shown else label


def _is_data(value: Any) -> bool:
    if isinstance(value, dict):
        return "use" not in value and _is_data([*value.values()])
    if isinstance(value, list | tuple):
        return all(map(_is_data, value))
    return value is None or isinstance(value, str | int | float)


def _plain(value: Any) -> Any:
    """A value as YAML can hold it, with Python objects as {use, params}."""
    if isinstance(value, Component):
        return value.model_dump()
    if hasattr(value, "tolist"):
        return value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, type) or inspect.isroutine(value):
        return f"{value.__module__}.{value.__qualname__}"
    return {"use": _plain(type(value)), "params": _plain(dict(changed_params(value)))}
