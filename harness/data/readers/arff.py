"""Weka's ARFF and its KEEL dialect."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from harness.data.readers.layout import Record, to_columns
from harness.errors import HarnessError
from harness.runtime.table import (
    Table,
    Values,
    as_mask,
    as_text,
    distinct_names,
    find_name,
    on_distinct,
    without,
)
from harness.runtime.target import label_key
from harness.words import counted

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({QUOTED}|[^\s{{]+)\s*(\{{.*\}}|[a-z]+)(.*)")
UP_TO_COMMENT = re.compile(rf"(?:(?<!\w)(?:{QUOTED})|[^%])*+")
# One value and the separator after it.
VALUE = re.compile(rf"\s*((?:\d+\s+)?(?:{QUOTED})|[^,\t]*?)\s*(,|\t|$)")
SPLITS_AT_COMMAS = re.compile(r"""(?:[^'"\t]++|(?<![^,])'[^',\\]*+'(?![^,]))*+""")
WEIGHTED = re.compile(r"(.*[^\s,])\s*,\s*\{\s*([-+.\deE]+)\s*\}")
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "", "date": ""}
MISSING = ("?", "<null>", "")
# Java's date fields and Python's. The first that fits is taken.
DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j",
    "EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f",
    "z": "%Z", "Z": "%z", "X": "%z",
}  # fmt: skip


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # empty where the values decide
    levels: tuple[str, ...] = ()
    date_format: str = ""


def is_arff(text: bytes) -> bool:
    start = re.match(rb"(?:\s*+%[^\r\n]*+)*+\s*+@(?:relation|attribute)\s", text, re.IGNORECASE)
    return start is not None


def read_arff(source: str, text: str) -> Table:
    lines = (
        (number, stripped)
        for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1)
        if (stripped := (UP_TO_COMMENT.findall(line)[0] if "%" in line else line).strip())
    )
    attributes = []
    roles: dict[str, list[str]] = {}
    for number, line in lines:
        keyword, *rest = line.split(maxsplit=1)
        keyword = keyword.lower()
        if keyword == "@data":
            break
        if keyword == "@attribute":
            attributes.append(_attribute(f"{source}: line {number}", line))
        elif keyword in ("@input", "@inputs", "@output", "@outputs"):
            roles[keyword.rstrip("s")] = [_unquote(name) for name in _split("".join(rest))]
        elif keyword != "@relation":
            raise HarnessError(f"{source}: line {number}: expected @attribute or @data.")
    if not attributes:
        raise HarnessError(f"{source}: there is no @attribute line.")
    rows, columns = to_columns(source, _records(source, lines, attributes), len(attributes))
    if not len(rows):
        raise HarnessError(f"{source}: there are no rows below @data.")

    names = distinct_names(attribute.name for attribute in attributes)
    inputs = {find_name(name, names) for name in roles.get("@input", names)}
    output = find_name(roles.get("@output", names)[-1], names)
    target = len(names) - 1 if output is None else output
    others = set() if None in inputs else set(range(len(names))) - inputs - {target}
    table = Table(
        source,
        names,
        columns,
        rows,
        row_word="line",
        typed=True,
        delimiter=",",
        kinds={at: attribute.kind for at, attribute in enumerate(attributes) if attribute.kind},
        exact=frozenset(at for at, attribute in enumerate(attributes) if attribute.levels),
        target=target,
        ignored=dict.fromkeys(sorted(others), "it is not among the file's @inputs"),
    )
    return replace(table, columns=[_as_declared(table, *each) for each in enumerate(attributes)])


def _attribute(place: str, line: str) -> Attribute:
    if match := ATTRIBUTE.match(line):
        name, kind = _unquote(match[1]), match[2].lower()
        if kind.startswith("{"):
            levels = tuple(_unquote(level).strip() for level in _split(match[2][1:-1]))
            return Attribute(name, "categorical", levels)
        if kind in KINDS:
            return Attribute(name, KINDS[kind], (), _unquote(match[3].strip()) * (kind == "date"))
    raise HarnessError(f"{place}: expected a name, then {', '.join(KINDS)} or {{values}}.")


def _as_declared(table: Table, at: int, attribute: Attribute) -> Values:
    """A column's dates or levels. A value that its declaration does not allow is an error."""
    if not attribute.levels and not attribute.date_format:
        return table.columns[at]
    text = without(as_text(table.columns[at]), MISSING)
    if attribute.levels:
        known = {label_key(level): level for level in attribute.levels}  # 1.0 may stand for 1
        known |= {level: level for level in attribute.levels}
        values = on_distinct(
            lambda cells: [known.get(c) or known.get(label_key(c)) for c in cells.to_pylist()], text
        ).cast(text.type)
        problem = "is not among the values that its @attribute line declares. Mend one of the two."
    else:
        values = _dates(text, attribute.date_format)
        problem = f'cannot be read with its declared date format, "{attribute.date_format}".'
    if (stray := as_mask(values.is_null()) & as_mask(text.is_valid())).any():
        raise table.error(at, stray, problem)
    return values


def _dates(text: Values, java_format: str) -> Values:
    import pandas as pd

    def field(run: re.Match[str]) -> str:
        codes = (code for letters, code in DATE_FIELDS.items() if run[0].startswith(letters))
        return run[1] or next(codes, run[0])

    form = re.sub(r"'([^']*)'|([a-zA-Z])\2*", field, java_format)
    try:
        return pa.array(pd.to_datetime(text.to_pandas(), format=form, utc=True, errors="coerce"))
    except (ValueError, re.error):
        return pa.nulls(len(text))


def _records(
    source: str, lines: Iterator[tuple[int, str]], attributes: list[Attribute]
) -> Iterator[Record]:
    zeros = [attribute.levels[0] if attribute.levels else "0" for attribute in attributes]
    for number, line in lines:
        if line.endswith("}") and (weighted := WEIGHTED.fullmatch(line)):
            if label_key(weighted[2]) != "1":
                raise HarnessError(
                    f"{source}: line {number} has the weight {weighted[2]}, but every row counts "
                    "once here. Remove the weights, or repeat each row as often as it occurred."
                )
            line = weighted[1]
        if line.startswith("{") and line.endswith("}"):
            cells = zeros.copy()
            for entry in filter(None, _split(line[1:-1])):
                match = re.fullmatch(r"(\d{1,9})\s+(.+)", entry)
                if not match or int(match[1]) >= len(cells):
                    raise HarnessError(
                        f'{source}: line {number}: "{entry}" is not a position and a value.'
                    )
                cells[int(match[1])] = _unquote(match[2])
        elif "," not in line and "\t" not in line:
            cells = [_unquote(value) for value in re.findall(rf"{QUOTED}|\S+", line)]
        elif SPLITS_AT_COMMAS.fullmatch(line):
            cells = line.replace("'", "").replace(", ", ",").split(",")
        else:
            cells = [_unquote(value) for value in _split(line)]
        if len(cells) < len(attributes) or any(map(str.strip, cells[len(attributes) :])):
            raise HarnessError(
                f"{source}: line {number} has {counted(len(cells), 'value')} for "
                f"{counted(len(attributes), 'attribute')}."
            )
        yield number, cells


def _split(line: str) -> list[str]:
    values = []
    for match in VALUE.finditer(line):
        values.append(match[1])
        if not match[2]:
            break
    return values


def _unquote(value: str) -> str:
    if len(value) < 2 or value[0] not in "'\"" or value[0] != value[-1]:
        return value
    return re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[1]), value[1:-1])
