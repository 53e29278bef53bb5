"""The figures that follow methods over the levels of a sweep, or over kinds of data."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from harness.analysis.scores import Method, by_model, distinct, methods_in
from harness.analysis.slices import Slice
from harness.analysis.uncertainty import Estimate
from harness.report.figures.canvas import (
    LINES,
    Area,
    Axis,
    Chart,
    Line,
    Panel,
    around,
    band,
    only_leading,
)
from harness.report.tables.slices import TRAITS, extent
from harness.report.view import View
from harness.report.words.phrases import named, title
from harness.report.words.sweep import STRESSES
from harness.runtime.arrays import Floats

_MOST_LEADERS, _MOST_SWEPT = 4, 24


def trait_charts(view: View) -> Iterator[Chart]:
    ranked, baseline = view.verdict.standings.methods, view.study.spec.baseline
    for trait, thirds in view.verdict.slices.items():
        whole = methods_in(view.verdict.ranks.query("gaps == 0"))
        firsts = [method for third in thirds for method in third.standings.methods[:1]]
        firsts += [method for method in ranked if baseline in method[:2]][:1]
        shown = distinct([*firsts, *filter(None, [view.verdict.choice]), *whole], view.metric)[
            :_MOST_LEADERS
        ]
        lines = _lines(view, shown, [_ranks_of(third) for third in thirds])
        caption = "The leaders in each third of the datasets, with 95% intervals."
        panel = _by_trait(trait, thirds, lines)
        yield Chart(f"by-{trait}", f"Mean rank by {trait}", caption, [panel])


def sweep_charts(view: View) -> Iterator[Chart]:
    """A panel for each model's resamplers, and one for the models that ran in a single way."""
    if not (sweep := view.verdict.sweep) or not (vary := view.study.spec.vary):
        return
    ranked, levels = view.verdict.standings.methods, [level.estimates for level in sweep]
    models = by_model(sorted(ranked[:_MOST_SWEPT], key=view.scores.row.__getitem__)).values()
    groups = [methods for methods in models if len(methods) > 1]
    groups.append([methods[0] for methods in models if len(methods) == 1])
    panels = [
        _lines(view, group[at : at + len(LINES)], levels)
        for group in groups
        for at in range(0, len(group), len(LINES))
    ]
    scores = np.ravel([ends for lines in panels for ends in lines.values()])
    stress, metric = STRESSES[vary.key], title(view.metric)
    values = [level.value for level in sweep]
    ticks = {value: f"{value:g}" for value in values[:: -(-len(values) // 7)]}
    # The panels share their scales.
    axes = (
        Axis(stress.axis, ticks=ticks, is_log=vary.key == "imbalance"),
        Axis(metric, *around(scores)),
    )
    caption = "The bands are 95% intervals."
    if not sweep[0].standings.scores.is_single:
        caption += " They leave out how hard each source is."
    yield Chart(
        "sweep",
        f"{metric} against {stress.name}",
        caption + only_leading(_MOST_SWEPT, len(ranked)),
        [Panel([*_bands(values, lines)], *axes) for lines in panels],
    )


def _ranks_of(part: Slice) -> dict[Method, Estimate]:
    rows = part.standings.table[["mean_rank", "rank_low", "rank_high"]].to_numpy(float)
    return {
        method: Estimate(*row) for method, row in zip(part.standings.methods, rows, strict=True)
    }


def _lines(
    view: View, methods: Sequence[Method], levels: Sequence[Mapping[Method, Estimate]]
) -> dict[str, Floats]:
    """By each method's name, a row of (value, low, high) for each level."""
    metric = view.metric
    known = [{method.seen_by(metric): each for method, each in level.items()} for level in levels]
    return {
        named(method, view.scores, metric): np.array(
            [level.get(method.seen_by(metric), [np.nan] * 3) for level in known]
        )
        for method in methods
    }


def _bands(places: Sequence[float], lines: dict[str, Floats]) -> Iterator[Line | Area]:
    for (name, ends), style in zip(lines.items(), LINES, strict=False):
        yield from band(places, ends[:, 1], ends[:, 2], style["colour"], 0.13)
        yield Line(places, ends[:, 0], label=name, marker="o", size=3.5, **style)


def _by_trait(trait: str, thirds: Sequence[Slice], lines: dict[str, Floats]) -> Panel:
    ticks: dict[float, str] = {at: extent(trait, third) for at, third in enumerate(thirds)}
    across = Axis(TRAITS[trait].axis, -0.4, len(thirds) - 0.6, ticks)
    ranks = Axis("Mean rank", around([*lines.values()])[1], 0.5)
    return Panel([*_bands(range(len(thirds)), lines)], across, ranks)
