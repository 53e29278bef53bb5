"""Reads a column of new rows, which may be written otherwise than the training rows were.

Each function takes a table of that one column. What could mean two things is an error.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from math import isfinite
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.runtime.arrays import Floats, Mask
from harness.runtime.column import Column, TypedColumn
from harness.runtime.dates import settle_day_order
from harness.runtime.errors import HarnessError
from harness.runtime.numerals import (
    has_decimal_points,
    marks_in_use,
    marks_that_fit,
    parse_numbers,
    without_unit,
)
from harness.runtime.table import Table, Values, as_mask, is_text, matches
from harness.runtime.target import label_key
from harness.runtime.values import MISSING_WORDS, category_text, number_text, numbers

_SAMPLE = 20_000
# Cells that mean different things in different countries, with the mark that parts their digits.
_DOUBTFUL = {
    "number": r"^\D*[1-9]\d{0,2}(?P<mark>[.,])\d{3}\D*$",
    "date": r"^(?:[A-Za-z]+,? )?\d\d?(?P<mark>[-/.])\d\d?[-/.]\d\d",
}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?", re.ASCII)
_BOOLEANS = {"1": "true", "0": "false", "true": "1", "false": "0"}


@dataclass(frozen=True)
class Style:
    """How the rows at hand are written, as far as that is known."""

    missing: tuple[str, ...] = ()
    decimal: str | None = None
    day_first: bool | None = None
    # Whether they are the very rows that the columns were inferred from.
    is_inferred: bool = False
    # The decimal marks that their other columns plainly use.
    marks_in_use: Callable[[], set[str]] = set


def read_column(table: Table, column: Column, style: Style) -> TypedColumn:
    """Categories get codes of their own, and infinite numbers are left for the caller."""
    if column.kind != "categorical":
        return TypedColumn(column, _numbers(table, column, style))
    if column.written_as == "text":
        encoded = table.encoded(0)
        cells = category_text(encoded.dictionary, style.missing, column.literal)
        return _coded(column, cells, encoded.dictionary).take(encoded.indices.to_numpy())
    cells = pa.array(_numbers(table, column, style), pa.float64(), from_pandas=True)
    return _coded(column, cells, table.columns[0])


def _coded(column: Column, cells: Values, given: Values) -> TypedColumn:
    if column.categories:
        cells = _respelt(cells, column.known)
        if not column.missing and cells.null_count:
            cells = _with_words_restored(cells, given, column)
    return TypedColumn.of_categories(column, cells)


def as_is(column: Column, value: Any) -> float | None:
    """One value's number or code, if it needs no interpreting, and otherwise None."""
    is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
    if column.kind == "categorical":
        is_key = is_number or isinstance(value, str)
        return column.codes.get(value if is_key else str(value))
    if value is None or (is_number and not isfinite(value)):
        return np.nan
    if column.written_as != "date":
        return float(value) if is_number and column.decimal == "." else None
    with suppress(ValueError):
        if isinstance(value, str) and _ISO_DATE.fullmatch(value):
            value = datetime.fromisoformat(value)
        if isinstance(value, datetime):
            return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
    return None


