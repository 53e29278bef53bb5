"""A finished run, read from its folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.data.dataset import Dataset, Fold
from harness.engine.work import Outcome
from harness.errors import HarnessError, suggest
from harness.metrics import METRICS, Prediction, known_metric
from harness.results import folder as files
from harness.results.files import read_csv, read_splits
from harness.results.store import Store, open_store
from harness.results.tables import NAMES, labelled, summarise
from harness.spec.model import Cell


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    folder: Path
    manifest: dict[str, Any]
    folds: pd.DataFrame
    """A row per cell and fold, as in folds.csv."""
    metrics: tuple[str, ...]
    """The metrics on show. The first one ranks the cells."""
    holdout: pd.DataFrame | None = None
    """With `cv.holdout`: each dataset's winner, scored on the rows set aside."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        manifest = files.read_manifest(folder)
        if manifest is None:
            raise HarnessError(
                f"{folder} is not a results folder: it has no {files.MANIFEST} of ours."
            )
        if "spec" not in manifest:
            raise HarnessError(f"{folder} holds a run that has not finished. Run its spec again.")
        holdout = read_csv(folder / files.HOLDOUT) if files.HOLDOUT in manifest["files"] else None
        folds, metrics = read_csv(folder / files.FOLDS), tuple(manifest["spec"]["metrics"])
        if absent := [name for name in ("repeat", "fold", "fit", *metrics) if name not in folds]:
            raise HarnessError(f'{folder / files.FOLDS}: it has no column "{absent[0]}".')
        return cls(folder, manifest, folds, metrics, holdout)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per cell, as in summary.csv."""
        return summarise(self.folds, self.metrics)

    @property
    def notices(self) -> list[str]:
        return list(self.manifest["notices"])

    @property
    def has_failures(self) -> bool:
        tables = (table for table in (self.folds, self.holdout) if table is not None)
        return any((table["status"] == "failed").any() for table in tables)

    def ranking(self, dataset: str) -> pd.DataFrame:
        """A dataset's complete cells, best first. Later metrics, then order, break ties."""
        cells = self.summary[self.summary["dataset"] == dataset].dropna(subset=self.metrics[0])
        ascending = [METRICS[metric].sign < 0 for metric in self.metrics]
        return cells.sort_values(list(self.metrics), ascending=ascending, kind="stable")

    def winners(self) -> list[Cell]:
        """The best cell of each dataset that has a complete one."""
        leaders = (self.ranking(dataset)[NAMES].head(1) for dataset in self.manifest["datasets"])
        return [Cell(*names) for leader in leaders for names in leader.to_numpy()]

    def with_metrics(self, metrics: Sequence[str]) -> Self:
        """The same run on other metrics, scored from the stored predictions with no refit."""
        try:
            metrics = tuple(dict.fromkeys(map(known_metric, metrics)))
        except ValueError as error:
            raise HarnessError(str(error)) from error
        holdout = None if self.holdout is None else self._rescored(self.holdout, metrics)
        return replace(
            self, folds=self._rescored(self.folds, metrics), metrics=metrics, holdout=holdout
        )

    def cell(self, **wanted: str | float | None) -> Cell:
        """The cell with these names. A name may be left out where there is only one."""
        cells = self.summary
        for key in NAMES:
            cells = cells[cells[key] == one_of(key, wanted.get(key), cells[key].unique().tolist())]
        return Cell(*cells[NAMES].iloc[0])

    def dataset_name(self, name: str | None) -> str:
        return one_of("dataset", name, list(self.manifest["datasets"]))

    def folds_of(self, cell: Cell) -> pd.DataFrame:
        return self.folds.iloc[self._positions[cell]]

    def splits(self, dataset: str | None = None) -> list[Fold]:
        """The (training, test) rows of each fold, counted among the rows that have a label."""
        splits = read_splits(self.folder / files.SPLITS)[self.dataset_name(dataset)]
        return [splits.fold(index) for index in range(len(splits))]

    def predictions(
        self,
        dataset: str | None = None,
        resampler: str | None = None,
        model: str | None = None,
        threshold: str | float | None = None,
    ) -> pd.DataFrame:
        """A cell's out-of-fold rows. `row` counts the source's rows from 0."""
        cell = self.cell(dataset=dataset, resampler=resampler, model=model, threshold=threshold)
        classes = np.array(self.manifest["datasets"][cell.dataset]["classes"])
        with open_store(self.folder / files.STORE) as store:
            source_rows = self._stored(store, _rows_key(cell.dataset)).arrays["rows"]
        folds, parts = self.folds_of(cell), []
        tests = [test for _, test in self.splits(cell.dataset)]
        for fold, test, prediction in zip(
            folds.itertuples(), tests, self.out_of_fold(cell), strict=True
        ):
            columns = {"repeat": fold.repeat, "fold": fold.fold, "row": source_rows[test]}
            columns |= {"y_true": prediction.truth, "y_pred": prediction.labels}
            for name, scores in (("score", prediction.scores), ("margin", prediction.margins)):
                if scores is not None and scores.ndim == 1:
                    columns[name] = scores
                elif scores is not None:
                    columns |= {f"{name}_{c}": s for c, s in zip(classes, scores.T, strict=True)}
            columns |= {
                "true_class": classes[prediction.truth],
                "predicted_class": classes[prediction.labels],
            }
            parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True)

    def out_of_fold(self, cell: Cell) -> list[Prediction]:
        """A complete cell's prediction for each fold."""
        folds = self.folds_of(cell)
        for fold in folds[folds["status"] != "ok"].itertuples():
            raise HarnessError(f"{cell}: fold {fold.fold} was {fold.status}: {fold.reason}.")
        with open_store(self.folder / files.STORE) as store:
            return [labelled(self._stored(store, f.fit), f.cutoff) for f in folds.itertuples()]

    def pictures(self, cell: Cell) -> dict[str, NDArray[Any]]:
        """The arrays kept with a cell's first fit, if it is stored: see `engine.sketch`."""
        with open_store(self.folder / files.STORE) as store:
            fit = store.get(self.folds_of(cell)["fit"].iloc[0])
        return fit.arrays if fit else {}

    @cached_property
    def _positions(self) -> dict[Cell, Any]:
        return dict(self.folds.groupby(NAMES, sort=False).indices)

    def _stored(self, store: Store, key: str) -> Outcome:
        outcome = store.get(key)
        if outcome is None or outcome.status != "ok":
            raise HarnessError(
                f"the predictions are not in {self.folder / files.STORE}. "
                f"Make them with: harness run {self.folder / files.SPEC} --out {self.folder}"
            )
        return outcome

    def _rescored(self, table: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
        if not (new := [metric for metric in metrics if metric not in table]):
            return table
        scores = np.full((len(table), len(new)), np.nan)
        with open_store(self.folder / files.STORE) as store:
            for at, row in enumerate(table.itertuples()):
                if row.status == "ok":
                    prediction = labelled(self._stored(store, row.fit), row.cutoff)
                    scores[at] = [METRICS[metric](prediction) for metric in new]
        return table.assign(**dict(zip(new, scores.T, strict=True)))


def one_of(key: str, name: str | float | None, names: list[str]) -> str:
    if name is None and len(names) == 1:
        return names[0]
    if name is None and not (key == "threshold" and "default" in names):
        raise HarnessError(f"say which {key}: {', '.join(names)}.")
    name = "default" if name is None else str(name)
    if name not in names:
        raise HarnessError(f'these results have no {key} "{name}".{suggest(name, names)}')
    return name


def source_rows_record(dataset: Dataset) -> Outcome:
    """Stored beside the fits, so that predictions can name their rows without the data."""
    return Outcome(_rows_key(dataset.name), "ok", arrays={"rows": dataset.source_rows})


def _rows_key(dataset: str) -> str:
    return f"rows of {dataset}"
