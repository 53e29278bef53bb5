"""The figures that compare methods: their ranks, times and differences."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from harness.analysis.comparisons import Comparison
from harness.analysis.standings import LEADERS, Standings
from harness.report.figures.canvas import (
    ACROSS,
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALETTE,
    Axis,
    Chart,
    Line,
    Panel,
    Text,
    around,
    bars,
    file_stem,
    log_ticks,
    only_leading,
    round_ticks,
)
from harness.report.view import View
from harness.report.words.phrases import named, title, within_model
from harness.runtime.arrays import Floats, Mask
from harness.scoring.metrics import metric_named
from harness.words import printable, some

_CALLS: dict[str, dict[str, Any]] = {
    "better": {"colour": BLUE, "marker": "^"},
    "worse": {"colour": ORANGE, "marker": "v"},
    "equivalent": {"colour": GREEN, "marker": "s"},
    "undecided": {"colour": GREY, "marker": "o"},
}
_MOST_ROWS, _MOST_POINTS, _MOST_MODELS = 12, 300, 20


def ranking_charts(view: View) -> Iterator[Chart]:
    standings = view.verdict.standings
    if len(standings.methods) < 2:
        return
    names = [named(method, view.scores, view.metric) for method in standings.methods]
    if not view.scores.is_single:
        yield _rank_chart("ranks", "Mean ranks", standings, names, _MOST_ROWS)
    yield time_chart(standings, names)


def model_charts(view: View) -> dict[str, Chart]:
    """By model, the rank diagram of its resamplers."""
    charts = {}
    for at, (model, found) in enumerate([*view.verdict.per_model.items()][:_MOST_MODELS], start=1):
        names, heading = [*map(within_model, found.methods)], f"Mean ranks with {printable(model)}"
        charts[model] = _rank_chart(file_stem("ranks", at, model), heading, found, names, LEADERS)
    return charts


def time_chart(standings: Standings, names: Sequence[str]) -> Chart:
    table, metric = standings.table.head(_MOST_POINTS), standings.scores.metric
    table = table.assign(
        seconds=table["seconds"].clip(lower=1e-4), is_partial=table.get("gaps", 0) > 0
    )
    # Means over different datasets cannot be compared, but gaps can.
    is_gap = not standings.scores.is_single
    table["height"] = table["gap" if is_gap else "mean"]
    front = _front(table, -table["gap"] if is_gap else metric_named(metric).merit(table["mean"]))
    listed = some([f"{printable(names[at])} ({at + 1})" for at in _numbered(table, front)], 12)
    caption = "The line joins the methods that no faster one beats"
    caption += f", such as {listed}, numbered by their places." if front else "."
    caption += " A hollow point lacks some datasets." * bool(table["is_partial"].any())
    caption += only_leading(len(table), len(names))
    panel = _time(table, front, "Gap in " * is_gap + title(metric), is_gap)
    return Chart("time", "Score against time", caption, [panel])


def difference_charts(view: View) -> Iterator[Chart]:
    if not (found := sorted(view.verdict.resampling_effects, key=lambda each: -each.gain)):
        return
    shown = found[:_MOST_ROWS]
    caption = (
        f"Each method less {printable(view.scores.no_resampling or '')} with the same model, with "
        "a 95% interval. Calls allow for the number of comparisons, so an interval can miss zero "
        f"and stay undecided.{only_leading(len(shown), len(found))}"
    )
    names = [named(each.method, view.scores, view.metric) for each in shown]
    panel = _differences(shown, title(view.metric), names)
    yield Chart("differences", "The effect of resampling", caption, [panel])


def _rank_chart(
    name: str, heading: str, standings: Standings, names: Sequence[str], most: int
) -> Chart:
    caption = (
        f"By {title(standings.scores.metric)}, with 95% intervals. A bar on the right joins "
        f"methods of which no two are shown to differ.{only_leading(most, len(names))}"
    )
    applies, count = standings.table["applies"], len(standings.datasets)
    names = [f"{n} ({a}/{count})" if a < count else n for n, a in zip(names, applies, strict=True)]
    caption += " A fraction counts the datasets that it applies to." * bool((applies < count).any())
    return Chart(name, heading, caption, [_ranks(standings, names[:most])])


def _ranks(standings: Standings, names: Sequence[str]) -> Panel:
    """Demšar's critical-difference diagram, set on its side so that it holds many methods."""
    table, baseline = standings.table.head(len(names)), standings.scores.study.spec.baseline
    is_baseline = np.array([baseline in method[:2] for method in standings.methods[: len(names)]])
    is_tied = table["tied"].to_numpy()
    ends = table[["mean_rank", "rank_low", "rank_high"]].to_numpy(float)
    lines = [
        *_intervals(ends, is_tied & ~is_baseline, "best or tied", BLUE, "o"),
        *_intervals(ends, ~is_tied & ~is_baseline, "behind", GREY, "o"),
        *_intervals(ends, is_baseline, "baseline", ORANGE, "D"),
    ]
    # Cut short, several groups may end on the last row. The longest stands for them.
    groups = [(first, min(last, len(table) - 1)) for first, last in standings.groups]
    groups = [*{last: (first, last) for first, last in reversed(groups) if first < last}.values()]
    (left, right), (firsts, lasts) = around(ends), np.reshape(groups, (-1, 2)).T
    step = (right - left) / max(20, 2 * len(groups))
    places = right + step * np.arange(len(groups), 0, -1)
    lines.append(bars(places, firsts - 0.2, lasts + 0.2, INK, 2.5, up=True))
    ticks = {at: label for at, label in round_ticks(left, right).items() if at >= 1}
    axis = Axis("Mean rank (1 is best)", left, right + step * (len(groups) + 0.5), ticks)
    return Panel(lines, axis, rows=names)


