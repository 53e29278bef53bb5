"""Holds the forecast, and `evaluate`'s alarm, to the fresh rows of the stored trials.

python -m benchmarks.forecast.trials DATA CACHE $(seq 0 8)
python -m benchmarks.forecast.judge CACHE [design]

The constants were set on the design sets. By default, only the others are judged.
"""

import sys
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.forecast.trials import FOLDS
from benchmarks.search.tables import DESIGN, HELD_OUT
from harness.analysis.forecast import extrapolate, inner_gap
from harness.analysis.uncertainty import Score, corrected
from harness.runtime.prediction import Prediction
from harness.runtime.rules import DecisionRule
from harness.scoring.jackknife import deal_blocks, small_fold_excess
from harness.scoring.metrics import metric_named

PR_AUC = metric_named("pr_auc")


def prediction(y, scores, rows):
    return Prediction(y[rows], (scores[rows] > 0.5) * 1, scores[rows], None, 2, rows=rows)


def judge(file):
    (layout, name, _), trial = file.stem.split(), dict(np.load(file))
    y, tests = trial["y"], [np.flatnonzero(trial["folds"] == fold) for fold in range(FOLDS)]
    blocks = deal_blocks(y, trial["groups"])
    outer = [[prediction(y, scores, rows) for rows in tests] for scores in trial["outer"]]
    scores = [Score.measure("pr_auc", folds, blocks) for folds in outer]
    best = np.argmax([score.mean for score in scores])
    choice = replace(scores[best], excess=small_fold_excess(outer[best], PR_AUC))
    inner = [prediction(y, trial["inner"][a], tests[b]) for a, b in permutations(range(FOLDS), 2)]
    gap = inner_gap([(DecisionRule(), fold) for fold in outer[best]], inner, PR_AUC)
    positives = np.array([y[rows].sum() for rows in tests])
    split = "grouped" if layout == "groups" else layout
    expected, doubling = extrapolate(choice, scores, positives, y.sum(), split, gap)
    fresh = prediction(trial["fresh_y"], trial["fresh"], np.arange(len(trial["fresh"])))
    truth, shares = PR_AUC(fresh), np.bincount(y) / len(y)
    new = Score.measure("pr_auc", [fresh.at_shares(shares)], deal_blocks(fresh.truth, None))
    return {
        "layout": layout,
        "dataset": name,
        "bias of the best mean": choice.mean - truth,
        "bias without the learning curve": corrected(choice, scores).mean - truth,
        "bias": expected.value - truth,
        "error of the best mean": abs(choice.mean - truth),
        "error": abs(expected.value - truth),
        "interval covers": expected.low <= truth <= expected.high,
        "interval's width": expected.high - expected.low,
        "alarm": replace(new, widening=1).estimate(fresh.truth.sum()).is_below(expected),
        "doubling, forecast": doubling if "doubling" in trial else np.nan,
        "doubling, real": float(trial.get("doubling", np.nan)),
    }


if __name__ == "__main__":
    names = DESIGN if "design" in sys.argv[2:] else HELD_OUT
    files = [file for file in Path(sys.argv[1]).glob("*.npz") if file.stem.split()[1] in names]
    table = pd.DataFrame(map(judge, files))
    by_layout = table.groupby("layout")
    extra = {"standard error of the bias": by_layout["bias"].sem(), "trials": by_layout.size()}
    print(by_layout.mean(numeric_only=True).assign(**extra).T.round(3))
    print(table.pivot_table("bias", "dataset", "layout").round(3))
    doubled = table.filter(like="doubling").dropna()
    print(doubled.groupby(doubled["doubling, forecast"] > 0.01).agg(["mean", "size"]).round(3))
