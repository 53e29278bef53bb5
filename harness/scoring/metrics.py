"""The metrics as records, and how a name leads to one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from harness.errors import suggest
from harness.runtime.arrays import Floats
from harness.runtime.calibration import log_odds
from harness.runtime.prediction import Prediction, ranking_scores
from harness.scoring import formulas, no_skill, own, risks
from harness.scoring.batch import Batch, Ranking, batches

# What a metric's function takes. The first three take any number of samples along leading axes.
Input = Literal[
    "confusion",  # confusion matrices
    "curve",  # the running weights of hits and false alarms, at each distinct score
    "odds",  # log-odds, with the positives and the rows at each
    "rows",  # a prediction. It gives a value for each row, and the metric is their mean
    "prediction",
]
# Both are per row. Catches are true positives. A metric without a unit is a pure number.
Unit = Literal["money", "catches"]

_UNBOUNDED = (-np.inf, np.inf)
_GUESSES = {
    "confusion": no_skill.best_guess,
    "curve": no_skill.random_order,
    "odds": no_skill.zero,
    "rows": no_skill.base_rates,
}


@dataclass(frozen=True)
class Metric:
    """A formula that knows its direction, range, unit and no-skill level."""

    title: str
    about: str
    input: Input
    function: Callable[..., Any]
    sign: Literal[1, -1] = 1  # -1 where lower is better, or nearer to the ideal
    ideal: float | None = None
    range: tuple[float, float] = (0, 1)
    unit: Unit | None = None
    reads_labels: bool = False
    is_per_positive: bool = False  # whether it is a mean over the positive rows
    guess: Callable[[no_skill.Formula, Floats], float] | None = None  # if not its input's usual
    ranks_by: Ranking = ranking_scores

    @property
    def needs_costs(self) -> bool:
        return self.unit == "money"

    @property
    def follows_threshold(self) -> bool:
        return self.reads_labels or self.input == "confusion"

    @property
    def of_confusion(self) -> Callable[[Floats], Floats] | None:
        return self.function if self.input == "confusion" else None

    def ranked(self, values: Any) -> Any:
        """What is compared, in the direction of `sign`: the values, or how far they are off."""
        return values if self.ideal is None else abs(values - self.ideal)

    def merit(self, values: Any) -> Any:
        """Higher is better, whatever the metric."""
        return self.sign * self.ranked(values)

    def best(self, values: Floats) -> float:
        """NaN only if all are."""
        return float(values[np.argsort(-self.merit(values))[0]])

    def no_skill(self, prediction: Prediction) -> float:
        """What these rows score without their features: in money, the best rule with no model."""
        if self.needs_costs and prediction.costs:
            return max(map(self, no_skill.without_a_model(prediction).values()))
        if self.input == "prediction":
            return no_skill.shuffled(self, prediction)
        return self.no_skill_at(prediction.confusion)

    def no_skill_at(self, confusion: Floats) -> float:
        """The same from a confusion matrix alone. NaN for money and for a user's metric."""
        guess = self.guess or _GUESSES.get(self.input)
        return round(guess(self.function, confusion), 12) if guess else np.nan

    def __call__(self, prediction: Prediction) -> float:
        return float(self.of_batch(Batch([prediction]))[0])

    def of_each(self, predictions: Sequence[Prediction]) -> Floats:
        """They must be of one dataset."""
        values = np.empty(len(predictions))
        for places, batch in batches(predictions):
            values[places] = self.of_batch(batch)
        return values

    def of_batch(self, batch: Batch) -> Floats:
        """NaN where the predictions lack the scores or costs that the metric needs."""
        whole = batch.whole
        match self.input:
            case "confusion":
                return np.asarray(self.function(batch.confusions()))
            case "curve":
                return batch.of_curves(self.function, self.ranks_by)
            case "odds" if whole.probabilities is not None and whole.n_classes == 2:
                # One at a time, or each regression would take as many steps as the slowest.
                return np.array([self.function(*_odds(each)) for each in batch.predictions])
            case "rows" if (values := self.function(whole)) is not None:
                return batch.mean(values)
            case "prediction":
                return np.array([self.function(each) for each in batch.predictions])
        return np.full(len(batch.predictions), np.nan)