def _differences(found: Sequence[Comparison], metric: str, names: Sequence[str]) -> Panel:
    ends, calls = np.array([each.estimate for each in found]), np.array([e.call for e in found])
    lines = [Line([0, 0], ACROSS, GREY, width=0.8)]
    for call, style in _CALLS.items():
        lines += _intervals(ends, calls == call, call, **style)
    left, right = around(np.append(ends, 0))
    return Panel(lines, Axis(metric, left, right, round_ticks(left, right, 3)), rows=names)


def _intervals(ends: Floats, shown: Mask, label: str, colour: str, marker: Any) -> Iterator[Line]:
    """`ends` has a value, a low and a high for each row of the panel."""
    if shown.any():
        places, (values, low, high) = np.flatnonzero(shown), ends[shown].T
        yield bars(places, low, high, colour, 1.3)
        yield Line(values, places, colour, label, "", marker=marker)


def _front(table: pd.DataFrame, merits: Floats) -> list[int]:
    """The places of the methods that no faster one beats, from the fastest."""
    whole = table.assign(merit=merits)[~table["is_partial"]]
    whole = whole.sort_values(["seconds", "merit"], ascending=[True, False])
    return list(whole["merit"].cummax().drop_duplicates().index)


def _numbered(table: pd.DataFrame, front: list[int]) -> list[int]:
    """From the best down, those that lie far enough apart for a number each."""
    places = np.log(table["seconds"])
    room, kept = (np.ptp(places) + 1) / 9, front[-1:]
    for at in reversed(front):
        if places[kept[-1]] - places[at] > room:
            kept.append(at)
    return kept


def _time(table: pd.DataFrame, front: list[int], height: str, is_gap: bool) -> Panel:
    points, is_partial = (
        table[["seconds", "height"]].to_numpy(float),
        table["is_partial"].to_numpy(),
    )
    corners = points[front].repeat(2, axis=0)
    lines = [Line(corners[1:, 0], corners[:-1, 1], GREY, width=0.8)]
    # The commonest models, or else the leading resamplers, get a colour each.
    names = table["model" if table["model"].nunique() > 1 else "resampler"]
    colours = dict(zip(sorted(names.value_counts().index[: len(PALETTE)]), PALETTE, strict=False))
    kinds = [(name, colour, names.to_numpy() == name) for name, colour in colours.items()]
    if (is_other := ~names.isin(colours).to_numpy()).any():
        kinds.insert(0, ("others", GREY, is_other))
    style: dict[str, Any] = {"dashes": "", "marker": "o", "size": 5 if len(table) < 50 else 3.5}
    for name, colour, is_kind in kinds:
        whole, partial = points[is_kind & ~is_partial], points[is_kind & is_partial]
        lines.append(Line(whole[:, 0], whole[:, 1], colour, name, **style))
        lines.append(Line(partial[:, 0], partial[:, 1], colour, is_hollow=True, **style))

    fastest, slowest = points[:, 0].min() / 2, points[:, 0].max() * 2
    across = Axis(
        "CPU seconds per fold", fastest, slowest, log_ticks(fastest, slowest), is_log=True
    )
    low, high = around(points[:, 1], 0.12)
    up = Axis(height, high, low) if is_gap else Axis(height, low, high)
    numbers = [
        Text(points[at, 0], points[at, 1], str(at + 1), 2, 8) for at in _numbered(table, front)
    ]
    return Panel(lines, across, up, texts=numbers)
