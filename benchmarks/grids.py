"""The harness against a hand-written grid search: python -m benchmarks.grids [WORKLOAD...]"""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

import harness
from benchmarks import tables
from benchmarks.process import HARNESS, measure, print_table

KEEL = """ecoli1 ecoli2 ecoli3 ecoli4 glass0 glass1 glass2 glass6 haberman new_thyroid1 pima
    vehicle0 vehicle2 vowel0 wisconsin yeast1 yeast3 yeast4 yeast5 yeast6"""
BOOSTED = "logistic xgboost lightgbm"
WORKLOADS = {
    "study": (
        lambda: {name: tables.real(use=f"keel/{name}") for name in KEEL.split()},
        "none random_over random_under smote borderline_smote tomek_links enn smote_enn",
        "logistic decision_tree naive_bayes knn",
    ),
    "samplers": (
        lambda: {"satimage": tables.satimage()},
        """none random_over random_under smote adasyn borderline_smote svm_smote near_miss_1
        near_miss_2 near_miss_3 tomek_links one_sided_selection condensed_nn cluster_centroids
        smote_tomek smote_enn""",
        BOOSTED,
    ),
    "large": (
        lambda: {"bank": tables.bank()},
        "none random_under smote tomek_links enn smote_tomek smote_enn",
        BOOSTED,
    ),
    "forests": (
        lambda: {"satimage": tables.satimage()},
        "none random_over random_under smote tomek_links smote_enn",
        "logistic random_forest xgboost lightgbm",
    ),
}


def write_spec(folder, frames, resamplers, models):
    datasets = []
    for name, frame in frames.items():
        frame.to_parquet(path := folder / f"{name}.parquet")
        keep = list(frame.columns[:-1])
        datasets.append(
            {"name": name, "path": str(path), "target": "y", "positive": 1, "keep": keep}
        )
    spec = {
        "datasets": datasets,
        "resamplers": resamplers.split(),
        "models": models.split(),
        "preprocess": {"snap": False},
        "cv": {"duplicates": "ignore"},
    }
    (folder / "spec.json").write_text(json.dumps(spec))
    return folder / "spec.json"


def largest_gap(folder):
    names = ["dataset", "resampler", "model", "metric", "fold"]
    theirs = pd.DataFrame(
        json.loads((folder / "plain.json").read_text()), columns=[*names, "value"]
    )
    ours = harness.load(folder / "out").folds.melt(
        ["dataset", "resampler", "model", "fold"], ["pr_auc", "f1", "recall"], "metric"
    )
    gaps = (theirs.set_index(names)["value"] - ours.set_index(names)["value"]).abs()
    if not (gaps < 1e-12).all():
        raise SystemExit(f"The scores differ:\n{gaps[~(gaps < 1e-12)]}")
    return gaps.max()


def race(name):
    load, resamplers, models = WORKLOADS[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        spec = write_spec(folder, load(), resamplers, models)
        script = Path(__file__).with_name("rival.py")
        rival = {
            mode: measure(sys.executable, script, spec, mode, folder / f"{mode}.json")
            for mode in ("plain", "memory", "floor")
        }
        ours = measure(*HARNESS, "run", spec, "--jobs", 2, "--out", folder / "out")
        floor, gap = json.loads((folder / "floor.json").read_text()), largest_gap(folder)
    ratio = min(rival["plain"], rival["memory"]).seconds / ours.seconds
    return (
        *(name, rival["plain"], rival["memory"], ours, f"**{ratio:.1f}×**"),
        *(f"{floor:.1f} s", f"{ours.seconds / floor:.2f}", f"{gap:.0e}"),
    )


if __name__ == "__main__":
    header = "Workload,Rival,With `memory=`,Harness,Speed-up,Floor,Harness ÷ floor,Largest gap"
    print_table(header.split(","), map(race, sys.argv[1:] or WORKLOADS))
