"""Numbers as people write them: decimal commas, thousands, currencies and percentages."""

import re
from collections.abc import Iterable
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.runtime.arrays import Floats
from harness.runtime.table import Values, as_mask, matches, on_distinct

CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF)"
SPACE = r"[ \x{a0}\x{202f}\x{2009}]"
UNIT = r"[\pL°][\pL°²³/.]*(?:\^?[23])?"
# Each rewrites a way of dressing up a number as a plainer one.
UNDRESS = (
    (r"\x{2212}", "-"),
    (rf"^([-+(]?){SPACE}*{CURRENCY}{SPACE}*|{SPACE}*{CURRENCY}(\)?)$", r"\1\2"),
    (r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2"),
    (rf"{SPACE}*%$", "e-2"),
)
_SWAP_MARKS = bytes.maketrans(b".,", b",.")


def plain_numbers(text: Values) -> Floats | None:
    """The values, if every cell is null or written as a program would write it."""
    try:
        text[:200].cast(pa.float64())  # a failing cast is slow, so words are best met early
        return np.asarray(text.cast(pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


def plain_with_commas(text: Values) -> Floats | None:
    """The same, with a decimal comma. No cell may have a point."""

    def with_points(text: Values) -> Values:
        *others, data = pa.concat_arrays([text]).buffers()
        swapped = pa.py_buffer(data.to_pybytes().translate(_SWAP_MARKS))
        return pa.Array.from_buffers(text.type, len(text), [*others, swapped])

    return (
        None if plain_numbers(with_points(text[:200])) is None else plain_numbers(with_points(text))
    )


def parse_numbers(text: Values, decimal: str) -> Floats:
    """Each cell's value with this decimal mark, and NaN where it has none."""
    if decimal == "." and (values := plain_numbers(text)) is not None:
        return values
    values = on_distinct(lambda distinct: _dressed_numbers(distinct, decimal), text)
    return np.asarray(values.to_numpy(zero_copy_only=False))


def _dressed_numbers(text: Values, decimal: str) -> Values:
    distinct = text
    if pc.any(pc.match_substring_regex(distinct, r"[^-\d.,]|-$")).as_py():
        for pattern, replacement in UNDRESS:
            distinct = pc.replace_substring_regex(distinct, pattern, replacement)
    thousands = rf"(?:[{',' if decimal == '.' else '.'}'\x{{2019}}]|{SPACE})"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:{thousands}\d{{3}})+|(?:,\d\d)+,\d{{3}}))"
    number = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?"
    valid = pc.match_substring_regex(distinct, rf"(?i)^[-+]?(?:{number}|inf|infinity)$")
    if decimal == ",":
        valid = pc.and_(valid, pc.less_equal(pc.count_substring(distinct, ","), 1))
    bare = pc.replace_substring(pc.replace_substring_regex(distinct, thousands, ""), decimal, ".")
    if decimal == ",":
        # "1.234e0" has a point in any convention.
        scientific = pc.match_substring_regex(text, r"^[-+]?\d+\.\d+[eE][-+]?\d+$")
        bare, valid = pc.if_else(scientific, distinct, bare), pc.or_(valid, scientific)
    return pc.if_else(valid, bare, None).cast(pa.float64())


def marks_that_fit(text: Values) -> list[str]:
    """The decimal marks under which every cell that is not null is a number."""
    text = text.drop_null()
    return [mark for mark in ".," if not np.isnan(parse_numbers(text, mark)).any()]


def marks_in_use(columns: Iterable[Values]) -> set[str]:
    """The decimal marks that some column needs in order to be numbers throughout."""
    return {marks[0] for marks in map(marks_that_fit, columns) if len(marks) == 1}


def usual_unit(text: Values) -> str:
    """The commonest unit, in the singular, if most of the distinct cells are quantities."""
    distinct = text[:10_000].unique().drop_null()
    others = distinct.filter(~matches(distinct, r"\d+(?:[A-Z]|st|nd|rd|th)"))  # not 12A or 3rd
    found = pc.extract_regex(others, rf"^[-+\x{{2212}}]?[\d., ]*\d{SPACE}?(?P<unit>{UNIT})$")
    units = [re.sub(r"(?<=\w\w)s$", "", cell["unit"]) for cell in found.drop_null().to_pylist()]
    return mode(units) if len(units) > max(2, len(distinct) / 2) else ""


def without_unit(text: Values, unit: str) -> Values:
    pattern = rf"(?i)(\d){SPACE}?\Q{unit}\Es?$"
    return pc.replace_substring_regex(text, pattern, r"\1") if unit else text


def has_decimal_points(text: Values) -> bool:
    """Whether these are plain numbers, with a point that cannot separate thousands."""
    telling = pc.match_substring_regex(text, r"^-?0\.\d|\.(\d\d?|\d{4,})$|\.\d+[eE]")
    return bool(as_mask(telling).any()) and plain_numbers(text) is not None


def currencies(text: Values) -> list[str]:
    found = pc.extract_regex(text.unique(), f"(?P<sign>{CURRENCY})").drop_null()
    return sorted(found.field("sign").unique().to_pylist())
