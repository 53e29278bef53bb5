"""What `compare` tries unless told otherwise, by effort and by the size of the data.

They were chosen on the design tables of benchmarks/search, and docs/search.md lists them.
"""

from dataclasses import dataclass
from math import inf
from typing import Any, Literal, NamedTuple, get_args

from harness.errors import HarnessError, suggest
from harness.spec.technique import TechniqueSpec

Effort = Literal["quick", "normal", "thorough"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)


class Shape(NamedTuple):
    """Of the prepared matrix."""

    rows: int
    columns: int


@dataclass(frozen=True)
class _Option:
    entry: Any
    effort: Effort  # the least that tries it
    rows: tuple[float, float] = (0, inf)
    size: float = inf  # the most rows × columns; `thorough` allows five times as much

    def suits(self, shape: Shape, effort: Effort) -> bool:
        size = self.size * (5 if effort == "thorough" != self.effort else 1)
        return self.rows[0] < shape.rows <= self.rows[1] and shape.rows * shape.columns <= size


_MORE_TREES = {"use": "extra_trees", "params": {"n_estimators": 300}}
_MORE_LANDMARKS = {"use": "weighted_kernel", "params": {"n_landmarks": 700}}
_MORE_PAIRS = {
    "name": "lightgbm_more_pairs",
    "use": "lightgbm_pairs",
    "params": {"n_columns": 14, "n_estimators": 300},
}
_MODELS = (
    _Option("logistic", "quick"),
    _Option("spline_logistic", "normal", size=20e6),
    _Option("boosted_splines", "quick", size=5e6),
    _Option("weighted_kernel", "quick"),
    _Option("rank_mlp", "normal", rows=(5000, inf)),
    _Option("lightgbm", "quick"),
    _Option("lightgbm_pairs", "normal", size=5e6),
    _Option("lightgbm_deep", "quick", rows=(5000, inf)),
    _Option("extra_trees", "normal", size=1e6),
    _Option("rank_mlp", "thorough"),
    _Option(_MORE_LANDMARKS, "thorough"),
    _Option(_MORE_PAIRS, "thorough", size=25e6),
    _Option(_MORE_TREES, "thorough", size=3e6),
    _Option("extra_trees_pairs", "thorough", size=3e6),
)
_RESAMPLERS = (_Option("random_under", "quick"), _Option("smote", "normal", size=20e6))
_BLEND_SIZES: dict[Effort, int] = {"quick": 3, "normal": 4, "thorough": 6}
_REPEATS = {3: 500, 2: 1000}  # of the folds, by the most rows that get so many


@dataclass(frozen=True)
class Portfolio:
    models: list[TechniqueSpec]
    resamplers: list[TechniqueSpec]  # besides the controls
    too_large: list[str]  # the resamplers that only the size keeps out
    repeats: int
    blend_size: int


def portfolio(shape: Shape, effort: Any) -> Portfolio:
    if effort not in EFFORTS:
        raise HarnessError(f'there is no effort "{effort}".{suggest(effort, EFFORTS)}')

    def entries(options: tuple[_Option, ...], suits: bool = True) -> list[TechniqueSpec]:
        due = (each for each in options if EFFORTS.index(each.effort) <= EFFORTS.index(effort))
        chosen = (each for each in due if each.suits(shape, effort) == suits)
        specs = (TechniqueSpec.model_validate(each.entry) for each in chosen)
        return [*{spec.label: spec for spec in specs}.values()]  # a later one replaces its namesake

    repeats = (n for n, most in _REPEATS.items() if shape.rows <= most and effort != "quick")
    return Portfolio(
        models=entries(_MODELS),
        resamplers=entries(_RESAMPLERS),
        too_large=[entry.label for entry in entries(_RESAMPLERS, suits=False)],
        repeats=next(repeats, 1),
        # Each member needs inner fits, which cost most where a blend gains least.
        blend_size=max(_BLEND_SIZES[effort] - (shape.rows > 20_000), 3),
    )
