"""The public functions.

Imports are late on purpose: a syntax error shows at once, workers start while the data is being
read, and an unchanged rerun never loads scikit-learn.
"""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from harness.errors import HarnessError
from harness.results import folder as files
from harness.spec.document import Document, read_document

if TYPE_CHECKING:
    import pandas as pd

    from harness.analysis.check import Check
    from harness.engine.grid import Grid
    from harness.public import Results
    from harness.runner import Execution

PathName = str | PathLike[str]
SpecSource = PathName | Mapping[str, Any]


class Options(TypedDict, total=False):
    """Where and how fits run. None of it changes a number."""

    jobs: int | None  # worker processes; by default one per core
    timeout: float | None  # seconds for one fit or one resampling
    scheduler: Any  # a Dask scheduler's address, or a Client
    progress: Callable[[int, int], None] | None  # told the fits done, and how many there are


def run(
    spec: SpecSource,
    *,
    out: PathName | None = None,
    fresh: bool = False,
    **options: Unpack[Options],
) -> "Results":
    """Runs or resumes a spec, given as a path or a dict, into `out` (default: results/<name>)."""
    document = _document(spec)
    if fresh or (out is not None and not Path(out, files.STORE).exists()):
        _start_workers(options)
    return _run(_grid(document), out, fresh, options)


def dry_run(
    spec: SpecSource, *, out: PathName | None = None, fresh: bool = False
) -> "pd.DataFrame":
    """A spec's cells, each with its number of `fits` and how many of those are `stored`."""
    return _dry_run(_grid(_document(spec)), out, fresh)


def compare(
    X: Any, y: Any = None, *, out: PathName | None = None, fresh: bool = False, **settings: Any
) -> "Results":
    """Runs a default grid on a DataFrame or array and its labels, or on a file and its target.

    `y` may be a column's name. `settings` are `resamplers` and `models` (names or estimator
    objects), any other key of a spec or of a dataset, and `run`'s options. Without `out`, data
    given in memory leaves nothing behind on disk.
    """
    options = _take_options(settings)
    if y is not None:
        settings["target"] = y
    for key in ("groups", "time", "folds"):
        if hasattr(settings.get(key), "shape"):
            raise HarnessError(f"{key}: give the name of a column of X, not its values.")
    is_file = isinstance(X, str | PathLike)
    if fresh or not is_file or (out is not None and not Path(out, files.STORE).exists()):
        _start_workers(options)
    from harness.defaults import default_grid, save_data

    if is_file:
        return _run(default_grid(Path(X), settings, Path()), out, fresh, options)
    scratch = tempfile.TemporaryDirectory(prefix="harness-") if out is None else None
    folder = Path(scratch.name if scratch else out or "")
    path, settings["target"] = save_data(folder, X, settings.get("target"))
    results = _run(default_grid(path, {"name": "data"} | settings, folder), folder, fresh, options)
    return replace(results, _scratch=scratch)


def compare_dry_run(
    file: PathName, *, out: PathName | None = None, fresh: bool = False, **settings: Any
) -> "pd.DataFrame":
    """`dry_run` for the grid that `compare` would run on a file."""
    from harness.defaults import default_grid

    _take_options(settings)
    return _dry_run(default_grid(Path(file), settings, Path()), out, fresh)


def load(folder: PathName) -> "Results":
    """The results of an earlier run."""
    from harness.public import Results

    return Results.read(Path(folder))


def check(
    reference: SpecSource,
    *,
    expect: PathName | None = None,
    tolerance: float | None = None,
    accept: bool = False,
    **options: Unpack[Options],
) -> "Check":
    """Refits a results folder, or a spec with an `expect` table, and compares the numbers.

    `accept` replaces a results folder's numbers with the new ones.
    """
    is_folder = not isinstance(reference, Mapping) and Path(reference).is_dir()
    if is_folder and expect is None:
        expect = Path(reference)  # type: ignore[arg-type]
        load(expect)  # says so, if it is no results folder
    if tolerance is not None and not tolerance >= 0:
        raise HarnessError("the tolerance must be 0 or more.")
    document = _document(Path(reference, files.SPEC) if is_folder else reference)  # type: ignore[arg-type]
    _start_workers(options)
    from harness import recheck

    grid = _grid(document)
    if expect is None and grid.spec.expect:
        expect = grid.folder / grid.spec.expect
    if expect is None:
        raise HarnessError("there is nothing to check against. Give --expect, or a results folder.")
    if Path(expect).is_dir():
        return recheck.against_run(grid, Path(expect), tolerance, accept, _execution(options))
    if accept:
        raise HarnessError("only a results folder can accept new numbers, not a published table.")
    return recheck.against_table(grid, Path(expect), tolerance, _execution(options))


def _take_options(settings: dict[str, Any]) -> Any:
    return {key: settings.pop(key) for key in Options.__annotations__ if key in settings}


def _document(spec: SpecSource) -> Document:
    return Document(dict(spec)) if isinstance(spec, Mapping) else read_document(Path(spec))


def _grid(document: Document) -> "Grid":
    from harness.engine.grid import Grid
    from harness.spec.validate import Draft

    return Grid(Draft(document))


def _folder(grid: "Grid", out: PathName | None) -> Path:
    return files.default_folder(grid.spec.name or "") if out is None else Path(out)


def _run(grid: "Grid", out: PathName | None, fresh: bool, options: Options) -> "Results":
    from harness import runner
    from harness.public import Results

    folder, execution = _folder(grid, out), _execution(options)
    study = None if fresh else runner.unchanged(grid, folder)
    if study is None:
        _start_workers(options)
        study = runner.run(grid, folder, execution, fresh=fresh)
    return Results(
        study.folder, study.manifest, study.folds, study.metrics, study.holdout, grid.spec
    )


def _dry_run(grid: "Grid", out: PathName | None, fresh: bool) -> "pd.DataFrame":
    from harness import runner

    return runner.census(grid, _folder(grid, out), fresh)


def _start_workers(options: Options) -> None:
    from harness.engine.pool import cores, warm_up

    if options.get("scheduler") is None:
        warm_up(min(cores(options.get("jobs")), cores(None), 8))


def _execution(options: Options) -> "Execution":
    from harness.engine.pool import cores
    from harness.runner import Execution

    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    if (timeout := options.get("timeout")) is not None and not 0 < timeout < 1e6:
        raise HarnessError("the timeout must be over 0 and under a million seconds.")
    return Execution(
        cores(options.get("jobs")), timeout, options.get("scheduler"), options.get("progress")
    )
