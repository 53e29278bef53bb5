"""Scores stored predictions into `folds.csv`'s rows, and averages those into `summary.csv`'s."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from harness.engine.plan import DatasetPlan, PlannedCell
from harness.engine.work import Outcome
from harness.metrics import METRICS, Prediction
from harness.results.store import Store
from harness.spec.model import Cell

NAMES = list(Cell._fields)
# The verdict reads these, so every fold is scored on them whatever the spec lists.
VERDICT_METRICS = ("pr_auc", "f1", "recall", "brier")

_DETAILS = [
    *("confusion", "mean_probability", "counts_before", "counts_after", "n_test"),
    *("cutoff", "notes", "seconds", "fit"),
]
_SEVERITY = ["ok", "skipped", "failed"]


def score_folds(plans: Sequence[DatasetPlan], store: Store, metrics: Sequence[str]) -> pd.DataFrame:
    scored = list(dict.fromkeys([*metrics, *VERDICT_METRICS]))
    rows = [row for plan in plans for row in _rows(plan, store, scored)]
    return pd.DataFrame(
        rows, columns=[*NAMES, "repeat", "fold", "status", "reason", *scored, *_DETAILS]
    )


def labelled(fit: Outcome, cutoff: float) -> Prediction:
    """A stored prediction, with its labels at `cutoff` unless that is NaN."""
    return fit.prediction() if np.isnan(cutoff) else fit.prediction().at(cutoff)


def summarise(folds: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """A row per cell. A cell with a fold that is not ok has no mean."""
    cells = folds.assign(severity=folds["status"].map(_SEVERITY.index)).groupby(NAMES, sort=False)
    worst = cells["severity"].max()
    summary = pd.DataFrame({"status": worst.map(_SEVERITY.__getitem__)})
    for metric in metrics:
        whole = (worst == 0) & (cells[metric].count() == cells.size())
        summary[metric] = cells[metric].mean().where(whole)
        summary[f"{metric}_std"] = cells[metric].std(ddof=0).where(whole)  # as in GridSearchCV
    f1 = METRICS["f1"].of_confusion
    assert f1
    confusions = cells["confusion"].agg(list)[worst == 0]
    summary["f1_pooled"] = confusions.map(lambda each: float(f1(pooled(each)))).astype(float)
    summary["seconds"] = cells["seconds"].sum().round(4)
    return summary.reset_index()


def pooled(confusions: Sequence[str]) -> np.ndarray:
    """The sum of some folds' confusion matrices, as `folds.csv` writes them."""
    return np.asarray(np.sum(json.loads(f"[{','.join(confusions)}]"), axis=0, dtype=float))


def _rows(plan: DatasetPlan, store: Store, metrics: list[str]) -> Iterator[dict[str, Any]]:
    folds = []
    for index in range(len(plan.splits)):
        train, test = plan.splits.fold(index)
        repeat, fold = divmod(index, plan.splits.folds_per_repeat)
        counts = str(np.bincount(plan.dataset.y[train]).tolist())
        folds.append({"repeat": repeat, "fold": fold, "counts_before": counts, "n_test": len(test)})
    for cell in plan.cells:
        names = cell.names._asdict()
        for about, key in zip(folds, plan.fold_keys, strict=True):
            yield names | about | _scored(cell, key, store, metrics)


def _scored(cell: PlannedCell, fold_key: str, store: Store, metrics: list[str]) -> dict[str, Any]:
    fit, *tuning = (store.get(job.key) for job in cell.jobs(fold_key))
    assert fit, "every planned fit has an outcome by now"
    row: dict[str, Any] = dict.fromkeys(["confusion", "counts_after", "notes"], "")
    row |= {"status": fit.status, "reason": fit.reason, "fit": fit.key}
    if fit.status != "ok":
        return row
    cutoff, seconds = cell.threshold.at, fit.facts["seconds"]
    if cell.names.threshold != "default" and fit.facts["n_classes"] > 2:
        return row | {"status": "skipped", "reason": "a threshold needs two classes"}
    if cutoff is not None and "probabilities" not in fit.arrays:
        return row | {"status": "skipped", "reason": "this model gives no probabilities to cut"}
    for tuned in filter(None, tuning):
        if tuned.status != "ok":
            return row | {"status": tuned.status, "reason": tuned.reason}
        cutoff, seconds = tuned.facts["cutoff"], seconds + tuned.facts["seconds"]

    row["cutoff"] = np.nan if cutoff is None else cutoff
    prediction = labelled(fit, row["cutoff"])
    if prediction.probabilities is not None and prediction.n_classes == 2:
        row["mean_probability"] = round(float(prediction.probabilities.mean()), 6)
    return row | {
        **{metric: METRICS[metric](prediction) for metric in metrics},
        "confusion": str(prediction.confusion.astype(int).tolist()),
        "counts_after": str(fit.facts["counts_after"]),
        "notes": " | ".join(fit.facts["notes"]),
        "seconds": round(seconds, 4),
    }
