"""What every figure is made of, and its layout in points. `svg` and `plotted` only draw that.

A figure is made of panels that are narrow enough to read on a phone. A page wraps them like words,
and a file sets them side by side.
"""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import Any, Literal, NamedTuple
from unicodedata import east_asian_width

import numpy as np
from numpy.typing import ArrayLike

from harness.words import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00")
BLUE, ORANGE, GREEN = PALETTE[:3]
INK, GREY, FAINT, PAPER = "#1c2430", "#858e99", "#e0e4e9", "#ffffff"
LINES: list[dict[str, Any]] = [
    {"colour": colour, "dashes": dashes}
    for colour, dashes in zip(PALETTE, ["-", "--", "-.", ":", "-", "--"], strict=True)
]
ACROSS = (-np.inf, np.inf)  # from one edge of the axes to the other

# At this width, 10-point text is over 10 pixels high on a screen of 390.
WIDTH, BOTTOM, RIGHT, LEGEND_LINE = 331, 40, 18, 14
_HEIGHT, _TOP, _LINE, _HANDLE, _NAME_WIDTH = 158, 9, 11, 33, 145
_NAME_LENGTH = 22  # characters in a line
# In DejaVu Sans, the widest of the usual fonts.
_WIDTHS = dict.fromkeys("fijlrt .,/()", 3.9) | dict.fromkeys("mwMW%@…", 9.8)


class Line(NamedTuple):
    """Points, joined unless `dashes` is empty. NaN leaves a gap. A label puts it in the legend."""

    x: Any
    y: Any
    colour: str
    label: str = ""
    dashes: Literal["", "-", "--", "-.", ":"] = "-"
    width: float = 1.5
    marker: Literal["", "o", "s", "D", "^", "v"] = ""
    size: float = 5
    is_hollow: bool = False


class Area(NamedTuple):
    """A faint polygon."""

    x: Any
    y: Any
    colour: str
    opacity: float


class Text(NamedTuple):
    """It ends so many points to the left of a place, and so many above it."""

    x: float
    y: float
    text: str
    left: float
    up: float


class Axis(NamedTuple):
    """What is left open is fitted to the marks. It runs backwards if `start` is the larger."""

    title: str = ""
    start: Any = None
    end: Any = None
    ticks: Mapping[float, str] | None = None
    is_log: bool = False
    is_percent: bool = False


class Panel(NamedTuple):
    """One pair of axes. Later marks lie on top."""

    marks: Sequence[Line | Area]
    x: Axis
    y: Axis = Axis()
    rows: Sequence[object] = ()  # names that make the vertical axis a list, from the top down
    texts: Sequence[Text] = ()


@dataclass(frozen=True)
class Chart:
    name: str  # what `Results.plot` calls it
    title: str
    caption: str
    panels: Sequence[Panel]
    stem: str = ""  # its file's name, if that says more than `name`


class Layout:
    """A panel with nothing left open, and the room to the `left` of its axes and on `top`."""

    def __init__(self, panel: Panel) -> None:
        self.x = x = _fitted(panel.x, [mark.x for mark in panel.marks])
        marks, self.texts = [*panel.marks], [*panel.texts]
        self.has_rows = bool(panel.rows)
        if self.has_rows:
            names = shortened(panel.rows, 3 * _NAME_LENGTH)
            wrapped = [*map(_wrapped, names)]
            self.y = y = Axis("", len(names) - 0.5, -0.5, {})
            marks.insert(0, bars(range(len(names)), *ACROSS, FAINT, 0.6))
            self.texts += [
                Text(x.start, row, line, 5, _LINE * ((len(lines) - 1) / 2 - at))
                for row, lines in enumerate(wrapped)
                for at, line in enumerate(lines)
            ]
            self.left = 9 + _widest(line for lines in wrapped for line in lines)
            self.height = (4 + (_LINE + 1) * max(map(len, wrapped))) * len(names)
        else:
            self.y = y = _fitted(panel.y, [mark.y for mark in panel.marks])
            self.left, self.height = 27 + _widest((y.ticks or {}).values()), _HEIGHT
        self.width = WIDTH - self.left - RIGHT
        self.marks = [
            each._replace(x=_to_edges(each.x, x), y=_to_edges(each.y, y)) for each in marks
        ]
        self.legend = _legend(
            [each for each in self.marks if isinstance(each, Line) and each.label]
        )
        self.top = _TOP + (4 + LEGEND_LINE * len(self.legend[0]) if self.legend else 0)


def bars(
    places: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, width: float, up: bool = False
) -> Line:
    """A straight line from `low` to `high` at each place, across or `up`."""
    places, low, high, gap = np.broadcast_arrays(places, low, high, np.nan)
    along, at = (np.ravel([*ends, gap], "F") for ends in ((low, high), (places, places)))
    return Line(*((at, along) if up else (along, at)), colour, width=width)


