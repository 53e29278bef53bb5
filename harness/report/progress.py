"""Progress on stderr: a bar with the time left on a terminal, a line now and then in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from time import monotonic
from typing import Any

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    bar: Any = None
    started = printed = 0.0

    def draw(done: int, total: int) -> None:
        nonlocal bar
        if bar is None:
            from rich import progress
            from rich.console import Console

            columns = progress.BarColumn(), progress.MofNCompleteColumn(), "fits,"
            left = progress.TimeRemainingColumn(), "left"
            bar = progress.Progress(*columns, *left, console=Console(stderr=True), transient=True)
            stack.enter_context(bar).add_task("")
        bar.update(0, completed=done, total=total)

    def log(done: int, total: int) -> None:
        nonlocal started, printed
        now = monotonic()
        if done == 0:
            started = printed = now
            print(f"Running {total:,} fits.", file=sys.stderr)
        elif now - printed > _SECONDS_BETWEEN_LINES:
            printed, left = now, timedelta(seconds=round((now - started) * (total / done - 1)))
            print(f"{done:,} of {total:,} fits, about {left} left.", file=sys.stderr)

    with ExitStack() as stack:
        yield draw if sys.stderr.isatty() else log
