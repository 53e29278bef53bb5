"""What every reader returns: named columns whose cells are not yet interpreted."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.runtime.arrays import Ints, Mask
from harness.runtime.errors import HarnessError, suggest

# An Arrow array of text, numbers or timestamps.
Values: TypeAlias = Any

MAX_CELLS = 250_000_000
MAX_COLUMNS = 100_000


@dataclass(frozen=True, eq=False)
class Table:
    source: str  # what messages call it
    names: list[str]
    columns: list[Values]
    rows: Ints  # the number by which the user finds each row
    row_word: str = "row"
    has_header: bool = True
    # Whether the format has a missing value of its own, so that "None" and "NA" are just words.
    typed: bool = False
    delimiter: str | None = None
    # What the format declares, by position.
    kinds: dict[int, str] = field(default_factory=dict)
    exact: frozenset[int] = frozenset()  # each spelling in these is a declared level of its own
    target: int | None = None
    ignored: dict[int, str] = field(default_factory=dict)  # with the reason
    notices: tuple[str, ...] = ()
    # What `once` has worked out, by column.
    known: dict[int, dict[str, Any]] = field(default_factory=dict, init=False)

    def once(self, at: int, name: str, work: Callable[[Values], Any]) -> Any:
        """`work` on a column's cells, kept from describing the column to reading it."""
        if name not in (known := self.known.setdefault(at, {})):
            known[name] = work(self.columns[at])
        return known[name]

    def encoded(self, at: int) -> Values:
        """A column as its distinct cells, in order of appearance, and each row's place in those."""
        return self.once(at, "codes", lambda cells: cells.dictionary_encode(null_encoding="encode"))

    def find(self, column: int | str, option: str) -> int:
        """The position of the column that a spec's `option` refers to."""
        width = len(self.names)
        if isinstance(column, int) and -width <= column < width:
            return column % width
        if (position := find_name(str(column), self.names)) is not None:
            return position
        if isinstance(column, int) or not self.has_header:
            hint = f" Give a position from 0 to {width - 1}, or -1 for the last column."
        else:
            hint = suggest(column, self.names)
        raise HarnessError(f'{self.source}: {option}: there is no column "{column}".{hint}')

    def take(self, rows: Ints) -> Self:
        if len(rows) == len(self.rows):
            return self
        columns = [cells.take(rows) for cells in self.columns]
        return replace(self, columns=columns, rows=self.rows[rows])

    def error(self, position: int, where: Mask, problem: str) -> HarnessError:
        """An error about the first of a column's cells that `where` marks."""
        row = int(where.argmax())
        value = str(self.columns[position][row].as_py() or "").strip()[:60]
        return HarnessError(
            f'{self.source}: {self.row_word} {self.rows[row]}, column "{self.names[position]}": '
            f'"{value}" {problem}'
        )


def name_key(name: str) -> str:
    return " ".join(normalize("NFKC", name).strip().strip("'\"\ufeff").casefold().split())


def find_name(name: str, names: list[str]) -> int | None:
    """The position of a name as it is spelt, or else in another case or spacing."""
    if name in names:
        return names.index(name)
    key = name_key(name)
    return next((at for at, other in enumerate(names) if name_key(other) == key), None)


def distinct_names(names: Iterable[object]) -> list[str]:
    """Blank and repeated names are completed as pandas does it."""
    distinct: dict[str, None] = {}
    for position, given in enumerate(names):
        name = stem = str(given).strip() or f"Unnamed: {position}"
        repeats = 0
        while name in distinct:
            repeats += 1
            name = f"{stem}.{repeats}"
        distinct[name] = None
    return list(distinct)


def check_size(source: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise HarnessError(
            f"{source}: {rows:,} rows of {columns:,} columns are over the limit of "
            f"{MAX_CELLS:,} cells or {MAX_COLUMNS:,} columns. Use a sample."
        )


def is_text(cells: Values) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def on_distinct(function: Callable[[Values], Any], cells: Values) -> Values:
    """`function(cells)`, worked out once for each distinct cell."""
    encoded = cells.dictionary_encode()
    return pa.array(function(encoded.dictionary)).take(encoded.indices)


def as_text(cells: Values) -> Values:
    """Values as text, without the spaces and stray quotes around them."""
    text = pc.utf8_trim_whitespace(cells.cast(pa.large_string()))
    if pc.any(pc.or_(pc.ends_with(text, "'"), pc.ends_with(text, '"'))).as_py():
        text = pc.replace_substring_regex(text, r"""^(?:'\s*(.*?)\s*'|"\s*(.*?)\s*")$""", r"\1\2")
    return text


def without(text: Values, markers: Iterable[str], *, any_case: bool = False) -> Values:
    """Text with nulls in place of the markers."""
    known = pa.array([marker.lower() if any_case else marker for marker in markers], text.type)
    spelt = pc.utf8_lower(text) if any_case else text
    # A comparison is ten times as quick as a look-up.
    marked = (
        pc.equal(spelt, known[0]).fill_null(False) if len(known) == 1 else pc.is_in(spelt, known)
    )
    if not marked.true_count:
        return text
    kept = pc.and_not(text.is_valid(), marked).buffers()[1]  # far quicker than pc.if_else
    return pa.Array.from_buffers(
        text.type, len(text), [kept, *pa.concat_arrays([text]).buffers()[1:]]
    )


def as_mask(flags: Values) -> Mask:
    return np.asarray(flags.fill_null(False).to_numpy(zero_copy_only=False))


def matches(text: Values, pattern: str) -> Mask:
    return as_mask(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def quoted(names: Iterable[object], limit: int = 5) -> str:
    """A list for a message."""
    items = [f'"{name}"' for name in names]
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more
