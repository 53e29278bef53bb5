"""A column: how its values are written, and those values once they have been read."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.runtime.arrays import Floats, Ints, Mask
from harness.runtime.table import Values, as_mask, is_text


@dataclass(frozen=True)
class Column:
    """Stored results hold this record, so a field that is added needs a default."""

    name: str
    position: int
    kind: str  # numeric, date or categorical
    # How its values are written: as a number, a date or text. Categories may be numbers too.
    written_as: str
    decimal: str = "."
    day_first: bool | None = None  # None where no date had the day or the month first
    first_year: int = 1940  # of the hundred that a year of two digits stands for
    unit: str = ""  # as in "72 kg"
    # The marks in values such as 1.234 and 01/02/2024, whose meaning is settled. None if unknown.
    marks: str | None = None
    # Whether words among numbers are missing values, and not errors.
    lenient: bool = False
    # Whether "NA" and "None" are categories.
    literal: bool = False
    # Whether it holds sentences. Each is then a category in `Dataset.X`, but models get its words.
    prose: bool = False
    # Counted once a feature has been read: its missing values and, if categorical, its levels.
    missing: int = 0
    levels: int | None = None
    # An empty column teaches nothing, so later rows need not have it, and it is ignored if they do.
    is_empty: bool = False
    # The categories that later rows are matched with, in the order of their codes.
    categories: tuple[str | float, ...] = field(default=(), repr=False, compare=False)

    @cached_property
    def known(self) -> Values:
        return pa.array(
            self.categories, pa.large_string() if self.written_as == "text" else pa.float64()
        )

    @cached_property
    def codes(self) -> dict[str | float, int]:
        return {category: code for code, category in enumerate(self.categories)}

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


class TypedColumn(NamedTuple):
    column: Column
    values: Floats  # numbers, or the codes of categories; NaN is missing
    levels: Values | None = None  # what each code stands for

    @classmethod
    def of_categories(cls, column: Column, cells: Values) -> "TypedColumn":
        encoded = cells.dictionary_encode()
        order = pc.sort_indices(encoded.dictionary).to_numpy()
        codes = np.full(len(order) + 1, np.nan)
        codes[order] = np.arange(len(order))
        places = encoded.indices.fill_null(-1).to_numpy()
        return cls(column, codes[places], encoded.dictionary.take(order))

    def take(self, rows: Ints | Mask) -> "TypedColumn":
        return self._replace(values=self.values[rows])

    def coded_by(self, levels: Values) -> "TypedColumn":
        """The same categories under other codes. One that is not among the `levels` gets -1."""
        assert self.levels is not None
        codes = np.append(level_codes(self.levels, levels), np.nan)
        return TypedColumn(self.column, codes[self._places], levels)

    def finite(self) -> Floats:
        """The values as a feature has them, where an infinite number is missing."""
        return np.where(np.isinf(self.values), np.nan, self.values)

    def decoded(self) -> Any:
        """Each row's number or category. A missing sentence is empty."""
        if self.levels is None:
            return self.values
        missing = "" if self.column.prose else np.nan
        kind = object if is_text(self.levels) else float
        return np.array([*self.levels.to_pylist(), missing], kind)[self._places]

    @property
    def _places(self) -> Ints:
        return np.nan_to_num(self.values, nan=-1).astype(np.intp)


def sorted_levels(cells: Values) -> Values:
    return cells.drop_null().unique().sort()


def level_codes(cells: Values, levels: Values) -> Floats:
    """Each value's place among the levels: NaN if it is missing, -1 if it is not among them."""
    codes = pc.index_in(cells, levels).fill_null(-1).to_numpy()
    return np.where(as_mask(cells.is_null()), np.nan, codes)
