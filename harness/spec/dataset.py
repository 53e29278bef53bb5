"""An entry of a spec's `datasets`."""

import re
from collections.abc import Callable
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, field_validator, model_validator

from harness.spec.base import Label, Many, Section, Share

if TYPE_CHECKING:
    from harness.runtime.spelling import Style

# A column's name, or its position from 0 (-1 is the last).
ColumnRef = StrictInt | str
# How `folds` tells a file from a column.
FOLDS_FILE = re.compile(r".+\.((csv|tsv|txt)(\.(gz|bz2|xz|zip))?|npz)", re.IGNORECASE)


class Read(Section):
    """How to read a file, where it cannot be told from the file itself."""

    delimiter: str | None = None
    """The one character between values."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other of the two separates thousands."""
    encoding: str | None = None
    """A Python codec name. Default: UTF-8, UTF-16, UTF-32 or Windows-1252, whichever fits."""
    header: bool | None = None
    """Whether a row names the columns. Default: only if `target` is a name."""
    sheet: StrictInt | str | None = None
    """A workbook's sheet, by name or position from 0. Default: the one that has the target."""
    missing: Many[Label] = ()
    """Values that mean "missing", besides the usual markers."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February."""
    empty_rows: bool = False
    """Whether a row with no value at all is a row. `predict` takes it to be one."""

    @property
    def style(self) -> "Style":
        from harness.runtime.spelling import Style  # which loads Arrow

        return Style(self.missing, self.decimal, self.day_first)

    @field_validator("delimiter")
    @classmethod
    def _is_one_character(cls, value: str | None) -> str | None:
        value = "\t" if value in ("\\t", "tab") else value
        if value is not None and (len(value) != 1 or value in '"\r\n'):
            raise ValueError('a delimiter is one character, such as ";" or "\\t"')
        return value


class CostSpec(Section):
    """Each is a number, or the name of a column that has one for every row."""

    miss: float | str
    """What a positive costs if it is not flagged."""
    review: float | str = 0.0
    """What any flag costs."""

    @model_validator(mode="before")
    @classmethod
    def _has_a_miss(cls, value: Any) -> Any:
        if isinstance(value, dict) and value.keys() == {"review"}:
            raise ValueError("say what a missed positive costs too, with --miss-cost or miss")
        return value

    @field_validator("miss", "review", mode="before")
    @classmethod
    def _is_a_cost(cls, value: Any) -> Any:
        if isinstance(value, str) or (type(value) in (int, float) and 0 <= value < inf):
            return value
        raise ValueError(f"a cost is a number of 0 or more, or a column's name, not {value!s:.40}")


class DatasetSpec(Section):
    """A catalog name, a file or generated data."""

    name: str | None = None
    """What the results call it. Default: the file's or the catalog entry's name."""
    use: str | None = None
    """A catalog name such as keel/yeast4, with wildcards. A bare string is short for this."""
    path: Path | None = None
    """A data file, or a folder of KEEL train/test pairs, relative to the spec."""
    synthetic: dict[str, Any] | None = None
    """Arguments of scikit-learn's make_classification."""
    target: ColumnRef | None = None
    """The column to predict."""
    positive: Label | None = None
    """The class to score. Default: the rarer one."""
    drop: Many[ColumnRef] = ()
    """Columns to leave out."""
    keep: Many[ColumnRef] = ()
    """Columns to learn from although they look like identifiers, or are the `time`."""
    categorical: Many[ColumnRef] = ()
    """Columns whose values are categories, even if they look like numbers."""
    numeric: Many[ColumnRef] = ()
    """Columns of numbers, in which anything else is a missing value."""
    text: Many[ColumnRef] = ()
    """Columns of sentences, to be learned from by their words. Plain prose needs no naming."""
    groups: ColumnRef | None = None
    """Rows that share this column's value are never on both sides of a split."""
    time: ColumnRef | None = None
    """Train on the past and test on what follows, by this column."""
    folds: ColumnRef | None = None
    """A column that gives each row's test fold, or says train or test. Or a file, such as
    folds.csv, with one such column per repeat."""
    test: Path | None = None
    """A file of test rows, relative to the spec. There is then one fold, trained on `path`."""
    weight: ColumnRef | None = None
    """A column that says how many real rows each row stands for. It is never a feature."""
    prevalence: Annotated[Share, Field(lt=1)] | None = None
    """The share of positives where the model will be used, if the file has another."""
    costs: CostSpec | None = None
    """What misses and reviews cost, for the metric `savings` and the threshold `cost`."""
    capacity: Share | None = None
    """At most this share of a fold's rows is flagged, whatever the threshold."""
    by: Many[ColumnRef] = ()
    """Columns whose values are subgroups, which the report scores one by one."""
    read: Read = Read()
    source: str | None = None
    """Datasets of one source count once in the tests across datasets. Default: its own name."""
    credit: str | None = None
    """Who made the data and where to get it: shown in reports, and when the file is missing."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"use": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.use, self.path, self.synthetic].count(None) != 2:
            raise ValueError("a dataset needs exactly one of path, synthetic and use")
        if self.test is not None and (self.path is None or self.folds is not None):
            raise ValueError("test needs the training rows under path, and no folds")
        return self

    @property
    def cost_columns(self) -> list[str]:
        return [cost for _, cost in self.costs or () if isinstance(cost, str)]

    @property
    def is_weighted(self) -> bool:
        return self.weight is not None or self.prevalence is not None

    @property
    def folds_file(self) -> Path | None:
        named = isinstance(self.folds, str) and FOLDS_FILE.fullmatch(self.folds)
        return Path(str(self.folds)) if named else None

    def with_paths(self, move: Callable[[Path], Path]) -> Self:
        """The same entry, with `move` applied to every path that it holds."""
        paths = {"path": self.path, "test": self.test}
        moved: dict[str, Path | str] = {key: move(path) for key, path in paths.items() if path}
        if self.folds_file:
            moved["folds"] = move(self.folds_file).as_posix()
        return self.model_copy(update=moved)
