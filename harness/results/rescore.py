"""Asks a finished run another question: other metrics, thresholds, costs, subgroups or baseline."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from harness.data.labelled import require_two_classes
from harness.errors import FitFailed, HarnessError, NotApplicable
from harness.results.reread import metadata_for
from harness.results.store import Store
from harness.results.study import Study, one_of
from harness.results.tables import COST_COLUMNS, NAMES, Row, metric_columns, scores_of
from harness.runtime.metadata import Metadata
from harness.runtime.schema import Schema
from harness.runtime.table import name_key
from harness.scoring.metrics import metric_named, own_path
from harness.spec.dataset import DatasetSpec
from harness.spec.document import Document
from harness.spec.goal import take_goal
from harness.spec.model import Spec, Threshold
from harness.spec.validate import Draft
from harness.techniques.classes import importing_from
from harness.techniques.own_metrics import import_metrics
from harness.words import some

_OF_DATASET, _OF_SPEC = ("costs", "capacity", "by"), ("metrics", "thresholds")


def rescored(study: Study, question: dict[str, Any]) -> Study:
    if not (question := {key: value for key, value in question.items() if value is not None}):
        return study
    spec, asked = spec_for(study, question), dict(study.asked)
    for name, about in study.record.datasets.items():
        require_two_classes(entry := spec.entry(name), about.classes)
        if entry != study.entry(name):
            asked[name] = metadata_for(study, entry)
            _refuse_late_features(entry, asked[name], about.columns)
    record = study.record.model_copy(update={"spec": spec})
    new = replace(study, record=record, metrics=tuple(dict.fromkeys(spec.metrics)), asked=asked)
    with study.store() as store, importing_from(_code_folders(study)):
        scorer = _Rescorer(study, new, store)
        folds = scorer.table(study.folds)
        notices = (*record.notices, *scorer.notices(folds))
        holdout = None if study.holdout is None else scorer.table(study.holdout)
    if holdout is not None:  # it has one cell for each dataset
        last = holdout.groupby("dataset")["threshold"].transform("last")
        holdout = holdout[holdout["threshold"] == last] if len(holdout) else None
    for name in record.datasets.keys() & scorer.restaked:
        new = new.with_facts(name, influences={}, inner_gaps={})  # they held for the old costs
    record = new.record.model_copy(update={"notices": notices})
    is_rescored = study.is_rescored or question.keys() != {"by"}
    return replace(new, record=record, folds=folds, holdout=holdout, is_rescored=is_rescored)


def _refuse_late_features(entry: DatasetSpec, metadata: Metadata, schema: Schema) -> None:
    """A run that had been told of such a cost would have kept it from the models."""
    features = {name_key(column.name) for column in schema.features}
    for name in (str(name) for which, name in entry.costs or () if which in metadata.late_costs):
        if name_key(name) in features:
            raise HarnessError(
                f'The cost "{name}" is known only after the outcome, but these models have learned '
                "from it. Run again with these costs, which leaves it out of the features."
            )


def spec_for(study: Study, question: dict[str, Any]) -> Spec:
    """Costs, a capacity or a bound bring their metrics and threshold, unless those are given."""
    (given, bounds), entries = take_goal(question), []
    for entry in (each.model_dump(exclude_defaults=True) for each in study.spec.datasets):
        changes = {key: given[key] for key in _OF_DATASET if key in given}
        if isinstance(changes.get("costs"), dict):  # one cost may change alone
            changes["costs"] = entry.get("costs", {}) | changes["costs"]
        entries.append(entry | changes)
    draft = Draft(Document({"datasets": entries} | {k: given[k] for k in _OF_SPEC if k in given}))
    draft.raise_problems()

    update: dict[str, Any] = {"datasets": draft.spec.datasets, "metrics": study.metrics}
    fewest_classes = min((about.classes for about in study.record.datasets.values()), key=len)
    if (any(bounds) or given.keys() & {"costs", "capacity"}) and (
        goal := bounds.goal(draft.spec.datasets[0], fewest_classes)
    ):
        rivals = study.spec.thresholds if goal.threshold.cost else ()
        by_label = {each.label: each for each in (*rivals, goal.threshold)}
        update |= {"metrics": goal.metrics, "thresholds": tuple(by_label.values())}
    update |= {key: getattr(draft.spec, key) for key in _OF_SPEC if key in given}
    if any(bounds) and goal and goal.threshold not in update["thresholds"]:
        update["thresholds"] += (goal.threshold,)
    if "baseline" in given:
        names = [*study.folds["resampler"].unique(), *study.folds["model"].unique()]
        update["baseline"] = one_of("resampler or model", given["baseline"], names)
    if problem := (spec := study.spec.model_copy(update=update)).lacks_costs:
        raise HarnessError(problem)
    return spec


def _code_folders(study: Study) -> list[Path]:
    beside_spec = (study.folder / (study.record.origin or "")).parent
    return [*study.code_folders, beside_spec, Path.cwd()]


class _Rescorer:
    """Scores only what the question changes."""

    def __init__(self, old: Study, new: Study, store: Store) -> None:
        self.old, self.new, self.store = old, new, store
        self._unlearned: dict[str, dict[str, None]] = {}  # by threshold, the pipelines left out
        self.restaked = {
            name
            for name in new.record.datasets
            if (new.entry(name).costs, new.entry(name).capacity)
            != (old.entry(name).costs, old.entry(name).capacity)
        }
        self.relabels = relabels = bool(self.restaked) or new.spec.thresholds != old.spec.thresholds
        tuned = [each.tune for each in new.spec.thresholds if each.tune and relabels]
        import_metrics([*(m for m in new.metrics if relabels or m not in old.folds), *tuned])

    def table(self, folds: pd.DataFrame) -> pd.DataFrame:
        if not self.relabels and set(self.new.metrics) <= set(folds):
            return folds
        # A function that is no longer on show may be out of reach, so its column goes.
        kept = [m for m in metric_columns(folds) if own_path(m) is None]
        has_costs = any(entry.costs for entry in self.new.spec.datasets)
        metrics = list(dict.fromkeys([*kept, *self.new.metrics, *["savings"] * has_costs]))
        pipelines: dict[tuple[str, ...], dict[str, list[Row]]] = {}
        for row in folds.to_dict("records"):
            cells = pipelines.setdefault(tuple(row[name] for name in NAMES[:3]), {})
            cells.setdefault(row["threshold"], []).append(row)
        rows = [
            self._scored(row, metrics)
            for cells in pipelines.values()
            for threshold in self.new.spec.thresholds
            for row in cells.get(threshold.label) or self._derived(cells, threshold)
        ]
        details = [*folds.loc[:, "confusion":], *COST_COLUMNS * has_costs]
        columns = [*folds.loc[:, :"reason"], *metrics, *dict.fromkeys(details)]
        return pd.DataFrame(rows, columns=columns)

    def notices(self, folds: pd.DataFrame) -> Iterator[str]:
        for label, pipelines in self._unlearned.items():
            problem = (
                f'The threshold "{label}" is learned from inner predictions, and none are stored '
                f"for {some([*pipelines], 2)}. To fit those, run again with these settings."
            )
            if folds.empty:
                raise HarnessError(problem)
            yield problem

    def _derived(self, cells: dict[str, list[Row]], threshold: Threshold) -> list[Row]:
        """A new threshold's rows, on the fits of one that the same pipeline already has."""
        if threshold.label in {each.label for each in self.old.spec.thresholds}:
            return []  # it was excluded
        complete = [rows for rows in cells.values() if all(r["status"] == "ok" for r in rows)]
        for rows in complete:
            if not threshold.rule.learns or self.store.basis(rows[0]["fit"]).has_inner_fits:
                unscored = {"threshold": threshold.label, "cutoff": np.nan, "confusion": ""}
                return [row | unscored for row in rows]
        for first, *_ in complete[:1]:
            name = f"{first['resampler']} / {first['model']}"
            self._unlearned.setdefault(threshold.label, {})[name] = None
        return []

    def _scored(self, row: Row, metrics: list[str]) -> Row:
        relabel = row["dataset"] in self.restaked or not row["confusion"]
        stale = [
            m for m in metrics if m not in row or (relabel and metric_named(m).follows_threshold)
        ]
        if row["status"] != "ok" or not stale:
            return row
        threshold = self.new.threshold(row["threshold"])
        if relabel and threshold.tune and not metric_named(threshold.tune).of_confusion:
            row = row | {"cutoff": np.nan}  # the best one depends on the costs
        try:
            if not threshold.rule.applies(len(self.new.record.datasets[row["dataset"]].classes)):
                raise NotApplicable("a threshold needs two classes")
            rule, test = self.new.learned(SimpleNamespace(**row), self.store)
            return row | scores_of([rule.apply(test)], stale)[0] | {"cutoff": rule.cutoff}
        except (NotApplicable, FitFailed) as problem:
            unscored = dict.fromkeys(metrics, np.nan) | {"confusion": ""}
            return row | unscored | {"status": problem.status, "reason": str(problem)}
