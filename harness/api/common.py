"""What the public functions share."""

import gc
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from harness.errors import HarnessError, refuse_unknown_settings
from harness.results import folder as files

if TYPE_CHECKING:
    from harness.execution.executor import Execution

PathName = str | PathLike[str]
Progress = Callable[[int, int], None]
P = ParamSpec("P")
T = TypeVar("T")

# What scikit-learn calls it, and what we do.
_OUR_NAMES = {
    "n_jobs": "jobs",
    "random_state": "seed",
    "scoring": "metrics",
    "sample_weight": "weight",
    "pos_label": "positive",
}
_KINDS: dict[str, tuple[Any, str]] = {
    "jobs": (Integral, "a whole number"),
    **dict.fromkeys(("timeout", "tolerance", "max_drop"), (Real, "a number")),
    **dict.fromkeys(("out", "expect", "save_model"), (str | PathLike, "a path")),
}


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Answers an unknown keyword with the one that was probably meant, and checks plain ones."""
    known = inspect.signature(function).parameters

    @wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        for theirs in keywords.keys() & _OUR_NAMES.keys():
            ours = _OUR_NAMES[theirs]
            place = f"{ours}=" if ours in known else f'"{ours}", a key of the spec'
            raise HarnessError(f"{theirs} is scikit-learn's name. Here it is {place}.")
        refuse_unknown_settings(keywords, known)
        for name, (kind, wanted) in _KINDS.items():
            if (value := keywords.get(name)) is not None and not isinstance(value, kind):
                raise HarnessError(f"{name} must be {wanted}, not {value!r}.")
        with _collecting_seldom():
            return function(*arguments, **keywords)

    return checked


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Imports and runs keep what they make, yet would spend a sixth of their time on garbage."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], 2_000_000))
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def as_path(name: PathName | None) -> Path | None:
    return None if name is None else Path(name)


def has_no_fits(out: PathName | None, name: str) -> bool:
    """Whether the folder that a study will probably go to is new, so that workers are needed."""
    return not Path(out or next(files.default_folders(name)), files.STORE).exists()


def execution_for(will_fit: bool, progress: Progress | None = None, **options: Any) -> "Execution":
    """With `will_fit`, the workers start at once."""
    from harness.execution.executor import Execution
    from harness.report.progress import notebook_bar

    execution = Execution(progress=progress or notebook_bar(), **options)
    if will_fit:
        execution.start_workers()
    return execution
