"""CSV, TSV and other delimited text."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO, TextIOWrapper
from itertools import chain, islice, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from harness.data.readers.layout import Record, commonest, read_layout
from harness.errors import HarnessError
from harness.runtime.arrays import Ints
from harness.runtime.table import Table, Values
from harness.spec.dataset import DatasetSpec

# In order of preference: commas are also decimal marks, and spaces also pad.
DELIMITERS = "\t;|, "
SAMPLE_BYTES = 2_000_000
END = "\x1aend"  # follows the last line, so that a quote left open is seen to swallow it


def read_delimited(source: str, text: bytes, spec: DatasetSpec) -> Table:
    delimiter = spec.read.delimiter or _sniff(source, text)
    data = _without_stray_quotes(text, delimiter.encode())
    records, at_once = _records(source, data, delimiter), partial(_at_once, data, delimiter)
    return replace(read_layout(source, records, spec, "line", at_once), delimiter=delimiter)


def _sniff(source: str, text: bytes) -> str:
    # The sniffer counts characters per line, so it gets data rows: no title, no quoted text.
    whole = enumerate(islice(re.finditer(rb"[^\r\n]+", text), 2000))
    early = takewhile(lambda each: each[0] < 10 or each[1].end() < SAMPLE_BYTES, whole)
    start = b"\n".join(line[0] for _, line in early).decode()
    unquoted = re.sub(r'"(?<![^\s,;|]")(?:[^"]|"")*+"', "x", start)
    lines = [line for line in unquoted.split("\n")[:200] if line.strip(DELIMITERS)]
    sample = [re.sub(" +", " ", line.strip(" ")) for line in lines[len(lines) // 2 :][:30]]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    try:
        return sniffer.sniff(re.sub("['\"]", "", "\n".join(sample)), DELIMITERS).delimiter
    except csv.Error:
        raise HarnessError(
            f"{source}: found no delimiter that splits the lines into equal numbers of cells. "
            "If this is a table, give `read.delimiter`."
        ) from None


def _without_stray_quotes(data: bytes, delimiter: bytes) -> bytes:
    """A quote is text if it is unpaired on a line that is a whole row, and all such lines are."""
    others = bytes(range(256)).translate(None, b'"\r\n')
    if b'"' not in data or b'"' not in data.translate(None, others).replace(b'""', b""):
        return data
    lines = data.splitlines()
    usual = commonest(line.count(delimiter) for line in islice(filter(None, lines), 1000))
    for at in (at for at, line in enumerate(lines) if line.count(b'"') % 2):
        cells = lines[at].split(delimiter)
        # Prose in a cell of several lines may happen to have a row's commas, but not its numbers.
        is_row = delimiter == b"\t" or any(re.fullmatch(rb"[-+.,\d]+", cell) for cell in cells)
        if len(cells) != usual + 1 or not is_row or delimiter == b" ":
            return data
        lines[at] = delimiter.join(b'"%b"' % cell.replace(b'"', b'""') for cell in cells)
    return b"\n".join(lines)


def _at_once(
    data: bytes, delimiter: str, skip: int, width: int
) -> tuple[Ints, list[Values]] | None:
    """The line numbers and the columns below the first `skip` lines, if all are rows this wide."""
    padding = rb'(?m)(?:^|%b) +"' % re.escape(delimiter.encode())
    # One byte is found far sooner than two, and two than a pattern.
    padded = all(each in data for each in (b'"', b" ", b' "')) and re.search(padding, data)
    if padded or delimiter == " " or not delimiter.isascii():
        return None  # pyarrow would not split these as the csv module does
    names = [str(at) for at in range(width)]
    reading = pyarrow.csv.ReadOptions(
        use_threads=False, block_size=max(2**20, 4000 * width), skip_rows=skip, column_names=names
    )
    as_text = pyarrow.csv.ConvertOptions(
        check_utf8=False, column_types=dict.fromkeys(names, pa.string())
    )
    try:
        parsing = pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=b'"' in data)
        table = pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing, as_text)
    except pa.ArrowInvalid:
        return None
    last_text = len(data[-100:].rstrip()) + max(len(data) - 100, 0)
    text = np.frombuffer(data, np.uint8, last_text)
    lines = 1 + sum(np.count_nonzero(part == ord("\n")) for part in np.array_split(text, 100))
    heights = np.ones(len(table), np.intp)
    for cells in table.columns:
        if skip + heights.sum() < lines:
            heights += pc.count_substring(cells, "\n").to_numpy()
    ends = skip + heights.cumsum()
    if not len(table) or ends[-1] != lines:
        return None
    # pyarrow lets the end of the file close a quote.
    is_open = data.endswith(b'"' + table.columns[-1][-1].as_py().encode().replace(b'"', b'""'))
    return None if is_open else (ends - heights + 1, table.columns)


def _records(source: str, data: bytes, delimiter: str) -> Iterator[Record]:
    lines: Iterator[str] = TextIOWrapper(BytesIO(data), "utf-8", newline="")
    if delimiter == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(chain(lines, [END]), delimiter=delimiter, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith(END):
                if cells == [END]:
                    return
                break
            yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        pass  # a cell has outgrown the reader's limit, as one does after an open quote
    raise HarnessError(
        f"{source}: line {number} opens a quote that is never closed, or has a cell of over "
        f"{csv.field_size_limit():,} characters."
    )
