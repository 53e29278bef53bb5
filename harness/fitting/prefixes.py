"""A booster or forest with fewer trees is the start of one with more, so one fit serves both."""

from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from harness.techniques.known import is_known
from harness.techniques.provenance import identify

if TYPE_CHECKING:
    from harness.techniques.build import Step

# For each class: the settings under which later trees leave the earlier ones as they were.
_UNCHANGED_BY_LATER_TREES: dict[str, dict[str, Any]] = {
    "LGBMClassifier": {"boosting_type": "gbdt", "boosting": None, "boost": None},
    "XGBClassifier": dict.fromkeys(("booster", "updater", "callbacks", "rate_drop", "one_drop")),
    "RandomForestClassifier": {"oob_score": False},
    "ExtraTreesClassifier": {"oob_score": False},
}
# LightGBM's other names for the number of trees, which override `n_estimators`.
_ALIASES = ("_iter", "round", "num_tree", "early_stop")


class Prefix(NamedTuple):
    family: str  # equal for models that differ only in their number of trees
    trees: int


_known: dict[str, Prefix | None] = {}  # by the step's key: XGBoost is slow to list its parameters


def prefix_of(step: "Step") -> Prefix | None:
    if step.key not in _known:
        _known[step.key] = _prefix_of(step)
    return _known[step.key]


def _prefix_of(step: "Step") -> Prefix | None:
    needed = _UNCHANGED_BY_LATER_TREES.get(name := type(step.estimator).__name__)
    if needed is None or step.provenance.foreign or not is_known(type(step.estimator)):
        return None
    params = step.estimator.get_params()
    trees = params.pop("n_estimators") or 100  # XGBoost's default is None
    given = [key for key, value in params.items() if value is not None]
    if any(params.get(key) != value for key, value in needed.items()) or any(
        alias in key for key in given for alias in _ALIASES
    ):
        return None
    return Prefix(identify((name, params))[0], trees)


def first_trees(model: Any, trees: int) -> Any:
    """What predicts as the fitted `model` would, had it stopped after so many trees."""
    if hasattr(model, "estimators_"):
        forest = copy(model)
        forest.estimators_, forest.n_estimators = model.estimators_[:trees], trees
        return forest
    is_lightgbm = hasattr(model, "booster_")
    return _Stopped(
        model, {"num_iteration": trees} if is_lightgbm else {"iteration_range": (0, trees)}
    )


class _Stopped:
    def __init__(self, booster: Any, limit: dict[str, Any]) -> None:
        self._booster, self._limit = booster, limit

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._booster, name)
        return partial(value, **self._limit) if name.startswith(("predict", "decision")) else value