def _odds(prediction: Prediction) -> tuple[Floats, Floats, Floats]:
    assert prediction.probabilities is not None
    weights = prediction.weights
    return log_odds(prediction.probabilities), prediction.truth * weights, weights


METRICS = {
    "pr_auc": Metric(
        "PR-AUC",
        "average precision of the scores",
        "curve",
        formulas.average_precision,
        is_per_positive=True,
    ),
    "f1": Metric(
        "F1",
        "harmonic mean of precision and recall",
        "confusion",
        partial(formulas.f_score, beta=1),
    ),
    "recall": Metric(
        "Recall",
        "share of positives found",
        "confusion",
        formulas.recall,
        guess=no_skill.as_many_flags,
    ),
    "precision": Metric(
        "Precision", "share of alarms that are right", "confusion", formulas.precision
    ),
    "f2": Metric(
        "F2", "like F1, with recall counted double", "confusion", partial(formulas.f_score, beta=2)
    ),
    "specificity": Metric(
        "Specificity",
        "share of negatives passed",
        "confusion",
        formulas.specificity,
        guess=no_skill.as_many_flags,
    ),
    "balanced_accuracy": Metric(
        "Balanced accuracy", "mean of the classes' recalls", "confusion", formulas.balanced_accuracy
    ),
    "gmean": Metric(
        "G-mean", "geometric mean of the classes' recalls", "confusion", formulas.gmean
    ),
    "mcc": Metric(
        "MCC", "correlation of predicted and true labels", "confusion", formulas.mcc, range=(-1, 1)
    ),
    "roc_auc": Metric("ROC-AUC", "area under the ROC curve", "curve", formulas.roc_area),
    "gini": Metric("Gini", "twice the ROC-AUC, less 1", "curve", formulas.gini, range=(-1, 1)),
    "ks": Metric("KS", "widest lead of recall over the false alarm rate", "curve", formulas.ks),
    "accuracy": Metric(
        "Accuracy", "share of rows predicted rightly", "confusion", formulas.accuracy
    ),
    "brier": Metric(
        "Brier",
        "squared error of the probabilities",
        "rows",
        formulas.squared_errors,
        -1,
        range=(0, 2),
    ),
    "log_loss": Metric(
        "Log loss", "surprise of the true labels", "rows", formulas.surprises, -1, range=(0, np.inf)
    ),
    "pr_auc_margins": Metric(
        "PR-AUC of margins",
        "scikit-learn's scorer, which differs with several classes",
        "curve",
        formulas.average_precision,
        is_per_positive=True,
        ranks_by=lambda each: each.probabilities if each.margins is None else each.margins,
    ),
    "savings": Metric(
        "Savings",
        "miss costs of the positives caught, less the review costs, per row",
        "rows",
        formulas.savings,
        range=_UNBOUNDED,
        unit="money",
        reads_labels=True,
    ),
    "calibration_slope": Metric(
        "Calibration slope",
        "best at 1; below it the probabilities are too extreme",
        "odds",
        risks.calibration_slope,
        sign=-1,
        ideal=1,
        range=_UNBOUNDED,
    ),
    "calibration_intercept": Metric(
        "Calibration intercept",
        "best at 0; below it the probabilities are too high",
        "odds",
        risks.calibration_intercept,
        sign=-1,
        ideal=0,
        range=_UNBOUNDED,
    ),
}


class MetricFamily(NamedTuple):
    """Metrics that differ in one number, as in recall@precision=0.9."""

    pattern: Metric  # its title has a place for the number, and its function takes that last
    example: float
    most: float = 1  # the number is above 0, and at most this

    def member(self, number: float, shown: str) -> Metric:
        return replace(
            self.pattern,
            title=self.pattern.title.format(shown),
            function=lambda *given: self.pattern.function(*given, number),
        )


def _bounded(rate: str, bounded: str, example: float) -> MetricFamily:
    pattern = Metric(
        f"{rate.capitalize()} at {bounded} {{}}",
        f"the best {rate} at any cut-off that reaches this {bounded}",
        "curve",
        lambda hits, alarms, level: formulas.best_within(hits, alarms, rate, bounded, level),
    )
    return MetricFamily(pattern, example)


