"""Dates and times, as seconds since 1970 in UTC.

Days and clock times each repeat where whole timestamps do not, so they are read apart.
"""

import warnings
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.runtime.arrays import Floats, Mask
from harness.runtime.table import Table, Values, as_mask, matches, on_distinct

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sept?|(?:sept|nov|dec)ember|oct(?:ober)?|nov|dec)\.?"
)
YEAR = r"(?:19|20)\d\d"
DAY_OR_MONTH_FIRST = r"\d\d?[-/]\d\d?[-/](?:\d{4}|\d\d)|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
DAY = "|".join(
    (
        rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|{DAY_OR_MONTH_FIRST}",
        rf"\d\d?(?:st|nd|rd|th|\.)?[- /]?{MONTH},?[- /]?(?:\d{{4}}|\d\d)",
        rf"{MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}",
        rf"{YEAR}-(?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])[-/]{YEAR}|{YEAR}[- /]{MONTH}",
        rf"{MONTH}(?:,?[- /]?{YEAR}|[-/]\d\d)",
    )
)
CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?"
SHORT_YEAR = r"^(?P<day>\d{0,2}\D(?:.*\D)?)(?P<year>\d\d)$"
FIRST_YEAR = 1940  # of the hundred that two digits stand for, unless a column shows otherwise
AROUND_DAY = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? (\w)|(\d)(?:T|,? *)$"


def look_like_dates(text: Values) -> Mask:
    days, clocks = _halves(text)
    is_day = on_distinct(lambda days: matches(_bare(days), f"(?i){DAY}|"), days)
    is_clock = on_distinct(lambda clocks: matches(clocks, f"(?i) ?{CLOCK}|"), clocks)
    return as_mask(is_day) & as_mask(is_clock) & as_mask(text.is_valid())


def _day_order(text: Values) -> tuple[Mask, Mask, Mask]:
    """The cells that must have the day first, those that cannot, and those where it matters."""
    encoded, over_12 = _halves(text)[0].dictionary_encode(), r"(?:1[3-9]|[23]\d)"
    days, places = _bare(encoded.dictionary), encoded.indices.to_numpy()
    in_question = matches(days, DAY_OR_MONTH_FIRST)
    day_first = in_question & matches(days, rf"{over_12}\D.*|\d+\..*")  # as dots are by custom
    month_first = in_question & matches(days, rf"\d+[-/]{over_12}\D.*")
    return day_first[places], month_first[places], in_question[places]


def settle_day_order(
    table: Table, at: int, text: Values, stated: bool | None, others: Iterable[Values] = ()
) -> bool | None:
    """Whether a column has the day first: as stated, or as its cells or else other columns show."""
    if plain_dates(text) is not None:
        return stated
    day_first, month_first, in_question = _day_order(text)
    if stated is None:
        if not in_question.any():
            return None
        if not (day_first | month_first).any():
            day_first, month_first, _ = _day_order(pa.concat_arrays([text[:0], *others]))
            if day_first.any() == month_first.any():
                problem = (
                    "may have the day or the month first. Give `read.day_first`, or, if these are "
                    "not dates, list the column under `categorical`."
                )
                raise table.error(at, in_question, problem)
            return bool(day_first.any())
        stated = bool(day_first.any())
    contrary = month_first if stated else day_first
    if contrary.any() and (contrary := contrary & ~matches(text, r"\d+\..*")).any():
        first = "day" if stated else "month"
        raise table.error(
            at, contrary, f"is no date with the {first} first. Mend it, or give `read.day_first`."
        )
    return stated


