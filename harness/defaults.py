"""The spec that `compare` writes: the controls always, and as much else as the size allows."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from harness.data.dataset import Dataset
from harness.data.folds import draw_splits, most_inner_folds
from harness.data.frames import save_frame
from harness.engine.grid import Grid
from harness.engine.plan import prepared_width
from harness.errors import HarnessError, suggest
from harness.results import folder as files
from harness.spec.component import Component
from harness.spec.dataset import DatasetSpec
from harness.spec.document import Document
from harness.spec.model import CrossValidation, Spec
from harness.spec.validate import Draft

CONTROLS = ("none", "class_weight")
MODELS = ("logistic", "xgboost", "lightgbm")
# Each sampler, with the largest prepared matrix (rows × columns) on which it runs by default.
SAMPLERS = {
    "random_under": np.inf,
    "smote": 20e6,
    "random_over": 3e6,
    "borderline_smote": 3e6,
    "adasyn": 500e3,
    "tomek_links": 3e6,
    "enn": 3e6,
    "smote_tomek": 500e3,
    "smote_enn": 3e6,
}
# These compare every row with every other, however few the columns.
_QUADRATIC, _QUADRATIC_ROWS = ("tomek_links", "enn", "smote_tomek", "smote_enn"), 100_000
# Repeats of the folds, by the largest matrix that gets so many.
_REPEATS = {5: 15e3, 3: 60e3, 2: 150e3}


def read_dataset(path: Path, settings: dict[str, Any]) -> Dataset:
    return Grid(Draft(_document(path, settings, Path()))).require_datasets()[0]


def default_grid(path: Path, settings: dict[str, Any], folder: Path) -> Grid:
    """`settings` are keys of a dataset or of a spec; those given are kept as they are."""
    document = _document(path, settings, folder)
    first, data = Grid(Draft(document)), dict(document.data)
    (dataset,) = first.require_datasets()

    size = len(dataset.y) * prepared_width(dataset)
    notices = []
    if "resamplers" not in data:
        is_tall = len(dataset.y) > _QUADRATIC_ROWS
        left_out = [
            n for n, most in SAMPLERS.items() if size > most or (is_tall and n in _QUADRATIC)
        ]
        data["resamplers"] = [*CONTROLS, *(name for name in SAMPLERS if name not in left_out)]
        if left_out:
            notices.append(
                f"Left out for size: {', '.join(left_out)}. Name them as resamplers to run them."
            )
    else:
        named = [entry.label for entry in first.spec.resamplers]
        data["resamplers"] = [
            *(name for name in CONTROLS if name not in named),
            *first.spec.resamplers,
        ]
    data.setdefault("models", MODELS)
    data["cv"] = _cross_validation(first.spec.cv, dataset, size)
    if "thresholds" not in data and dataset.positive is not None:
        splits = draw_splits(dataset, data["cv"], first.spec.seed)
        data["thresholds"] = [
            "default",
            {"tune": "f1", "folds": most_inner_folds(dataset, splits, 5)},
        ]
        labels = [Component.model_validate(entry).label for entry in data["resamplers"]]
        tuned_only_plain = {
            "resampler": [n for n in labels if n != "none"],
            "threshold": "tuned_f1",
        }
        data["exclude"] = [*first.spec.exclude, tuned_only_plain]

    grid = Grid(Draft(Document({**data, "name": dataset.name}, folder=folder)))
    grid.datasets, grid.notices = [dataset], notices
    return grid


def save_data(folder: Path, X: Any, y: Any) -> tuple[Path, str]:
    """Keeps data from memory in the results folder, so that the spec left there runs."""
    content, target = save_frame(X, y)
    name = f"data-{hashlib.sha256(content).hexdigest()[:12]}.parquet"
    with files.claim(folder):
        files.replace_files(folder, {name: content})
    return Path(name), target


def _document(path: Path, settings: dict[str, Any], folder: Path) -> Document:
    settings = {key: value for key, value in settings.items() if value is not None}
    known = [*DatasetSpec.model_fields, *Spec.model_fields]
    if unknown := [key for key in settings if key not in known]:
        raise HarnessError(f'there is no setting "{unknown[0]}".{suggest(unknown[0], known)}')
    entry = {key: settings.pop(key) for key in DatasetSpec.model_fields if key in settings}
    return Document({**settings, "datasets": [entry | {"path": path}]}, folder=folder)


def _cross_validation(cv: CrossValidation, dataset: Dataset, size: int) -> CrossValidation:
    """One split of small data is mostly noise, so its folds are repeated."""
    is_fixed = dataset.time is not None or dataset.given_folds or not cv.shuffle
    if is_fixed or "repeats" in cv.model_fields_set:
        return cv
    repeats = next((count for count, most in _REPEATS.items() if size <= most), 1)
    return cv.model_copy(update={"repeats": repeats})
