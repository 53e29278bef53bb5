"""Rows of text, from a delimited file or a sheet, to a table: titles, the header, ragged rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.errors import HarnessError, suggest
from harness.runtime.arrays import Ints
from harness.runtime.table import (
    Table,
    Values,
    as_mask,
    check_size,
    distinct_names,
    find_name,
    name_key,
)
from harness.spec.dataset import DatasetSpec
from harness.words import counted

Record = tuple[int, list[str]]  # a line or row number, and its cells
# Given the lines to skip and a width, the other rows' numbers and columns. None if irregular.
BulkReader = Callable[[int, int], tuple[Ints, list[Values]] | None]

HEAD = 100  # rows among which the header is sought
BATCH_CELLS = 200_000


def read_layout(
    source: str,
    records: Iterable[Record],
    spec: DatasetSpec,
    row_word: str,
    bulk: BulkReader | None = None,
) -> Table:
    empty: list[Record] = []
    filled = _filled(records, empty)
    head = list(islice(filled, HEAD))
    if not head:
        raise HarnessError(f"{source}: there are no rows.")
    has_header = isinstance(spec.target, str) if spec.read.header is None else spec.read.header
    start = _first_row(source, [cells for _, cells in head], spec.target if has_header else None)
    header = head[start][1] if has_header else []
    body = head[start + has_header :]
    if not body:
        raise HarnessError(f"{source}: there are no rows below the header.")

    width = commonest(_extent(cells) for _, cells in body)
    notices = []
    if has_header and _has_row_names(header, [cells for _, cells in body]):
        header = ["", *header]
        notices.append("The header is one name short, so the first column is read as row names.")
    needed = _extent(header) if has_header else width
    allowed = max(needed, len(header), 0 if has_header else commonest(len(c) for _, c in body))
    notes = [] if has_header else [number for number, _ in head[:start]]

    def checked(records: Iterable[Record]) -> Iterator[Record]:
        for number, cells in records:
            if cells == header or _is_note(cells, needed):
                notes.append(number)
            elif len(cells) < needed or (len(cells) > allowed and _extent(cells) > allowed):
                raise HarnessError(
                    f"{source}: {row_word} {number} has {counted(len(cells), 'cell')} where "
                    f"{needed} are expected. Mend it, quote cells that hold the delimiter, "
                    "or give `read.delimiter`."
                )
            else:
                yield number, cells

    names, last = [*header, *[""] * allowed][:allowed], body[-1][0]
    found = bulk(last - 1, allowed) if bulk and len(head) == HEAD else None
    if found and _all_data(rest := found[1], names):
        rows, columns = to_columns(source, checked(body[:-1]), allowed)
        rows = np.append(rows, found[0])
        check_size(source, len(rows), allowed)
        columns = [
            pa.concat_arrays([top.cast(pa.string()), *rest.pop(0).chunks]) for top in columns
        ]
    else:
        rows, columns = to_columns(source, checked(chain(body, filled)), allowed)
    used = [at for at in range(allowed) if names[at].strip() or not _is_blank(columns[at])]
    if not len(rows) or not used:
        raise HarnessError(f"{source}: there are no rows of data.")
    if _ends_with_total(columns[used[0]]):
        notices.append(f"Left out {row_word} {rows[-1]}, which holds totals.")
        rows, columns = rows[:-1], [cells[:-1] for cells in columns]
    if spec.read.empty_rows:
        above = head[start][0] if has_header else 0
        below = [
            (number, cells) for number, cells in empty if number > above and len(cells) >= needed
        ]
        rows, columns = _merged((rows, columns), to_columns(source, below, allowed))
    span = slice(used[0], used[-1] + 1)
    if notes:
        notices.append(
            f"Left out {counted(len(notes), row_word)} with only a note or the header again, "
            f"starting at {row_word} {notes[0]}."
        )
    gaps = set(range(span.start, span.stop)).difference(used) if has_header else ()
    return Table(
        source,
        distinct_names(names)[span] if has_header else [*map(str, range(len(names[span])))],
        columns[span],
        rows,
        row_word=row_word,
        has_header=has_header,
        ignored={at - span.start: "it is empty and has no name" for at in sorted(gaps)},
        notices=tuple(notices),
    )


def to_columns(source: str, records: Iterable[Record], width: int) -> tuple[Ints, list[Values]]:
    """Row numbers, and `width` columns of text. Batches keep Python's strings few."""
    check_size(source, 1, width)
    numbers: list[int] = []
    batches = []
    flat: list[str] = []
    for number, cells in records:
        numbers.append(number)
        flat += cells if len(cells) == width else [*cells, *[""] * width][:width]
        if len(flat) >= BATCH_CELLS:
            check_size(source, len(numbers), width)
            batches.append(pa.array(flat, pa.large_string()))
            flat = []
    text = pa.concat_arrays([*batches, pa.array(flat, pa.large_string())])
    columns = [text.take(np.arange(at, len(text), width)) for at in range(width)]
    return np.array(numbers, dtype=np.intp), columns


