"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., int]], Callable[..., int]]

PATH = click.Path(path_type=Path)


def _column(text: str) -> str | int:
    return int(text) if text.removeprefix("-").isdecimal() else text


def _cost(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text


def _names(_: Any, __: Any, values: tuple[str, ...]) -> list[str] | None:
    """`--option a,b` and `--option a --option b` are the same."""
    return [name.strip() for value in values for name in value.split(",") if name.strip()] or None


def _columns(_: Any, __: Any, values: tuple[str, ...]) -> list[str | int]:
    return [_column(name) for name in _names(None, None, values) or ()]


def many(name: str, help: str, callback: Any = _names) -> Decorator:
    return click.option(name, multiple=True, callback=callback, metavar="A,B", help=help)


def _together(*decorators: Any) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


force_option = click.option(
    "--force",
    is_flag=True,
    help="Replace a file that the harness did not write, or that has changed.",
)
jobs_option = click.option(
    "--jobs", "-j", type=int, help="Worker processes. Default: one per core."
)
execution_options = _together(
    jobs_option,
    click.option(
        "--timeout", type=float, metavar="SECONDS", help="Limit on a fit or a resampling."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
)
run_options = _together(
    click.option("--out", type=PATH, help="The results folder. Default: results/<name>."),
    click.option("--fresh", is_flag=True, help="Fit again even what is stored."),
    click.option("--dry-run", is_flag=True, help="Show the cells and fits, and run nothing."),
    execution_options,
)
goal_options = _together(
    click.option("--miss-cost", type=_cost, metavar="NUMBER|COLUMN",
                 help="What a missed positive costs. With it, savings ranks."),
    click.option("--review-cost", type=_cost, metavar="NUMBER|COLUMN",
                 help="What each flag costs. Default: 0."),
    click.option("--capacity", metavar="SHARE", help="Flag at most this share, such as 2%."),
    click.option("--min-precision", metavar="SHARE", help="Find the most at this precision."),
    click.option("--min-recall", metavar="SHARE", help="Flag the fewest at this recall."),
)  # fmt: skip
decision_options = _together(
    goal_options, many("--by", "Columns whose subgroups are scored one by one.", _columns)
)
data_options = _together(
    click.argument("file", type=PATH),
    click.option("--target", type=_column, metavar="COLUMN",
                 help="The column to predict: a name, or a position from 0 (-1 is the last)."),
    click.option("--positive", metavar="CLASS", help="The class to score. Default: the rarer."),
    many("--drop", "Columns to leave out.", _columns),
    many("--keep", "Columns to learn from although they look like ids, or are --time.", _columns),
    many("--categorical", "Columns that hold categories, even if numbered.", _columns),
    many("--numeric", "Columns that hold numbers; other values count as missing.", _columns),
    many("--text", "Columns of sentences. Plain prose is found without this.", _columns),
    click.option("--groups", type=_column, metavar="COLUMN",
                 help="Rows that share this column's value stay in one fold."),
    click.option("--time", type=_column, metavar="COLUMN",
                 help="Train on the past and test on what follows."),
    click.option("--gap", metavar="LENGTH",
                 help="With --time: do not train on rows this close before a test, such as 30d."),
    click.option("--weight", type=_column, metavar="COLUMN",
                 help="How many real rows each row stands for."),
    click.option("--prevalence", metavar="SHARE",
                 help="The share of positives where the model will be used, such as 0.2%."),
    click.option("--test", type=PATH, metavar="FILE",
                 help="Train on the first file and test on this one, with no other folds."),
    click.option("--set", "extra", multiple=True, metavar="KEY=VALUE",
                 help="Any other key of a dataset or a spec: read.decimal=, or cv.folds=3."),
)  # fmt: skip