def band(x: ArrayLike, low: Any, high: Any, colour: str, opacity: float) -> Iterator[Area]:
    """Between two curves, over each stretch where both are known."""
    known = np.flatnonzero(np.isfinite(low) & np.isfinite(high))
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        there_and_back = np.take(x, np.append(run, run[::-1]))
        yield Area(there_and_back, np.append(low[run], high[run[::-1]]), colour, opacity)


def around(values: ArrayLike, margin: float = 0.05) -> tuple[float, float]:
    """The ends of an axis that shows these."""
    known = np.asarray(values, float)[np.isfinite(values)]
    low, high = (known.min(), known.max()) if len(known) else (0, 0)
    room = margin * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
    return float(low - room), float(high + room)


def round_ticks(
    low: float, high: float, most: int = 5, is_percent: bool = False
) -> dict[float, str]:
    """Round numbers that cut a range into at most so many parts, or more if two need that."""
    least = (high - low) / most * (1 - 1e-9)
    power = floor(log10(least))
    factor = next(each for each in (1, 2, 2.5, 5, 10) if each * 10.0**power >= least)
    step, digits = factor * 10.0**power, max((factor == 2.5) - (factor == 10) - power, 0)
    ticks = [at * step for at in range(ceil(low / step - 1e-9), floor(high / step + 1e-9) + 1)]
    if len(ticks) < 2:  # one would show no scale
        return round_ticks(low, high, most + 1, is_percent)
    return {
        at: (f"{100 * at:g}%" if is_percent else f"{at:,.{digits}f}").replace("-", "−")
        for at in ticks
    }


def log_ticks(low: float, high: float) -> dict[float, str]:
    """Round numbers for a logarithmic axis: at least two, if it spans a factor of four."""
    powers = 10.0 ** np.arange(floor(log10(low)), ceil(log10(high)) + 1)
    factors = [1] if high >= 300 * low else [1, 3] if high >= 10 * low else [1, 2, 3, 5]
    return {at: f"{at:g}" for at in np.outer(powers, factors).ravel().tolist() if low <= at <= high}


def file_stem(*parts: object) -> str:
    """Include a position, which keeps apart names that differ only in what a file's cannot hold."""
    return "-".join(word for part in parts for word in re.findall(r"\w+", str(part)[:60], re.ASCII))


def only_leading(most: int, count: int) -> str:
    """The end of a caption, if the figure leaves some methods out."""
    return f" The leading {most:,} of {count:,}." * (most < count)


def shortened(names: Iterable[object], most: int = 50) -> list[str]:
    """Long names lose their middle, unless that would make two alike."""
    whole, half = [printable(str(name)) for name in names], most // 2
    short = [n if len(n) <= most else f"{n[: half - 1]}…{n[-half:]}" for n in whole]
    counts = Counter(short)
    return [s if counts[s] == 1 else name for s, name in zip(short, whole, strict=True)]


def column_width(column: Sequence[Line]) -> float:
    """In a legend."""
    return _HANDLE + _widest(line.label for line in column)


def _widest(texts: Iterable[str]) -> float:
    """An estimate, since the reader's browser picks the font."""

    def width(letter: str) -> float:
        usual = 10 if east_asian_width(letter) in "WF" else 7.5 if letter.isupper() else 6.3
        return _WIDTHS.get(letter, usual)

    return max((round(sum(map(width, text)), 1) for text in texts), default=0)


def _wrapped(name: str) -> list[str]:
    tries = (textwrap.wrap(name, length) or [""] for length in range(_NAME_LENGTH, 0, -1))
    return next(lines for lines in tries if _widest(lines) <= _NAME_WIDTH)


def _fitted(axis: Axis, values: Sequence[Any]) -> Axis:
    known = np.concatenate([[], *values])
    low, high = np.exp(around(np.log(known))) if axis.is_log else around(known)
    start, end = low if axis.start is None else axis.start, high if axis.end is None else axis.end
    if not abs(end - start) > 0:
        start, end = around([start])
    usual = round_ticks(min(start, end), max(start, end), is_percent=axis.is_percent)
    ticks = usual if axis.ticks is None else axis.ticks
    return axis._replace(start=start, end=end, ticks=ticks)


def _to_edges(values: Any, axis: Axis) -> Any:
    values = np.asarray(values, float)
    return np.where(np.isinf(values), values.clip(*sorted([axis.start, axis.end])), values)


def _legend(lines: list[Line]) -> list[list[Line]]:
    """In as many columns as there is room for."""
    names, columns = shortened(line.label for line in lines), []
    lines = [line._replace(label=name) for line, name in zip(lines, names, strict=True)]
    for count in range(len(lines), 0, -1):
        columns = [[lines[at] for at in part] for part in np.array_split(range(len(lines)), count)]
        if sum(map(column_width, columns)) < WIDTH:
            break
    return columns