def _of_top(rate: str) -> MetricFamily:
    pattern = Metric(
        f"{rate.capitalize()} in top {{}}",
        f"{rate} among this share of the rows, highest scores first",
        "curve",
        lambda hits, alarms, share: formulas.in_top(hits, alarms, rate, share),
    )
    return MetricFamily(pattern, 0.02)


FAMILIES = {
    "recall@precision": _bounded("recall", "precision", 0.9),
    "recall@specificity": _bounded("recall", "specificity", 0.9),
    "precision@recall": _bounded("precision", "recall", 0.8),
    "precision@top": _of_top("precision"),
    "recall@top": _of_top("recall"),
    "f@beta": MetricFamily(
        Metric("F{}", "like F1, with recall counted beta times", "confusion", formulas.f_score),
        example=3,
        most=1000,
    ),
    "net_benefit@risk": MetricFamily(
        Metric(
            "Net benefit at risk {}",
            "catches, less false alarms times the odds of this risk, per row",
            "rows",
            formulas.benefits,
            range=(-np.inf, 1),
            unit="catches",
        ),
        example=0.1,
        most=0.999,
    ),
}
# Every built-in's name, with an example of each family's number.
ABOUT = {name: metric.about for name, metric in METRICS.items()} | {
    f"{name}={family.example}": family.pattern.about for name, family in FAMILIES.items()
}
_DIRECTIONS: dict[str, Literal[1, -1]] = {"better=higher": 1, "better=lower": -1}


@cache
def metric_named(name: str) -> Metric:
    """A name that is no built-in's is taken for a user's. `known_metric` checks it."""
    stem, _, number = name.partition("=")
    if name in METRICS:
        return METRICS[name]
    if family := FAMILIES.get(stem):
        value = _parameter(stem, number)
        return family.member(value, f"{value * 100:g}%" if stem.endswith("@top") else f"{value:g}")
    path, _, direction = name.partition("@")
    sign = _DIRECTIONS.get(direction, -1 if own.is_loss(path) else 1)
    title, score = path.rpartition(".")[2], partial(own.score, path)
    return Metric(
        title, "your own metric", "prediction", score, sign, range=_UNBOUNDED, reads_labels=True
    )


def own_path(name: str) -> str | None:
    """The function that a user's metric names. None for a built-in."""
    is_built_in = name in METRICS or name.partition("=")[0] in FAMILIES
    return None if is_built_in else name.partition("@")[0]


def known_metric(name: str) -> str:
    """`name`, if it is a built-in, a function given in Python, or has the form module.function."""
    metric_named(name)
    if (path := own_path(name)) is not None:
        is_path = "." in path and all(part.isidentifier() for part in path.split("."))
        if not (is_path or path in own.FUNCTIONS) or name[len(path) + 1 :] not in (
            "",
            *_DIRECTIONS,
        ):
            hint = suggest(name, ABOUT) or " `harness list metrics` shows them all."
            raise ValueError(f'unknown metric "{name}".{hint}')
    return name


def name_for(metric: Any) -> Any:
    """Keeps a function that was given in Python under its name. Anything else is left as it is."""
    if not callable(metric):
        return metric
    own.inputs_of(metric)
    if own_path(name := own.name_of(metric)) is None:
        raise ValueError(f'"{name}" is the name of a built-in metric. Rename your function.')
    own.FUNCTIONS[name] = metric
    return name


def distinct_functions(metrics: Any) -> Any:
    functions = {m for m in metrics if callable(m)} if isinstance(metrics, list | tuple) else set()
    if len({*map(own.name_of, functions)}) < len(functions):
        raise ValueError("two of these functions have the same name. Define each with its own")
    return metrics


def label_metric(name: str) -> str:
    """`name`, if a threshold can change that metric."""
    if not metric_named(name).follows_threshold:
        raise ValueError(f"no threshold changes {name}. Tune a metric of labels, such as f1.")
    return name


def _parameter(stem: str, text: str) -> float:
    family = FAMILIES[stem]
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = np.nan
    if not 0 < value <= family.most:
        raise ValueError(
            f"{stem} needs a number above 0 and at most {family.most:g}, "
            f"as in {stem}={family.example}."
        )
    return value
