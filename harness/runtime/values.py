"""How one column's values become numbers or categories."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.runtime.arrays import Floats
from harness.runtime.column import Column
from harness.runtime.dates import parse_dates, plain_dates, settle_day_order, to_seconds
from harness.runtime.numerals import parse_numbers, plain_numbers, plain_with_commas, without_unit
from harness.runtime.table import (
    Table,
    Values,
    as_mask,
    as_text,
    is_text,
    on_distinct,
    without,
)

# In text: those of pandas, so that a file and its DataFrame agree, and those of Weka and KEEL.
MISSING = (
    *("", "?", "<null>", "NULL", "null", "NaN", "nan", "-NaN", "-nan", "N/A", "n/a", "<NA>"),
    *("#N/A", "#N/A N/A", "#NA", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN", "\\N"),
)
MISSING_WORDS = ("NA", "None")  # which may also be meant literally
# Among numbers and dates, in any letter case.
MISSING_NUMBER = (
    *MISSING,
    *MISSING_WORDS,
    *("-", "--", "–", "—", ".", "n.a.", "NaT", "nil", "missing"),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
# How programs write values: numbers by their decimal mark, and dates.
_PLAIN_FORMS = {".": plain_numbers, ",": plain_with_commas, "date": plain_dates}


def number_text(cells: Values, missing: tuple[str, ...]) -> Values:
    """Text that should be numbers or dates, with nulls for missing values."""
    return without(as_text(cells), (*MISSING_NUMBER, *missing), any_case=True)


def category_text(cells: Values, missing: tuple[str, ...], literal: bool) -> Values:
    markers = (*MISSING, *(() if literal else MISSING_WORDS), *missing)
    return without(pc.utf8_normalize(as_text(cells), "NFC"), markers)


def plain_cells(table: Table, at: int, form: str = ".") -> Floats | None:
    """The quick way for text that a program wrote: one form and usual markers, and nothing else."""
    read = _PLAIN_FORMS[form]

    def converted(cells: Values) -> Floats | None:
        first = {*cells[:200].to_pylist()}.intersection(MISSING_NUMBER)  # most likely all there are
        values = read(without(cells, first) if first else cells)
        if values is None and read(without(cells[:200], MISSING_NUMBER)) is not None:
            return read(without(cells, MISSING_NUMBER))
        return values

    values: Floats | None = table.once(at, form, converted)
    return values


def numbers(table: Table, at: int, column: Column, missing: tuple[str, ...]) -> Floats:
    """A column's values. NaN is missing; infinities are left for the caller."""
    cells = table.columns[at]
    if pa.types.is_timestamp(cells.type):
        return to_seconds(cells.to_numpy(zero_copy_only=False))
    form = "date" if column.written_as == "date" else column.decimal
    # The user's markers are matched with numbers below, which suits only those with points.
    may_be_plain = is_text(cells) and (form == "." or not missing)
    values = plain_cells(table, at, form) if may_be_plain else None
    if form == "date":
        return _parse(table, at, column, number_text(cells, missing)) if values is None else values
    if not is_text(cells):
        values = np.asarray(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    elif values is None:
        values = _parse(table, at, column, number_text(cells, missing))
    if missing:
        codes = parse_numbers(pa.array(missing, pa.string()), ".")
        values = np.where(np.isin(values, codes), np.nan, values)
    return np.asarray(values + 0.0)  # -0.0 is 0.0, so that equal rows have equal bytes


def categories(table: Table, at: int, column: Column, missing: tuple[str, ...]) -> Values:
    """A column's cells in a form that sorts as its levels do. Null is missing."""
    if column.written_as == "text":
        return on_distinct(lambda t: category_text(t, missing, column.literal), table.columns[at])
    return pa.array(numbers(table, at, column, missing), from_pandas=True)


def _parse(table: Table, at: int, column: Column, text: Values) -> Floats:
    if column.written_as == "date":
        day_first = column.day_first
        if day_first is None:
            day_first = settle_day_order(table, at, text, None)
        values = parse_dates(text, bool(day_first), column.first_year)
    else:
        values = parse_numbers(without_unit(text, column.unit), column.decimal)
    stray = np.isnan(values) & as_mask(text.is_valid())
    if column.kind == "categorical":
        return np.where(stray, np.inf, values)  # a level that training has not seen
    if stray.any() and not column.lenient:
        expected = f"number in {column.unit}" if column.unit else column.written_as
        problem = (
            f"is not a {expected}, unlike the rest of the column. If it means "
            '"missing", list it under `read.missing`, or the column under `numeric`. '
            "If the column holds categories, list it under `categorical`."
        )
        if stray[0] and not table.has_header and not table.typed:
            problem += " If this row is a header, name the target or use `read.header: true`."
        raise table.error(at, stray, problem)
    return values
