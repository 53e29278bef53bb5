"""Rows as they were given, in a file's table, a DataFrame, an array, a dict or a Series."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from harness.runtime.arrays import Ints
from harness.runtime.errors import HarnessError
from harness.runtime.table import Table, Values, check_size, distinct_names, is_text


class RawRows:
    """Only the columns that are asked for are converted."""

    def __init__(self, given: Any, source: str = "X") -> None:
        self.given, self.file = given, given if hasattr(given, "row_word") else None
        self.source = self.file.source if self.file else source
        # Where these rows have each of a schema's columns, by the column's position there.
        self.places: dict[int, int] = {}
        self._tables: dict[int, Table] = {}
        # A single row's values.
        self.row: list[Any] | None = None
        self.labels: list[Any]
        if self.file:
            self.size, names = len(self.file.rows), self.file.names
            self.labels = names if self.file.has_header else [*range(len(names))]
        elif _is_one_row(given):
            self.size, self.labels = 1, [*given.keys()]
            self.row = given.tolist() if isinstance(given, pd.Series) else [*given.values()]
        elif isinstance(given, np.ndarray) and given.ndim == 2 and len(given) == 1:
            self.size, self.labels, self.row = 1, [*range(given.size)], given[0].tolist()
        else:
            self.size, self.labels = len(self.frame), self.frame.columns.tolist()
            self.row = self.frame.to_numpy(object)[0].tolist() if self.size == 1 else None
        if not self.size or not self.labels:
            raise HarnessError(f"{self.source}: there are no rows or no columns.")

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A named index counts as columns."""
        if _is_one_row(self.given):
            return pd.DataFrame([self.row], columns=self.labels)
        frame = as_frame(self.source, self.given)
        is_named = None not in frame.index.names and not _are_positions(frame.columns.tolist())
        return frame.reset_index(allow_duplicates=True) if is_named else frame

    @property
    def is_numbered(self) -> bool:
        return _are_positions(self.labels)

    def take(self, rows: Ints) -> "RawRows":
        if len(rows) == self.size:
            return self
        taken = RawRows(self.file.take(rows) if self.file else self.frame.iloc[rows], self.source)
        taken.places = self.places
        return taken

    def series(self, position: int) -> pd.Series | None:
        """A column with the type that it was given in, which a file's text does not have."""
        return None if self.file else self.frame.iloc[:, self.places[position]]

    def table(self, position: int) -> Table:
        """One column as a table of its own, whose errors name the row and the column."""
        if position not in self._tables:
            self._tables[position] = self._table(position, self.places[position])
        return self._tables[position]

    def _table(self, position: int, at: int) -> Table:
        (name,) = distinct_names([self.labels[at]])
        if self.file:
            cells = self.file.columns[at]
        else:
            cells = to_arrow(pd.Series([self.row[at]]) if self.row else self.series(position))
        if (cells := plain(cells)) is None:
            raise HarnessError(f'{self.source}: column "{name}" holds no numbers, text or dates.')
        if not self.file:
            return Table(self.source, [name], [cells], np.arange(1, self.size + 1), typed=True)
        table: Table = replace(self.file, names=[name], columns=[cells])
        if cells is self.file.columns[at]:
            table.known[0] = dict(self.file.known.get(at, {}))
        return table


def as_frame(source: str, data: Any) -> Any:
    if isinstance(data, str | PathLike):
        raise HarnessError(f"{source}: expected rows, not a file name. Read it with pandas first.")
    if not isinstance(data, pd.DataFrame):
        if hasattr(data, "toarray"):
            check_size(source, data.shape[0], data.shape[-1])
            data = data.toarray()
        elif hasattr(data, "to_pandas"):
            data = data.to_pandas()
        if isinstance(data, list) and len({len(row) for row in data if isinstance(row, list)}) > 1:
            raise HarnessError(f"{source}: the rows differ in length.")
        try:
            data = pd.DataFrame(data)
        except (TypeError, ValueError) as error:
            raise HarnessError(f"{source}: expected a table of rows and columns: {error}") from None
    check_size(source, *data.shape)
    return data


def as_labels(y: Any, X: Any = None, name: str = "y") -> Any:
    """One value per row, as a Series. They must pair with the rows of X by position."""
    frame = as_frame(name, y)
    if frame.shape[1] != 1:
        raise HarnessError(f"{name}: expected one label per row, not {frame.shape[1]} columns.")
    rows = frame if X is None else as_frame("X", X)
    if len(frame) != len(rows):
        raise HarnessError(f"{name}: there are {len(frame):,} labels for {len(rows):,} rows of X.")
    indexed = hasattr(X, "loc") and hasattr(y, "loc")
    if indexed and not y.index.equals(X.index) and y.index.isin(X.index).all():
        raise HarnessError(
            f"{name}: it has the index of X in another order. Pass {name}.loc[X.index] to pair "
            f"them by index, or {name}.to_numpy() to pair them by position."
        )
    return frame.iloc[:, 0]


def to_arrow(series: Any) -> Values:
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(object)
    elif isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    try:
        cells = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        cells = pa.array(series.map(str).where(series.notna(), None), from_pandas=True)  # mixed
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def plain(cells: Values) -> Values | None:
    """Values as text, integers, float64 or timestamps. None for lists and the like."""
    kind, types = cells.type, pa.types
    if types.is_dictionary(kind):
        return plain(cells.dictionary_decode())
    if is_text(cells) or types.is_integer(kind) or types.is_timestamp(kind):
        return cells
    if types.is_floating(kind):
        cells = cells.cast(pa.float64())
        return pc.if_else(pc.is_nan(cells), None, cells)
    if types.is_boolean(kind):
        return pc.if_else(cells, "True", "False")
    if types.is_date(kind):
        return cells.cast(pa.timestamp("ms"))
    if types.is_duration(kind):
        return pa.array(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    try:
        text = cells.cast(pa.large_string())
    except pa.ArrowException:
        return None
    return text.cast(pa.float64()) if types.is_decimal(kind) else text


def _is_one_row(given: Any) -> bool:
    """A dict of single values is, and so is a Series whose index has the names of columns."""
    if isinstance(given, pd.Series):
        return bool(given.index.inferred_type == "string")
    return isinstance(given, Mapping) and not any(map(pd.api.types.is_list_like, given.values()))


def _are_positions(labels: list[Any]) -> bool:
    return labels[:1] == [0] and labels == [*range(len(labels))]
