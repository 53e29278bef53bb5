"""One contender on one sample, in a process of its own: python contender.py NAME FOLDER

NAME is `lightgbm`, `autogluon` or an effort. It uses only the public API, so that any
release can run it.
"""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
import psutil


def cpu_seconds():
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def lightgbm(known, fresh):
    """With its defaults, its own handling of categories, and blanks left blank."""
    from lightgbm import LGBMClassifier

    rows, y = pd.concat([pd.read_csv(known), fresh]), pd.read_csv(known)["y"]
    X = pd.DataFrame(dict(enumerate(map(_for_lightgbm, rows.drop(columns="y").items()))))
    model = LGBMClassifier(n_jobs=1, verbose=-1).fit(X[: len(y)], y)
    return {}, model.predict_proba(X[len(y) :])[:, 1]


def _for_lightgbm(named):
    column = named[1].reset_index(drop=True)
    if pd.api.types.is_numeric_dtype(column):
        return column
    dates = pd.to_datetime(column, format="ISO8601", errors="coerce")
    return dates.astype("int64") if dates.notna().all() else column.astype("category")


def autogluon(known, fresh):
    """Five-fold bagging of its default models but for the neural networks, on one core."""
    from autogluon.tabular import TabularPredictor

    with tempfile.TemporaryDirectory() as scratch:
        model = TabularPredictor("y", eval_metric="average_precision", path=scratch, verbosity=0)
        model.fit(
            pd.read_csv(known),
            num_bag_folds=5,
            num_cpus=1,
            excluded_model_types=["NN_TORCH", "FASTAI"],
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        return {"cpu": cpu_seconds()}, model.predict_proba(fresh.drop(columns="y"))[1]


def compare(known, fresh, effort):
    import harness

    with tempfile.TemporaryDirectory() as scratch:
        results = harness.compare(known, "y", out=f"{scratch}/out", effort=effort)
        choice = results.verdict.choice
        facts = {"cpu": cpu_seconds(), "choice": f"{choice.resampler} / {choice.model}"}
        own = results.summary.query("resampler == @choice.resampler and model == @choice.model")
        facts["reported"] = own["pr_auc"].max()
        facts |= results.expected[["value", "low", "high"]].iloc[0].to_dict()
        rows = pd.read_csv(known)
        model = results.pipeline().fit(rows.drop(columns="y"), rows["y"])
        return facts, model.predict_proba(fresh.drop(columns="y"))[:, 1]


if __name__ == "__main__":
    name, folder = sys.argv[1], Path(sys.argv[2])
    known, fresh = folder / "known.csv", pd.read_csv(folder / "fresh.csv")
    peer = {"lightgbm": lightgbm, "autogluon": autogluon}.get(name)
    facts, risks = peer(known, fresh) if peer else compare(known, fresh, name)
    from sklearn.metrics import average_precision_score

    print(json.dumps(facts | {"fresh": average_precision_score(fresh["y"], risks)}))
