"""Picks the best of five cheap models on a sample, and keeps what is needed to judge its forecast.

python -m benchmarks.forecast.trials DATA CACHE SEED...

A group is a cluster of about 20 neighbouring rows. The order in time is real for the tables in
`IN_ORDER`. For the others it is made up, from a random mix of the columns and as much noise.
"""

import sys
import time
import warnings
from functools import cache
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, pairwise_distances_argmin
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.search import tables

# The tables with a real order in time: that of these columns, or else the file's.
IN_ORDER = {
    "bank": [], "seismic": [], "support2": [], "dear_computers": ["trend"],
    "covid": ["pan_day"], "popular_films": ["year"], "graduates": ["year"], "high_wages": ["year"],
    "late_flights": ["month", "day"], "violence": ["compas_screening_date"],
    "dear_houses": ["Year_Sold", "Mo_Sold"],
} | {name: [table.dates] for name, table in tables.ALL.items() if table.dates}  # fmt: skip
LAYOUTS, FOLDS, MOST_FRESH, MOST_COLUMNS = ("plain", "groups", "time"), 5, 6000, 40
BOOSTED = {"n_jobs": 1, "verbose": -1, "max_bin": 31, "force_col_wise": True, "random_state": 0}
MODELS = (
    LogisticRegression(solver="newton-cholesky"),
    LogisticRegression(solver="newton-cholesky", C=0.03),
    make_pipeline(
        Nystroem(n_components=60, random_state=0),
        LogisticRegression(solver="newton-cholesky", C=10),
    ),
    LGBMClassifier(n_estimators=40, learning_rate=0.15, num_leaves=4, **BOOSTED),
    LGBMClassifier(n_estimators=30, num_leaves=12, colsample_bytree=0.5, reg_lambda=1, **BOOSTED),
)


@cache
def load(name, data):
    """Distinct rows, scaled, with at most `MOST_COLUMNS` columns."""
    table = tables.load(name, data).sort_values(IN_ORDER.get(name, []), kind="stable")
    y = table.pop("y").to_numpy()
    kept = [c for c in table if table[c].dtype.kind in "if" or table[c].nunique() < 15]
    X = pd.get_dummies(table[kept], dtype=float)
    X = X.fillna(X.median()).loc[:, X.std() > 0]
    X = X.sample(min(X.shape[1], MOST_COLUMNS), axis=1, random_state=0)
    distinct = ~X.duplicated().to_numpy()
    return scale(X[distinct]).clip(-4, 4), y[distinct]


def draw(name, X, y, size, layout, random):
    """Known rows, their groups and folds, and fresh rows. In time, fold -1 only trains."""
    if layout == "time":
        trend = scale(X @ random.normal(size=X.shape[1])) + random.normal(size=len(y))
        order = np.arange(len(y)) if name in IN_ORDER else np.argsort(trend)
        span = min(len(y), 12 * size)
        past, future = np.split(order[random.integers(len(y) - span + 1) :][:span], [span * 3 // 4])
        known = past[np.sort(random.choice(len(past), size, replace=False))]
        return known, np.arange(size), np.arange(size) * (FOLDS + 1) // size - 1, future
    rows = random.permutation(len(y))[: size + MOST_FRESH]
    groups = np.arange(len(rows))
    if layout == "groups":
        groups = pairwise_distances_argmin(X[rows], X[rows[: len(rows) // 20]])
        groups = random.permutation(groups.max() + 1)[groups]
    is_known = groups < np.searchsorted(np.bincount(groups).cumsum(), size)
    groups = np.unique(groups[is_known], return_inverse=True)[1]
    strata = np.bincount(groups, y[rows[is_known]]) > 0
    folds = np.zeros(len(strata), int)
    splitter = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    for fold, (_, test) in enumerate(splitter.split(strata, strata)):
        folds[test] = fold
    return rows[is_known], groups, folds[groups], rows[~is_known]


def trial(name, data, layout, seed):
    """None where a fold lacks a class, which the harness refuses, or fresh positives are few."""
    (X, y), random = load(name, data), np.random.default_rng([seed, *name.encode()])
    size = min((1000, 1500, 2500)[seed % 3], len(y) // 2)
    known, groups, folds, fresh = draw(name, X, y, size, layout, random)
    if y[fresh].sum() < 15 or any(np.ptp(y[known[folds == k]]) == 0 for k in np.unique(folds)):
        return None

    def fitted(model, rows):
        trained = clone(model).fit(X[rows], y[rows])
        return lambda tested: trained.predict_proba(X[tested])[:, 1]

    tests = [folds == k for k in range(FOLDS)]
    trains = [folds < k if layout == "time" else folds != k for k in range(FOLDS)]
    outer, means = np.zeros((len(MODELS), len(known))), np.zeros(len(MODELS))
    for (at, model), (train, test) in product(enumerate(MODELS), zip(trains, tests, strict=True)):
        outer[at, test] = fitted(model, known[train])(known[test])
        means[at] += average_precision_score(y[known[test]], outer[at, test])
    best, inner = MODELS[means.argmax()], np.zeros((FOLDS, len(known)))
    for a, b in combinations(range(FOLDS), 2) if layout != "time" else ():
        predict = fitted(best, known[trains[a] & trains[b]])
        inner[a, tests[b]], inner[b, tests[a]] = predict(known[tests[b]]), predict(known[tests[a]])
    final = fitted(best, known)
    kept = {"y": y[known], "groups": groups, "folds": folds, "outer": outer, "inner": inner}
    kept |= {"fresh_y": y[fresh], "fresh": final(fresh)}
    if layout == "plain" and len(fresh) > 2 * size:  # what twice the rows would bring
        more, rest = np.split(fresh, [size])
        doubled = fitted(best, np.append(known, more))
        before, after = (average_precision_score(y[rest], each(rest)) for each in (final, doubled))
        kept["doubling"] = after - before
    return kept


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    data, folder = map(Path, sys.argv[1:3])
    folder.mkdir(parents=True, exist_ok=True)
    for seed in map(int, sys.argv[3:]):
        for name, layout in product(tables.ALL, LAYOUTS):
            file = folder / f"{layout} {name} {seed}.npz"
            if not file.exists() and (kept := trial(name, data, layout, seed)):
                np.savez_compressed(file, **kept)
        print(f"seed {seed}: {time.process_time():.0f} CPU seconds", flush=True)
