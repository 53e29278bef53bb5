"""All of a report's figures, as files or as matplotlib's own objects."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from harness import outputs
from harness.errors import HarnessError, suggest
from harness.report.figures.canvas import Chart
from harness.report.figures.choice import choice_charts
from harness.report.figures.levels import sweep_charts, trait_charts
from harness.report.figures.plotted import content_of, figure_of
from harness.report.figures.study import difference_charts, model_charts, ranking_charts
from harness.report.figures.svg import svg
from harness.report.view import View
from harness.results.study import Study

SUFFIXES = ("pdf", "png", "svg")


class Figures(list[Figure]):
    """A list that a notebook shows as pictures."""

    def __init__(self, charts: Sequence[Chart]) -> None:
        super().__init__(map(figure_of, charts))
        self._charts = charts

    def _repr_html_(self) -> str:
        return "".join(
            f"<h4>{escape(c.title)}</h4>{''.join(map(svg, c.panels))}" for c in self._charts
        )


def plot(study: Study, name: str | None, datasets: Sequence[str]) -> Figure | Figures:
    charts = _charts(study, datasets)
    if name is None:
        return Figures(charts)
    for chart in charts:
        if name in (chart.name, chart.stem):
            return figure_of(chart)
    names = [*dict.fromkeys(chart.name for chart in charts)]
    raise HarnessError(f'these results have no figure "{name}".{suggest(name, names)}')


def save_figures(
    study: Study, folder: Path, suffix: str, datasets: Sequence[str] = (), force: bool = False
) -> list[Path]:
    """Writes none of the files if one of them may not be replaced."""
    if suffix not in SUFFIXES:
        raise HarnessError(f'unknown format "{suffix}" for figures.{suggest(suffix, SUFFIXES)}')
    charts = {folder / f"{c.stem or c.name}.{suffix}": c for c in _charts(study, datasets)}
    for path in charts:
        outputs.require_writable(path, force=force)
    for path, chart in charts.items():
        outputs.write(path, content_of(chart, suffix), force=force)
    return list(charts)


def _charts(study: Study, datasets: Sequence[str]) -> list[Chart]:
    view = View(study)
    outcomes = view.outcomes(datasets) or view.outcomes(view.scores.datasets[:1])
    for outcome in outcomes if datasets else ():
        if outcome.review is None:
            raise HarnessError(
                f"the figures of {outcome.cell.dataset} need its predictions, which are not in "
                "fits.sqlite. Run the spec again to make them."
            )
    charts = [*ranking_charts(view), *model_charts(view).values(), *trait_charts(view)]
    charts += [*sweep_charts(view), *difference_charts(view)]
    return charts + [chart for outcome in outcomes for chart in choice_charts(view, outcome)]