def _filled(records: Iterable[Record], empty: list[Record]) -> Iterator[Record]:
    """The records that hold something. The others are added to `empty`."""
    for record in records:
        if any(map(str.strip, record[1])):
            yield record
        else:
            empty.append(record)


def _merged(*parts: tuple[Ints, list[Values]]) -> tuple[Ints, list[Values]]:
    """Two sets of rows as one, in the order of their numbers."""
    (rows, columns), (more, others) = parts
    if not len(more):
        return rows, columns
    order = np.argsort(both := np.append(rows, more))
    joined = (pa.concat_arrays([a, b.cast(a.type)]) for a, b in zip(columns, others, strict=True))
    return both[order], [cells.take(order) for cells in joined]


def _all_data(columns: list[Values], names: list[str]) -> bool:
    """Whether no row is empty or the header again."""
    suspects = np.arange(len(columns[0]))
    for cells, name in zip(columns, names, strict=True):
        bare = pc.utf8_trim_whitespace(
            cells.take(suspects) if len(suspects) < len(cells) else cells
        )
        suspects = suspects[as_mask(pc.or_(pc.equal(bare, ""), pc.equal(bare, name.strip())))]
        if not len(suspects):
            return True
    return False


def _first_row(source: str, rows: list[list[str]], target: int | str | None) -> int:
    """Where the table starts: at the row that names the target, or else below any title."""
    counts = [sum(map(bool, map(str.strip, cells))) for cells in rows]
    usual = commonest(counts)
    if not isinstance(target, str):
        return next(at for at, count in enumerate(counts) if count >= min(2, usual))
    wide = [at for at, count in enumerate(counts) if count > usual / 2 and count >= min(2, usual)]
    # A title may mention the target too, but is less full than the header.
    fullest_first = sorted(wide, key=lambda at: counts[at] < usual - 1)
    start = next((at for at in fullest_first if find_name(target, rows[at]) is not None), None)
    if start is not None and (not _mostly_numbers(rows[start]) or start == wide[0]):
        return start
    names = [cell.strip() for cell in rows[wide[0]] if cell.strip()]
    hint = suggest(target, names) or f" The first row starts: {', '.join(names[:8])}."
    if _mostly_numbers(names):
        hint = " If there is no header, give the target's position from 0, or -1 for the last."
    elif len(names) == 1:
        hint = " The first row is a single cell: check read.delimiter."
    elif not "".join(names).isascii():
        hint += " If letters look wrong, give `read.encoding`."
    raise HarnessError(f'{source}: target: there is no column "{target}".{hint}')


def _has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """R writes a distinct name before each row, and nothing above them."""
    return (
        all(len(cells) == len(header) + 1 for cells in rows)
        and any(cells[-1].strip() for cells in rows)
        and len({cells[0] for cells in rows}) == len(rows) > 1
        and all(name_key(cells[0]).replace("-", "").replace("_", "").isalnum() for cells in rows)
    )


def _ends_with_total(first_column: Values) -> bool:
    last = first_column[-1]
    is_total = name_key(last.as_py()).rstrip(":") in ("total", "totals", "grand total", "sum")
    return is_total and 0 < first_column.index(last).as_py() == len(first_column) - 1


def _is_note(cells: list[str], width: int) -> bool:
    return len(cells) < width and (len(cells) == 1 or cells[0].startswith("#"))


def _mostly_numbers(cells: list[str]) -> bool:
    return sum(cell.strip(" -+'.")[:1].isdigit() for cell in cells) > len(cells) / 3


def _extent(cells: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def commonest(values: Iterable[int]) -> int:
    return max(Counter(values).items(), key=lambda item: item[::-1])[0]


def _is_blank(text: Values) -> bool:
    return not any(cell.as_py().strip() for cell in text)