def doubtful_marks(cells: Values, column: Column) -> str:
    """The marks in cells such as 1.234 and 01/02/2024, whose meaning training has settled."""
    if not is_text(cells) or column.written_as not in _DOUBTFUL:
        return ""
    some = pc.utf8_trim_whitespace(cells.take(np.arange(0, len(cells), len(cells) // _SAMPLE + 1)))
    found = pc.extract_regex(some.unique(), _DOUBTFUL[column.written_as]).drop_null()
    return "".join(sorted(found.field("mark").unique().to_pylist()))


def _numbers(table: Table, column: Column, style: Style) -> Floats:
    cells = table.columns[0]
    if style.is_inferred:
        return numbers(table, 0, column, style.missing)
    if column.written_as == "number" and _are_booleans(cells):
        return np.asarray(
            pc.equal(pc.utf8_lower(number_text(cells, ())), "true").to_pandas(), float
        )
    settled = {*(doubtful_marks(cells, column) if column.marks is None else column.marks)}
    if pa.types.is_timestamp(cells.type):
        if column.written_as != "date":
            raise table.error(
                0, as_mask(cells.is_valid()), "is a date, where training had numbers."
            )
    elif column.written_as == "date":
        column = replace(column, day_first=_day_first(table, column, settled, style))
    elif is_text(cells):
        column = replace(column, decimal=style.decimal or _decimal(table, column, settled, style))
    elif column.decimal == "," and "." in settled and pa.types.is_floating(cells.type):
        _refuse_misread_thousands(table)
    try:
        return numbers(table, 0, column, style.missing)
    except HarnessError:
        values = numbers(table, 0, replace(column, lenient=True), ())
        stray = np.isnan(values) & as_mask(number_text(cells, style.missing).is_valid())
        raise table.error(0, stray, _not_as_in_training(column)) from None


def plain_marks(tables: Iterable[Table], missing: tuple[str, ...]) -> set[str]:
    """The decimal marks that these columns show, judged from their first cells."""
    texts = (table.columns[0][:_SAMPLE].unique() for table in tables)
    return marks_in_use(number_text(text, missing) for text in texts if is_text(text))


def _respelt(cells: Values, levels: Values) -> Values:
    """Categories as training spelt them: South for south, 007 for 7, and True for 1."""
    distinct = cells.unique().drop_null()
    unseen = distinct.filter(pc.invert(pc.is_in(distinct, levels))).to_pylist()
    if not unseen or not is_text(cells):
        return cells
    alike: dict[str, list[str]] = {}
    for level in levels.to_pylist():
        alike.setdefault(label_key(level), []).append(level)
    if alike.keys() <= _BOOLEANS.keys():
        alike = {_BOOLEANS[key]: same for key, same in alike.items()} | alike
    meant = [same[0] if len(same := alike.get(label_key(v), [])) == 1 else v for v in unseen]
    places = pc.index_in(cells, pa.array(unseen, cells.type))
    return pc.coalesce(pa.array(meant, cells.type).take(places), cells)


def _with_words_restored(cells: Values, given: Values, column: Column) -> Values:
    """pandas reads the category None or NA as missing. Training has it, and no missing value."""
    words = [word for word in MISSING_WORDS if word in column.codes]
    return pc.if_else(given.is_null(), words[0], cells) if len(words) == 1 else cells


def _are_booleans(cells: Values) -> bool:
    """True and False, where training had 1 and 0."""
    if not is_text(cells) or not matches(cells[:100], "(?i)true|false").any():
        return False
    return bool(matches(cells.drop_null(), "(?i)true|false|").all())


def _decimal(table: Table, column: Column, settled: set[str], style: Style) -> str:
    cells = table.columns[0]
    if column.decimal == "." and _is_plain(cells, style):
        return "."
    text = without_unit(number_text(cells, style.missing), column.unit)
    if len(fits := marks_that_fit(text)) < 2:
        return fits[0] if fits else column.decimal
    point, comma = parse_numbers(text, "."), parse_numbers(text, ",")
    differ: Mask = ~np.isnan(point) & (point != comma)
    if not differ.any():
        return column.decimal
    if len(marks := style.marks_in_use()) == 1:
        return next(iter(marks))
    used = {mark for mark in ".," if as_mask(pc.match_substring(text, mark))[differ].any()}
    if used <= {*settled, column.decimal}:
        return column.decimal
    raise table.error(
        0,
        differ,
        f'can be read in two ways, and training had the decimal mark "{column.decimal}". '
        'Give numbers, or use `read.decimal: "."` or `read.decimal: ","`.',
    )


def _is_plain(cells: Values, style: Style) -> bool:
    """The quick test that most columns pass: points that are decimal marks, or no mark at all."""
    data = cells.buffers()[2].to_pybytes() if cells.buffers()[2] else b""
    has_points = b"." in data
    return b"," not in data and (
        not has_points or has_decimal_points(number_text(cells[:1000], style.missing))
    )


def _refuse_misread_thousands(table: Table) -> None:
    """Fractions of three digits, where training had 1.234 for 1234."""
    text = table.columns[0].cast(pa.large_string())
    fractions = matches(text, r"-?[1-9]\d{0,2}\.\d{3}")
    if fractions.any() and not matches(text, r"-?\d{4,}(\..*)?|.*\.\d{4,}").any():
        raise table.error(
            0,
            fractions,
            "had a point between its thousands in training. Read the file with "
            'thousands="." and decimal=",", or with dtype=str.',
        )


def _day_first(table: Table, column: Column, settled: set[str], style: Style) -> bool:
    """Training's order holds for dates that are written as its own were."""
    marks, stated = {*doubtful_marks(table.columns[0], column)}, style.day_first
    if stated is None and marks <= (settled or {"/", "-"}):
        stated = column.day_first
    text = number_text(table.columns[0], style.missing)
    return bool(settle_day_order(table, 0, text, stated))


def _not_as_in_training(column: Column) -> str:
    if column.written_as == "date":
        return "is not a date, as this column was in training. Write dates as 2024-01-31."
    kind = f"number in {column.unit}" if column.unit else "number"
    return (
        f'is not a {kind}, as this column was in training. If it means "missing", leave the cell '
        "empty or list it under `read.missing`."
    )
