"""A chart as matplotlib's figure, for the user to change or to save."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from harness.report.figures.canvas import (
    BOTTOM,
    GREY,
    INK,
    PAPER,
    WIDTH,
    Area,
    Chart,
    Layout,
    Line,
    Panel,
)
from harness.report.figures.svg import svg

_STYLE: Any = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], GREY),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    "font.size": 10,
    "lines.solid_capstyle": "butt",
    "path.snap": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "",  # so that ids are the same every time
    "text.parse_math": False,
}
_SPACING: Any = {"handlelength": 1.6, "handletextpad": 0.3, "columnspacing": 1, "labelspacing": 0.3}
_NO_METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}


def figure_of(chart: Chart) -> Figure:
    """It shows itself in a notebook, with or without pyplot."""
    with _styled():
        figure = _figure(chart.panels)
    figure._repr_html_ = lambda: "".join(map(svg, chart.panels))  # type: ignore[method-assign]
    return figure


def content_of(chart: Chart, suffix: str) -> bytes:
    """As a pdf, png or svg file."""
    file, metadata = io.BytesIO(), _NO_METADATA.get(suffix)
    with _styled():
        _figure(chart.panels).savefig(file, format=suffix, dpi=200, metadata=metadata)
    return file.getvalue()


def _figure(panels: Sequence[Panel]) -> Figure:
    layouts = [*map(Layout, panels)]
    across, up = WIDTH * len(panels), max(BOTTOM + on.height + on.top for on in layouts)
    figure = Figure((across / 72, up / 72))
    for at, on in enumerate(layouts):
        box = (at * WIDTH + on.left) / across, BOTTOM / up, on.width / across, on.height / up
        _draw(figure.add_axes(box), on)
    return figure


def _draw(axes: Axes, on: Layout) -> None:
    for name, axis, drawn in (("x", on.x, axes.xaxis), ("y", on.y, axes.yaxis)):
        axes.set(**{f"{name}scale": "log" if axis.is_log else "linear", f"{name}label": axis.title})
        drawn.set_ticks([*(axis.ticks or {})], [*(axis.ticks or {}).values()])
    axes.set(xlim=(on.x.start, on.x.end), ylim=(on.y.start, on.y.end))
    axes.minorticks_off()
    axes.xaxis.set_label_coords(0.5, -22 / on.height)
    axes.yaxis.set_label_coords((14 - on.left) / on.width, 0.5)
    axes.spines["left"].set_visible(not on.has_rows)
    for mark in on.marks:
        if isinstance(mark, Area):
            axes.fill(mark.x, mark.y, color=mark.colour, alpha=mark.opacity, lw=0)
        else:
            axes.add_line(_line(mark))
    placed: Any = {"textcoords": "offset points", "ha": "right", "va": "center"}
    for x, y, text, left, up in on.texts:
        axes.annotate(text, (x, y), (-left, up), annotation_clip=False, **placed)
    if lines := [line for column in on.legend for line in column]:
        above = (WIDTH / 2 - on.left) / on.width, 1
        placed = {"loc": "lower center", "bbox_to_anchor": above, "ncols": len(on.legend)}
        labels = [f" {line.label}" for line in lines]  # or one that starts with _ may be hidden
        axes.legend([*map(_line, lines)], labels, borderpad=0, **placed, **_SPACING)


def _line(line: Line) -> Line2D:
    face = PAPER if line.is_hollow else line.colour
    marker: Any = {"marker": line.marker, "markersize": line.size, "markerfacecolor": face}
    stroke: Any = {"color": line.colour, "linewidth": line.width, "linestyle": line.dashes}
    return Line2D(line.x, line.y, label=line.label, **stroke, **marker)


@contextmanager
def _styled() -> Iterator[None]:
    with mpl.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        yield
