"""The public function that finds a model for some data."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from harness.api.common import PathName, Progress, as_path, execution_for, has_no_fits, public
from harness.errors import HarnessError
from harness.outputs import Scratch

if TYPE_CHECKING:
    import pandas as pd

    from harness.api.results import Results

Columns = str | int | Sequence[str | int] | None
Share = float | str | None
_OF_THE_RUN = ("jobs", "timeout", "scheduler", "progress", "report")


@public
def compare(
    X: Any,
    y: Any = None,
    *,
    target: str | int | None = None,
    positive: Any = None,
    drop: Columns = None,
    keep: Columns = None,
    categorical: Columns = None,
    numeric: Columns = None,
    text: Columns = None,
    read: Mapping[str, Any] | None = None,
    groups: Any = None,
    time: Any = None,
    gap: str | float | None = None,
    cv: Any = None,
    folds: Any = None,
    test: Any = None,
    weight: Any = None,
    prevalence: Share = None,
    miss_cost: Any = None,
    review_cost: Any = None,
    costs: Mapping[str, float | str] | None = None,
    capacity: Share = None,
    min_precision: Share = None,
    min_recall: Share = None,
    by: Any = None,
    baseline: Any = None,
    effort: Literal["quick", "normal", "thorough"] | None = None,
    resamplers: Any = None,
    models: Any = None,
    thresholds: Any = None,
    metrics: Any = None,
    preprocess: Mapping[str, Any] | None = None,
    exclude: Any = None,
    race: bool | Mapping[str, Any] | None = None,
    margin: float | None = None,
    seed: int | None = None,
    seeds: Sequence[int] | None = None,
    name: str | None = None,
    source: str | None = None,
    credit: str | None = None,
    imports: Any = None,
    expect: PathName | None = None,
    known_misses: PathName | None = None,
    out: PathName | None = None,
    fresh: bool = False,
    jobs: int | None = None,
    timeout: float | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    report: bool = True,
) -> "Results":
    """Find the model to use on some data, and say what to expect of it.

    Parameters
    ----------
    X : DataFrame, array or path
        The rows: a pandas or Polars frame, an array, or a data file.
    y : array or str
        A label for each row, or the name of the column that has them.
    target : str or int, optional
        That column's name or position, in place of `y`.
    positive : label, optional
        The class to find. Default: the rarer one.
    drop, keep : str or list, optional
        Columns to leave out, and columns to use although the guards doubt them or they are `time`.
    categorical, numeric, text : str or list, optional
        Columns that hold categories, numbers or sentences, where their values do not show it.
    read : dict, optional
        How a file is written, such as `{"decimal": ","}`.
    groups : str or array, optional
        Rows of one group are never on both sides of a split.
    time : str or array, optional
        Train on the past, and test on what follows.
    gap : str or number, optional
        With `time`, rows this close before a test fold are not trained on, as in "30d".
    cv : int, splitter or dict, optional
        The number of folds, any scikit-learn splitter or list of (train, test) rows, or the
        keys of a spec's `cv`.
    folds : str or array, optional
        Each row's test fold.
    test : (X, y), DataFrame or path, optional
        Rows to test on, in place of any folds.
    weight : str or array, optional
        How many real rows each row stands for.
    prevalence : float or str, optional
        The share of positives where the model will be used, such as 0.002 or "0.2%".
    miss_cost, review_cost : number, str or array, optional
        What a missed positive costs, and what each flag costs. With them, savings rank.
    costs : dict, optional
        The same two, as `{"miss": ..., "review": ...}`.
    capacity : float or str, optional
        The largest share of the rows that may be flagged.
    min_precision, min_recall : float or str, optional
        A bound that the threshold must meet.
    by : str, list or array, optional
        Subgroups to score one by one.
    baseline : estimator or str, optional
        What you use today. It stays the choice unless something is shown to beat it.
    effort : "quick", "normal" or "thorough"
        How much to try. Default: "normal".
    resamplers, models : list, optional
        Names or estimator objects, in place of those that the search would try.
    thresholds, metrics : list, optional
        As in a spec. The first metric ranks. Default metrics: PR-AUC, F1 and recall.
    preprocess, exclude, race, margin, seed, seeds, name, source, credit, imports : optional
        As in a spec.
    expect, known_misses : path, optional
        As in a spec, for a later `check`.
    out : path, optional
        The results folder. Default: `results/<name>` for a file, and none for rows in memory.
    fresh, jobs, timeout, scheduler, progress, report
        As for `run`.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(400, weights=[0.9], random_state=0)
    >>> results = harness.compare(X, y, cv=3, models=["logistic"])
    >>> results.verdict.choice.model.startswith("logistic")
    True
    """
    settings = {key: value for key, value in locals().items() if value is not None}
    options = {key: settings.pop(key, None) for key in _OF_THE_RUN}
    settings = _as_keys(settings)
    is_file = isinstance(X, str | PathLike)
    will_fit = fresh or not is_file or has_no_fits(out, Path(X).stem)
    execution = execution_for(will_fit, **options)
    from harness.api.results import Results
    from harness.report.words.settings import errors_for_compare
    from harness.workflows import compare, in_memory

    if is_file:
        in_memory.refuse_for_a_file(settings)
        with errors_for_compare():
            return Results(
                *compare.compare(Path(X), settings, Path(), as_path(out), execution, fresh)
            )
    scratch = Scratch() if out is None else None
    folder = scratch.path if scratch else Path(out or "")
    path, settings = in_memory.save_data(folder, X, {"name": "data"} | settings)
    with in_memory.sharing_fits(folder / path) if scratch else nullcontext(), errors_for_compare():
        study, spec = compare.compare(path, settings, folder, folder, execution, fresh)
    return Results(replace(study, scratch=scratch), spec)


def compare_dry_run(file: PathName, **settings: Any) -> "pd.DataFrame":
    """`dry_run` for the grid that `compare` would run on a file."""
    from harness.workflows import compare

    given = {key: value for key, value in settings.items() if key not in _OF_THE_RUN}
    out, fresh = as_path(given.get("out")), bool(given.get("fresh"))
    return compare.dry_run(Path(file), _as_keys(given), out, fresh)


def _as_keys(given: dict[str, Any]) -> dict[str, Any]:
    """The arguments that are keys of a spec or of its dataset, spelt as they are there."""
    if "y" in given and "target" in given:
        raise HarnessError("Give the labels as y or name them as target, not both.")
    names = {"y": "target"}
    settings = {names.get(k, k): v for k, v in given.items() if k not in ("X", "out", "fresh")}
    if isinstance(settings.get("cv"), Integral):
        settings["cv"] = {"folds": int(settings["cv"])}
    return settings
