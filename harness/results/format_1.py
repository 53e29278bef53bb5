"""Tunes and scores as format 1 did, so that `check` compares like with like.

- With several classes, its PR-AUC ranked by margins.
- Where parameters were tuned too, its cut-offs came from a second level of inner folds, so the
  recorded ones are applied again.
"""

from collections.abc import Collection

import pandas as pd

from harness.results.store import Store
from harness.results.study import Study
from harness.results.tables import NAMES, metric_columns, scores_of
from harness.spec.model import Spec

_PR_AUC_THEN = "pr_auc_margins"


def scored_as_then(
    new: pd.DataFrame, old: pd.DataFrame, now: Study, store: Store, unproven: Collection[str]
) -> pd.DataFrame:
    """The inner folds of the `unproven` datasets cannot be drawn again either."""
    place, metrics = [*NAMES, "repeat", "fold"], metric_columns(new)
    then = new[place].merge(old.drop_duplicates(place), "left")["cutoff"]
    is_recut = (new["params"] != "") | new["dataset"].isin(unproven)
    is_recut &= then.notna() & ~new["threshold"].isin(_fixed_thresholds(now.spec))
    new = new.assign(cutoff=then.where(is_recut, new["cutoff"]))
    for fold in new[new["status"] == "ok"].itertuples():
        if is_recut[fold.Index] or now.record.datasets[fold.dataset].positive is None:
            (scores,) = scores_of([now.decided(fold, store)], [*metrics, _PR_AUC_THEN])
            scores["pr_auc"] = scores[_PR_AUC_THEN]
            names = [name for name in scores if name in new]
            new.loc[fold.Index, names] = [scores[name] for name in names]
    return new


def _fixed_thresholds(spec: Spec) -> list[str]:
    return [threshold.label for threshold in spec.thresholds if not threshold.tune]


def tuned_as_then(spec: Spec) -> Spec:
    then = {"tune_metric": _PR_AUC_THEN}
    return spec.model_copy(
        update={
            f"{role}s": tuple(
                e.model_copy(update=then) if e.tune_metric == "pr_auc" else e for e in entries
            )
            for role, entries in spec.techniques.items()
        }
    )
