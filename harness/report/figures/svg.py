"""A panel as markup for a page. matplotlib would take a second over a study's dozen."""

from collections.abc import Iterator
from html import escape

import numpy as np

from harness.report.figures import canvas
from harness.report.figures.canvas import GREY, INK, PAPER, WIDTH, Area, Axis, Layout, Line, Panel
from harness.runtime.arrays import Floats

# These follow the theme, through the variables of page.css.
_THEMED = {INK: "ink", canvas.FAINT: "line", PAPER: "paper"}
_THEMED |= {canvas.BLUE: "blue", canvas.ORANGE: "orange"}
_DASHES = {"-": (), "--": (3.7, 1.6), "-.": (6.4, 1.6, 1, 1.6), ":": (1, 1.65)}  # in widths
# From a marker's centre, by its radius and its size.
_MARKERS = {
    "o": "m-{0} 0a{0} {0} 0 1 0 {1} 0a{0} {0} 0 1 0-{1} 0",
    "s": "m-{0}-{0}h{1}v{1}h-{1}z",
    "D": "m-{2} 0l{2} {2} {2}-{2}-{2}-{2}z",
    "^": "m0-{0}l{0} {1}h-{1}z",
    "v": "m0 {0}l{0}-{1}h-{1}z",
}


def svg(panel: Panel) -> str:
    on = Layout(panel)
    tall = on.top + on.height + canvas.BOTTOM
    inner = on.left, on.top, on.width, on.height
    box = 'x="{0:g}" y="{1}" width="{2:g}" height="{3}" viewBox="{0:g} {1} {2:g} {3}"'.format(
        *inner
    )
    marks = (_mark(each._replace(x=_x(on, each.x), y=_y(on, each.y))) for each in on.marks)
    return (
        f'<svg width="{WIDTH}pt" height="{tall}pt" viewBox="0 0 {WIDTH} {tall}" '
        f'style="font:10px sans-serif;fill:{_themed(INK)}">'
        f"{_path(f'M0 0H{WIDTH}V{tall}H0z', fill=PAPER)}<svg {box}>{''.join(marks)}</svg>"
        f"{''.join([*_axes(on), *_legend(on)])}</svg>"
    )


def _axes(on: Layout) -> Iterator[str]:
    bottom, middle = on.top + on.height, on.top + on.height / 2
    lines = f"M{on.left:g} {bottom}h{on.width:g}"
    lines += "" if on.has_rows else f"M{on.left:g} {bottom}V{on.top}"
    for at, label in (on.x.ticks or {}).items():
        lines += f"M{_x(on, at):.1f} {bottom}v3.5"
        yield _text(label, _x(on, at), bottom + 12, "middle")
    for at, label in (on.y.ticks or {}).items():
        lines += f"M{on.left:g} {_y(on, at):.1f}h-3.5"
        yield _text(label, on.left - 7, _y(on, at), "end")
    yield _path(lines, stroke=GREY, width=0.8)
    yield _text(on.x.title, on.left + on.width / 2, bottom + 27, "middle")
    if on.y.title:
        yield f'<g transform="rotate(-90)">{_text(on.y.title, -middle, 9, "middle")}</g>'
    for each in on.texts:
        yield _text(each.text, _x(on, each.x) - each.left, _y(on, each.y) - each.up, "end")


def _legend(on: Layout) -> Iterator[str]:
    left = max(WIDTH - sum(map(canvas.column_width, on.legend)), 0) / 2 + 5
    for column in on.legend:
        for row, line in enumerate(column, start=1):
            y = canvas.LEGEND_LINE * row
            yield _mark(line._replace(x=[left, left + 16], y=[y, y], marker=""))
            yield _mark(line._replace(x=[left + 8], y=[y], dashes=""))
            yield _text(line.label, left + 22, y, "start")
        left += canvas.column_width(column)


def _mark(mark: Line | Area) -> str:
    points = [f"{x:.1f} {y:.1f}" for x, y in np.column_stack(mark[:2]).tolist()]
    runs = "|".join("\n" if "nan" in point else point for point in points).split("\n")
    joined = "".join(f"M{run.strip('|').replace('|', ' ')}" for run in runs if run.strip("|"))
    if isinstance(mark, Area):
        return _path(joined, fill=mark.colour, more=f";opacity:{mark.opacity}")
    markup = ""
    if mark.dashes:
        dashes = " ".join(f"{mark.width * each:g}" for each in _DASHES[mark.dashes])
        more = ";stroke-linejoin:round" + f";stroke-dasharray:{dashes}" * bool(dashes)
        markup = _path(joined, stroke=mark.colour, width=mark.width, more=more)
    if mark.marker:
        shape = _MARKERS[mark.marker].format(mark.size / 2, mark.size, round(mark.size * 0.7, 1))
        shapes = "".join(f"M{point}{shape}" for point in points if "nan" not in point)
        markup += _path(shapes, PAPER if mark.is_hollow else mark.colour, mark.colour)
    return markup


def _path(
    steps: str, fill: str = "none", stroke: str = "none", width: float = 1, more: str = ""
) -> str:
    style = f"fill:{_themed(fill)};stroke:{_themed(stroke)};stroke-width:{width}{more}"
    return f'<path d="{steps}" style="{style}"/>' if steps else ""


def _text(text: str, x: float | Floats, middle: float | Floats, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{middle + 3.5:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _themed(colour: str) -> str:
    return f"var(--{_THEMED[colour]}, {colour})" if colour in _THEMED else colour


def _x(on: Layout, values: float | Floats) -> Floats:
    return on.left + on.width * _share(on.x, values)


def _y(on: Layout, values: float | Floats) -> Floats:
    return on.top + on.height * (1 - _share(on.y, values))


def _share(axis: Axis, values: float | Floats) -> Floats:
    """How far along the axis these lie."""
    start, end, at = (np.log(v) if axis.is_log else v for v in (axis.start, axis.end, values))
    return np.asarray((at - start) / (end - start))
