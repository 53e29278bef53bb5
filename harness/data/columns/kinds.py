"""Works out from a column's cells what it holds and how that is written."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.data.dataset import MAX_LEVELS
from harness.runtime.arrays import Mask
from harness.runtime.column import Column
from harness.runtime.dates import look_like_dates, settle_day_order, settle_first_year
from harness.runtime.numerals import (
    UNIT,
    currencies,
    has_decimal_points,
    marks_in_use,
    marks_that_fit,
    parse_numbers,
    plain_numbers,
    usual_unit,
    without_unit,
)
from harness.runtime.spelling import doubtful_marks
from harness.runtime.table import Table, Values, as_mask, is_text, matches, name_key, quoted
from harness.runtime.values import MISSING_WORDS, category_text, number_text, plain_cells
from harness.spec.dataset import Read

FEW_NUMBERS = 20  # distinct numbers that can be levels beside words, as in 2, 3, 4, "5more"
FEW_WORDS = 10  # distinct words that can be stand-ins for missing numbers
STRAY_SHARE = 0.02
SAMPLE = 2000  # distinct cells
CODE = r"[A-Za-z]{1,3}-?\d[\w.]*|\d+[A-Z][A-Z\d]*|\d{5}-\d{4}"  # V57.1, 85123A, a ZIP+4 code
MULTIPLIER = r"(?i)k|m|b|bn|mn|mio|thousand|[mb]illion"
EXACT_INTEGERS = 2**53


class Describer:
    """Describes a table's columns. Where one is ambiguous, the others may settle it."""

    def __init__(self, table: Table, read: Read) -> None:
        self.table = table
        self.read = read
        self.notices: list[str] = []

    def describe(self, at: int, kind: str | None = None, *, lenient: bool = False) -> Column:
        """`kind` is what the spec or the format declares, if anything."""
        column = self._described(at, kind, lenient)
        is_plain = self.table.known.get(at, {}).get(".") is not None and column.decimal == "."
        return replace(
            column, marks="" if is_plain else doubtful_marks(self.table.columns[at], column)
        )

    def _described(self, at: int, kind: str | None, lenient: bool) -> Column:
        cells = self.table.columns[at]
        column = Column(self.table.names[at], at, kind or "numeric", "number", lenient=lenient)
        if pa.types.is_timestamp(cells.type):
            return replace(
                column, kind="categorical" if kind == "categorical" else "date", written_as="date"
            )
        if kind == "categorical":
            return self._declared_categories(column)
        if not is_text(cells) or self.table.kinds.get(at) == "numeric":
            return column

        if self.read.decimal != "," and self._is_plain(at):
            return column
        if not self.read.missing and plain_cells(self.table, at, "date") is not None:
            return replace(column, kind="date", written_as="date", day_first=self.read.day_first)
        if not self.read.missing and self._has_plain_commas(at):
            return replace(column, decimal=",")
        if not kind and _all_words(self._sample(self._distinct(at))):
            return self._inferred_categories(column, mostly_numbers=False)
        return self._mixed(column, kind)

    def _mixed(self, column: Column, kind: str | None) -> Column:
        """Dates, dressed-up numbers, or either among words."""
        at, text = column.position, self._text(column.position)
        present = as_mask(text.is_valid())
        is_date = present if look_like_dates(self._sample(text)).all() else look_like_dates(text)
        dates = is_date.sum()
        if dates > present.sum() / 2 or (kind and dates > _is_number(text).sum()):
            day_first = settle_day_order(self.table, at, text, self.read.day_first, self._samples())
            column = replace(column, kind="date", written_as="date", day_first=day_first)
            if (first := settle_first_year(text.filter(is_date))) != column.first_year:
                self.notices.append(
                    f'The two-digit years in column "{column.name}" are read as {first} to '
                    f"{first + 99}. If that is wrong, write them with four digits."
                )
            return replace(column, first_year=first)
        unit = usual_unit(text)
        if re.fullmatch(MULTIPLIER, unit) and _is_number(text).any():
            unit = ""  # 1.2k beside 950
        written, text = text, without_unit(text, unit)
        decimal = self._decimal(at, text)
        is_number = ~np.isnan(parse_numbers(text, decimal))
        column = replace(column, decimal=decimal, unit=unit)
        if np.array_equal(is_number, present):
            self._check_currency(at, written)
            return column
        if kind == "numeric" or _numbers_with_strays(text, is_number, present, unit):
            return column
        return self._inferred_categories(column, is_number.sum() > present.sum() / 2)

    def _declared_categories(self, column: Column) -> Column:
        cells = self.table.columns[column.position].unique()
        text = number_text(cells, self.read.missing)
        values = plain_numbers(text)
        # Long keys would merge as floats, as would the declared 1.1 and 1.10. "-" may be a level.
        if (
            values is not None
            and not (np.abs(values) >= EXACT_INTEGERS).any()
            and not (column.position in self.table.exact and len(set(values)) < len(values))
            and not (is_text(cells) and matches(cells, r"\s*[-.]+\s*").any())
            and (text.null_count < len(text) or not is_text(cells))
        ):
            return column
        return replace(column, written_as="text", literal=True)

    def _inferred_categories(self, column: Column, mostly_numbers: bool) -> Column:
        name, literal = column.name, self.table.typed
        if mostly_numbers:
            self.notices.append(
                f'Column "{name}" mixes numbers and words, and is read as categories. '
                "To read the words as missing values, list it under `numeric`."
            )
        cells = self._distinct(column.position)
        text = category_text(cells, self.read.missing, literal=True)
        words = [word for word in MISSING_WORDS if pc.any(pc.equal(text, word)).as_py()]
        if not literal and words and len(words) + bool(text.null_count) > 1:
            self.notices.append(
                f'In column "{name}", {quoted(words)} and other missing values form one category. '
                "To keep them apart, list the column under `categorical`."
            )
        spellings: dict[str, list[str]] = {}
        for level in text.unique().drop_null()[:1000].to_pylist():
            spellings.setdefault(name_key(level).rstrip("."), []).append(level)
        if alike := next((same for same in spellings.values() if len(same) > 1), None):
            self.notices.append(f'In column "{name}", {quoted(alike)} are separate categories.')
        return Column(name, column.position, "categorical", "text", literal=literal)

    def _distinct(self, at: int) -> Values:
        return self.table.encoded(at).dictionary[:SAMPLE]

    def _text(self, at: int) -> Values:
        return number_text(self.table.columns[at], self.read.missing)

    def _sample(self, cells: Values) -> Values:
        return number_text(_distinct(cells), self.read.missing).drop_null()

    def _samples(self) -> Iterator[Values]:
        return (
            self._sample(cells[: 50 * SAMPLE]) for cells in self.table.columns if is_text(cells)
        )

    def _is_plain(self, at: int) -> bool:
        """Whether these are numbers as programs write them, whose points cannot mark thousands."""
        cells = self.table.columns[at]
        return plain_cells(self.table, at) is not None and (
            has_decimal_points(cells[:10])
            or has_decimal_points(number_text(cells[:1000], ()))
            or b"." not in cells.buffers()[2].to_pybytes()
            or self._marks_in_use == {"."}
        )

    def _has_plain_commas(self, at: int) -> bool:
        """Whether they are as plain but for decimal commas, which cannot mark thousands."""
        if self.read.decimal == "." or plain_cells(self.table, at, ",") is None:
            return False
        return marks_that_fit(number_text(self.table.columns[at][:100], ())) == [","]

    def _decimal(self, at: int, text: Values) -> str:
        if self.read.decimal:
            return self.read.decimal
        if has_decimal_points(text[:1000]):
            return "."
        point, comma = parse_numbers(text, "."), parse_numbers(text, ",")
        if lead := np.isnan(comma).sum() - np.isnan(point).sum():
            return "." if lead > 0 else ","
        differ = (point != comma) & ~(np.isnan(point) & np.isnan(comma))
        if not differ.any():
            return "."
        if len(self._marks_in_use) == 1:
            return next(iter(self._marks_in_use))
        if as_mask(pc.match_substring(text, ","))[differ].any():
            if matches(text, r".*[$£].*")[differ].all():  # those who write these write 1,234
                return "."
            if self.table.delimiter == ",":
                self.notices.append(
                    f'The commas in column "{self.table.names[at]}" are read as thousands '
                    'separators. If they are decimal marks, use `read.decimal: ","`.'
                )
                return "."
        elif not (matches(text, r".*\.\d\d0\D*").any() and matches(text, r"\D*[1-9]\d*\D*").any()):
            return "."  # only 1.200 beside 950 hints that a point separates thousands
        raise self.table.error(
            at, differ, 'can be read in two ways. Use `read.decimal: "."` or `read.decimal: ","`.'
        )

    @cached_property
    def _marks_in_use(self) -> set[str]:
        return marks_in_use(self._samples())

    def _check_currency(self, at: int, text: Values) -> None:
        if plain_numbers(text) is None and len(signs := currencies(text)) > 1:
            self.notices.append(
                f'Column "{self.table.names[at]}" mixes the currencies {quoted(signs)}, '
                "which are not converted."
            )


