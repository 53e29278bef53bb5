"""The figures of one dataset's choice: what it finds and saves, and whether its risks hold."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from harness.analysis.curves import RECALLS, SHARES, Flags, gain_curves, precision_curves
from harness.analysis.outcome import Outcome
from harness.analysis.review import Band
from harness.analysis.scores import Method
from harness.report.figures.canvas import (
    ACROSS,
    BLUE,
    GREEN,
    GREY,
    INK,
    LINES,
    ORANGE,
    Area,
    Axis,
    Chart,
    Line,
    Panel,
    band,
    bars,
    file_stem,
)
from harness.report.view import View
from harness.runtime.arrays import Floats
from harness.words import printable

_ORDERS: dict[str, dict[str, Any]] = {
    "gain": {"label": "By expected gain", "colour": BLUE},
    "score": {"label": "By score", "colour": GREEN, "dashes": "--"},
    "amount": {"label": "By amount alone", "colour": ORANGE, "dashes": "-."},
}


def choice_charts(view: View, outcome: Outcome) -> Iterator[Chart]:
    """Without the stored predictions there is only the chart of the columns."""
    dataset, review = outcome.cell.dataset, outcome.review
    about, position = view.about[dataset], view.scores.datasets.index(dataset) + 1
    rare = f'"{printable(about.classes[about.rare])}"'

    def chart(name: str, title: str, caption: str, *panels: Panel) -> Chart:
        if view.scores.is_single and name in ("gains", "columns"):
            return Chart(name, title, caption, panels)
        stem = file_stem(position, dataset if name == "curves" else "", name)
        where = "" if view.scores.is_single else f" in {printable(dataset)}"
        return Chart(name, title + where, caption, panels, stem)

    curves, capacity = gain_curves(view.study, outcome), view.study.entry(dataset).capacity
    if curves:
        yield chart(
            "gains",
            "What reviewing the top rows finds",
            f"The share of the {rare} rows that is found among the rows that score highest.",
            _gains(curves["score"]),
        )
    if curves and view.study.entry(dataset).costs:
        yield chart(
            "savings",
            "What reviewing the top rows saves",
            "Each line takes the rows in its own order, with no cut-off.",
            _savings(curves, capacity),
        )
    if precisions := precision_curves(view.study, outcome.cell):
        yield chart(
            "curves",
            "Precision against recall",
            f"For {rare}, by the choice and by the leaders. Higher is better.",
            _precisions(precisions),
        )
    if len(columns := outcome.importance.query("value > 0.005").head(10)):
        yield chart(
            "columns",
            "The columns that matter most",
            "Each column's share of the variation in the scores, by a small model that imitates "
            "them. If one of these is known only after the outcome, drop it.",
            _columns(columns),
        )
    if review and review.has_risks:
        yield chart(
            "risks",
            "Calibration plot and decision curve",
            "Risks are right where the points lie on the diagonal. The model is worth using at "
            "the risks where its net benefit is above both plain policies. Intervals are 95%.",
            _calibration(review.reliability()),
            _benefit(review.decision_curve()),
        )


def _shares(title: str, end: float | None = None) -> Axis:
    return Axis(title, 0, end, is_percent=True)


def _straight(x: float, y: float, label: str) -> Line:
    """From the origin to a point."""
    return Line([0, x], [0, y], GREY, label, width=0.9)


def _gains(flags: Flags) -> Panel:
    lines = Line(SHARES, flags.recall, BLUE, "By score"), _straight(1, 1, "At random")
    return Panel(lines, _shares("Rows reviewed", 1), _shares("Recall", 1.03))


def _savings(curves: dict[str, Flags], capacity: float | None) -> Panel:
    """It ends some way past the peak and the capacity, where there is nothing left to decide."""
    first = next(iter(curves.values())).savings
    end = min(max(2 * SHARES[first.argmax()], 2 * (capacity or 0), 0.02), 1)
    shown = slice(SHARES.searchsorted(end) + 1)
    lines = [Line(SHARES[shown], f.savings[shown], **_ORDERS[order]) for order, f in curves.items()]
    lines.append(_straight(end, end * first[-1], "At random"))
    if capacity:
        lines.append(Line([capacity] * 2, ACROSS, INK, "The capacity", ":", 0.8))
    return Panel(lines, _shares("Rows reviewed", end), Axis("Savings per row"))


def _precisions(curves: dict[Method, Floats]) -> Panel:
    lines = [
        Line(RECALLS, precision, label=f"{method.resampler} / {method.model}", **style)
        for (method, precision), style in zip(curves.items(), LINES, strict=False)
    ]
    return Panel(lines, _shares("Recall", 1), _shares("Precision"))


def _columns(columns: pd.DataFrame) -> Panel:
    places, (shares, low, high) = (
        range(len(columns)),
        columns[["value", "low", "high"]].to_numpy(float).T,
    )
    lines = bars(places, 0, shares, BLUE, 8), bars(places, low, high, INK, 1)
    return Panel(lines, _shares("Share of the variation"), rows=columns["column"].tolist())


def _calibration(found: Band) -> Panel:
    end = min(1.1 * np.nanmax([found.x, found.y, found.high]), 1.02)
    lines = [
        bars(found.x, found.low, found.high, BLUE, 1, up=True),
        Line(found.x, found.y, BLUE, "The model", marker="o"),
        _straight(end, end, "Right risks"),
    ]
    return Panel(lines, _shares("Predicted risk", end), _shares("Positive rows", end))


def _benefit(found: Band) -> Panel:
    rate = found.y[0]  # from a risk of 0 every row is flagged, and a false alarm costs nothing
    marks: list[Line | Area] = [
        *band(found.x, found.low, found.high, BLUE, 0.2),
        Line(found.x, found.y, BLUE, "The model"),
        Line(found.x, rate - (1 - rate) * found.x / (1 - found.x), ORANGE, "Flag all", "-."),
        Line(ACROSS, [0, 0], GREEN, "Flag none", "--"),
    ]
    benefits = Axis("Net benefit", -0.2 * rate, 1.2 * rate)
    return Panel(marks, _shares("Flagged from risk", found.x[-1]), benefits)
