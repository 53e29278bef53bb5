"""Learns a `Preparation` from training rows alone, with scikit-learn's transformers."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn import preprocessing
from sklearn.impute import SimpleImputer

from harness.data.dataset import MAX_LEVELS, Dataset
from harness.errors import NotApplicable
from harness.fitting.crossfit import cross_fitted
from harness.fitting.text import text_encoder
from harness.runtime.arrays import Floats, Ints
from harness.runtime.preparation import Blanks, Cycle, Numbers, OneHot, Preparation, Rates
from harness.runtime.schema import Rows
from harness.spec.model import Setup

SCALERS = {
    "standard": preprocessing.StandardScaler,
    "minmax": preprocessing.MinMaxScaler,
    "robust": preprocessing.RobustScaler,
    "power": preprocessing.PowerTransformer,
    "none": preprocessing.FunctionTransformer,
}
# A category counts as much as the overall rate once it has so many rows. The library's "auto"
# would trust a category of one row, as it has no variance.
SMOOTH = 10
_HOUR, _DAY = 3600, 86_400
# The seconds in each cycle's step, and in its period.
_CYCLES = {
    "hour": (_HOUR, _DAY),
    "half_day": (_HOUR, _DAY / 2),
    "weekday": (_DAY, 7 * _DAY),
    "season": (_DAY, 365.2425 * _DAY),
}
_COVERED = 0.8  # of a period, or later rows would fall where training has none


def prepare(dataset: Dataset, setup: Setup) -> tuple[Preparation, Floats]:
    """The preparation that a dataset's rows teach, and their own matrix.

    What is encoded by the target is cross-fitted there, so that no row has seen its own label.
    """
    settings, rows, features = setup.preprocess, dataset.rows, dataset.schema.features
    by_target = settings.many_levels == "target"
    numbers = [*range(dataset.n_numeric)]
    categories = [at for at in range(dataset.n_numeric, len(features)) if at not in rows.texts]
    if settings.encode == "ordinal":
        numbers, categories = sorted(numbers + categories, key=lambda at: features[at].position), []
    many = [at for at in categories if by_target and len(np.unique(rows.X[:, at])) > MAX_LEVELS]

    made = Preparation(one_hot=_one_hot(dataset, [at for at in categories if at not in many]))
    if numbers:
        coded = [place for place, at in enumerate(numbers) if at >= dataset.n_numeric]
        made.scaled.append(Numbers([features[at].name for at in numbers], numbers, coded))
    if settings.dates == "calendar":
        made.scaled += _cycles(dataset)
    blank = [at for at in numbers if np.isnan(rows.X[:, at]).any()]
    if settings.missing == "flag" and blank:
        made.scaled.append(Blanks([f"{features[at].name}_missing" for at in blank], blank))
    made.scaled += [_frequency(dataset, at) for at in many]
    scaled = [encoder(rows) for encoder in made.scaled]
    for at in many:
        made.scaled.append(_rates(dataset, at, np.arange(len(dataset.y))))
        scaled.append(cross_fitted(dataset, setup.seed, partial(_rates_of, dataset, at)))

    parts = []
    if scaled:
        made.fill = _fill_values(made.imputed(scaled), settings.impute)
        made.scaler = SCALERS[settings.scale]().fit(imputed := made.imputed(scaled))
        parts.append(made.scale(imputed))
    for at in rows.texts:
        if learned := text_encoder(dataset, at, setup.seed, by_target):
            made.texts.append(learned[0])
            parts.append(learned[1])
    if not (parts := [*parts, *(encoder(rows) for encoder in made.one_hot)]):
        raise NotApplicable("the training rows' texts have too few words in common")
    return made, np.ascontiguousarray(np.hstack(parts))


def one_hot_of(name: str, column: int, levels: list[Any], seen: Any, rare: Any) -> OneHot:
    """From what scikit-learn's encoder has learned of a column's codes: all, and the `rare`."""
    seen, rare = (np.nan_to_num(codes, nan=-2).astype(np.intp) for codes in (seen, rare))
    common = seen[~np.isin(seen, rare)]
    places = np.full(len(levels) + 2, len(common) if len(rare) else -1)
    places[common] = np.arange(len(common))
    names = [f"{name}_{levels[code] if code >= 0 else 'nan'}" for code in common]
    return OneHot(names + [f"{name}_infrequent_sklearn"] * bool(len(rare)), column, places)


def _one_hot(dataset: Dataset, columns: list[int]) -> list[OneHot]:
    if not columns:
        return []
    encoder = preprocessing.OneHotEncoder(max_categories=MAX_LEVELS).fit(dataset.X[:, columns])
    learned = zip(columns, encoder.categories_, encoder.infrequent_categories_, strict=True)
    return [
        one_hot_of(
            dataset.schema.features[at].name,
            at,
            dataset.levels[at - dataset.n_numeric].to_pylist(),
            seen,
            [] if rare is None else rare,
        )
        for at, seen, rare in learned
    ]


def _cycles(dataset: Dataset) -> Iterator[Cycle]:
    """Those cycles of each date that the rows cover, and along which they differ."""
    for at, column in enumerate(dataset.schema.features):
        if column.kind != "date" or not len(known := dataset.X[~np.isnan(dataset.X[:, at]), at]):
            continue
        for name, (step, period) in _CYCLES.items():
            if np.ptp(known) >= _COVERED * period and np.ptp(known // step * step % period):
                names = [f"{column.name}_{name}_{side}" for side in ("sin", "cos")]
                yield Cycle(names, at, step, period)


def _rates(dataset: Dataset, at: int, rows: Ints) -> Rates:
    """A class that these rows lack has the rate 0."""
    count, y = len(dataset.levels[at - dataset.n_numeric]), dataset.y[rows]
    every = np.append(np.arange(count), [np.nan, -1])[:, None]
    labels = [1] if len(dataset.classes) == 2 else range(len(dataset.classes))
    encoder = preprocessing.TargetEncoder(target_type="continuous", smooth=SMOOTH)
    rates = [
        encoder.fit(dataset.X[rows, at, None], 1.0 * (y == c)).transform(every) for c in labels
    ]
    name = dataset.schema.features[at].name
    return Rates([f"{name}_rate_{dataset.classes[c]}" for c in labels], at, np.hstack(rates))


def _frequency(dataset: Dataset, at: int) -> Rates:
    """Cross-fitting blurs a category's rate, so trees tell the common ones apart by this."""
    count = len(dataset.levels[at - dataset.n_numeric])
    codes = np.nan_to_num(dataset.X[:, at], nan=count).astype(np.intp)
    # An unknown category counts as one that was seen once.
    rows = np.bincount(codes[codes >= 0], minlength=count + 2).clip(1)
    return Rates([f"{dataset.schema.features[at].name}_frequency"], at, np.log1p(rows)[:, None])


def _rates_of(dataset: Dataset, at: int, train: Ints, test: Ints) -> Floats:
    return _rates(dataset, at, train)(Rows(dataset.X[test]))


def _fill_values(numbers: Floats, strategy: str) -> Floats:
    if strategy == "median" and not np.isnan(numbers).any():
        return np.median(numbers, axis=0)  # many times quicker than SimpleImputer's masked sort
    imputer = SimpleImputer(strategy=strategy, keep_empty_features=True).fit(numbers)
    return np.asarray(np.nan_to_num(imputer.statistics_))