def settle_first_year(text: Values) -> int:
    """Two-digit years that run on across 39 and 40, as births do, start after their widest gap."""
    found = pc.extract_regex(_bare(_halves(text)[0].unique()), SHORT_YEAR).drop_null()
    short = np.unique(np.array(pc.struct_field(found, "year").to_pylist(), dtype=int))
    years = np.sort(FIRST_YEAR + (short - FIRST_YEAR) % 100)
    if len(years) < 2 or (across := years[0] + 100 - years[-1]) > 15:
        return FIRST_YEAR
    gaps = np.where(years[1:] >= 2000, np.diff(years), 0)
    if gaps.max() <= across:
        return FIRST_YEAR
    return int(max(years[gaps.argmax() + 1] - min(gaps.max() // 2, 10) - 100, 1900))


def parse_dates(text: Values, day_first: bool, first_year: int = FIRST_YEAR) -> Floats:
    """Each cell's instant, and NaN where it has none."""
    if (plain := plain_dates(text)) is not None:
        return plain
    days, clocks = _halves(text)
    midnights = on_distinct(lambda days: _midnights(_bare(days), day_first, first_year), days)
    times = on_distinct(_times_of_day, clocks)
    instants = midnights.to_numpy(zero_copy_only=False) + times.to_numpy(zero_copy_only=False)
    return np.where(as_mask(text.is_valid()), to_seconds(instants), np.nan)


def to_seconds(instants: Values) -> Floats:
    since_1970 = instants.astype("datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(since_1970 / np.timedelta64(1, "s"))


def plain_dates(text: Values) -> Floats | None:
    """The instants, if all are written as 2024-01-31, or all as 2024-01-31 23:59:59.

    The second may have a T or a fraction.
    """
    with suppress(pa.ArrowInvalid):
        text[:200].cast(pa.timestamp("us"))  # a failing cast is slow
        shortest, longest = pc.min_max(pc.binary_length(text)).as_py().values()
        if longest == len("2024-01-31") or (shortest or 0) >= len("2024-01-31 23:59:59"):
            return to_seconds(text.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False))
    return None


def _halves(text: Values) -> tuple[Values, Values]:
    """Each cell's bytes, cut two before its first colon. Either part may be empty."""
    cells = text.cast(pa.large_binary()).fill_null(b"")
    _, bounds, data = cells.buffers()
    bounds = np.frombuffer(bounds, np.int64)[cells.offset :][: len(cells) + 1]
    colons, cuts = pc.find_substring(cells, ":").to_numpy(), np.repeat(bounds, 2)[:-1]
    cuts[1::2] = np.where(colons < 0, bounds[1:], bounds[:-1] + np.maximum(colons - 2, 0))
    parts = pa.Array.from_buffers(cells.type, 2 * len(cells), [None, pa.py_buffer(cuts), data])
    return parts[::2], parts[1::2]


def _bare(days: Values) -> Values:
    return pc.replace_substring_regex(days, AROUND_DAY, r"\1\2")


def _midnights(days: Values, day_first: bool, first_year: int) -> Values:
    last_century = "|".join(f"{year:02}" for year in range(first_year - 1900, 100))
    return _instants(
        days,
        f"(?i){DAY}|",
        (SHORT_YEAR.replace(r"\d\d)", f"{last_century})"), r"\119\2"),
        (SHORT_YEAR, r"\120\2"),
        (r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", r"\3-\2-\1" if day_first else r"\3-\1-\2"),
        ("^$", "1970-01-01"),
    )


def _times_of_day(clocks: Values) -> Values:
    rewrites = ("(?i) |[ap]m|UTC|GMT", ""), ("^$", "00:00"), (r"^(\d)", r"1970-01-01 \1")
    hours = 12 * matches(clocks, r"(?i) ?(0?\d|1[01]):.*pm.*") - 12 * matches(
        clocks, "(?i)12:.*am.*"
    )
    instants = _instants(clocks, f"(?i) ?{CLOCK}|", *rewrites)
    return instants - np.datetime64(0, "us") + hours.astype("timedelta64[h]")


def _instants(parts: Values, pattern: str, *rewrites: tuple[str, str]) -> Values:
    """The parts that match the pattern, rewritten and then read by pandas."""
    import pandas as pd

    text = pc.if_else(matches(parts, pattern), parts, None).cast(pa.large_string())
    for old, new in rewrites:
        text = pc.replace_substring_regex(text, old, new)
    spellings = text.to_numpy(zero_copy_only=False)
    instants = np.full(len(text), "NaT", "datetime64[us]")
    with warnings.catch_warnings(action="ignore"):
        for form in ("ISO8601", "mixed"):  # the second is slow, and reads the names of months
            todo = np.isnat(instants)
            read = pd.to_datetime(spellings[todo], format=form, utc=True, errors="coerce")
            instants[todo] = read.tz_localize(None).to_numpy()
    return instants