def _distinct(cells: Values) -> Values:
    """The first distinct cells, up to a sample's size."""
    first = cells[: 5 * SAMPLE].unique()
    return (first if len(first) >= SAMPLE else cells.unique())[:SAMPLE]


def _is_number(text: Values) -> Mask:
    return ~(np.isnan(parse_numbers(text, ".")) & np.isnan(parse_numbers(text, ",")))


def _all_words(text: Values) -> bool:
    if not matches(text, r"(?is).*(?:\d|inf).*").any():  # which any number or date has
        return len(text) > 0
    return not (usual_unit(text) or any(_is_number(text) | look_like_dates(text)))


def _numbers_with_strays(text: Values, is_number: Mask, present: Mask, unit: str) -> bool:
    """Whether a mixed column is numbers with some words, and not codes of which some are digits."""
    is_word = present & ~is_number
    share = is_word.sum() / present.sum()
    numbers, words = text.filter(is_number).unique(), text.filter(is_word).unique()
    codes = words.filter(matches(words, CODE))
    could_be_codes = matches(numbers, r"\d+").any() or matches(codes, r".*\..*").any()
    if len(codes) > max(1, len(words) / 2) and could_be_codes and matches(numbers, r"[\d.]+").all():
        return False
    if unit and len(numbers) + len(words) <= MAX_LEVELS and share > 0.1:
        return False  # "3 months" and "2 years" serve as categories
    if len(numbers) <= FEW_NUMBERS:
        return not unit and bool(share <= STRAY_SHARE or is_word.sum() == 1 < is_number.sum())
    # 1,5 beside 2.5, <0.1, or another unit
    near_misses = matches(words, rf"[-+<>]? ?\d*(?:[.,]?\d+(?: {UNIT})?|[.,]\d+{UNIT})").all()
    return bool(share <= 0.1 or len(words) <= FEW_WORDS or near_misses)
