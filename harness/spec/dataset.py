"""An entry of a spec's `datasets`."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import StrictInt, model_validator

from harness.spec.base import Label, Many, Section

# A column's name, or its position from 0 (-1 is the last).
ColumnRef = StrictInt | str


class Read(Section):
    """How to read a file, where it cannot be told from the file itself."""

    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header: bool | None = None
    sheet: StrictInt | str | None = None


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
    """Columns to keep although they look like identifiers."""
    categorical: Many[ColumnRef] = ()
    """Columns whose values are categories, even if they look like numbers."""
    groups: ColumnRef | None = None
    """Rows that share this column's value are never on both sides of a split."""
    time: ColumnRef | None = None
    """Train on the past and test on what follows, by this column."""
    folds: ColumnRef | None = None
    """A column that gives each row's test fold."""
    read: Read = Read()

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"use": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.use, self.path, self.synthetic].count(None) != 2:
            raise ValueError("a dataset needs exactly one of path, synthetic and use")
        return self
