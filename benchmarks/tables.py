"""The benchmarks' data as DataFrames with a 0/1 column `y`: real if at hand, else generated."""

import sys

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from harness.data.catalog import expand
from harness.data.load import load_dataset
from harness.places import data_home
from harness.spec.dataset import DatasetSpec


def generated(rows, columns, rare, categorical=0, seed=0):
    X, y = make_classification(
        rows,
        columns,
        n_informative=columns // 2,
        weights=[1 - rare],
        flip_y=rare / 10,
        random_state=seed,
    )
    frame = pd.DataFrame(X).add_prefix("x")
    for name in frame.columns[:categorical]:
        frame[name] = pd.qcut(frame[name], 5, labels=list("abcde")).astype(str)
    return frame.assign(y=y)


def real(**entry):
    dataset = load_dataset(expand(DatasetSpec(**entry))[0], seed=0, group_copies=False)
    frame = pd.DataFrame(dataset.X).add_prefix("x")
    for name in frame.columns[dataset.n_numeric :]:
        frame[name] = np.char.mod("level %03d", frame[name])
    return frame.assign(y=dataset.y)


def bank():
    file = "bank/bank-full.csv"
    if (data_home() / file).exists():
        return real(path=data_home() / file, target="y")
    print(f"$HARNESS_DATA/{file} is absent: using generated data of its shape.", file=sys.stderr)
    return generated(45211, 16, 0.117, 9)
