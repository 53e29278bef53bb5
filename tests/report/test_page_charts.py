"""The curves against scikit-learn and the ranking, and the figures as files."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from made_up import noisy, study_of
from matplotlib.figure import Figure
from matplotlib.textpath import TextPath
from sklearn.metrics import precision_recall_curve
from support import make_data, save

from harness.analysis.curves import RECALLS, SHARES, explorer_of, gain_curves, precision_curves
from harness.analysis.verdict import Verdict
from harness.errors import HarnessError
from harness.report.figures.canvas import BLUE, Axis, Line, Panel, log_ticks, round_ticks
from harness.report.figures.catalog import _charts, plot, save_figures
from harness.report.figures.plotted import figure_of
from harness.report.figures.svg import svg
from harness.report.page.html import page

COSTS = {"costs": {"miss": 30, "review": 4}}


@pytest.fixture(scope="module")
def paper():
    """Two models on 24 datasets. "ours" wins where the imbalance is high, and "smote" elsewhere."""
    cells = {}
    for (dataset, resampler, _), scores in noisy({"none": 0, "smote": 0.1, "ours": 0}, 24).items():
        gain = 0.2 * (resampler == "ours" and int(dataset[1:]) >= 16)
        cells[dataset, resampler, "<linear>"] = scores + gain
        cells[dataset, resampler, "tree"] = scores - 0.05
    study = study_of(cells, baseline="ours")
    for at, (name, about) in enumerate(study.record.datasets.items()):
        study = study.with_facts(name, profile=replace(about.profile, imbalance_ratio=10.0 + at))
    return study


@pytest.mark.parametrize(
    ("settings", "threshold", "model"),
    [
        ({}, {"tune": "f1"}, "logistic"),
        ({"capacity": 0.125}, "default", "naive_bayes"),
        ({"prevalence": 0.05}, {"recall": 0.8}, "logistic"),
        ({"prevalence": 0.1, **COSTS}, {"top": 0.1}, "logistic"),
        ({"capacity": 0.3, **COSTS}, 0.125, "logistic"),
    ],
)
def test_the_explorer_equals_a_run_at_its_settings(run, tmp_path, settings, threshold, model):
    data = save(tmp_path, *make_data(rows=500), **settings)
    cv = {"folds": 3, "repeats": 2, "weighted": "capacity" in settings}
    results = run(datasets=[data], models=[model], thresholds=[threshold], cv=cv)
    explorer = explorer_of(results._study, results.verdict.outcome)
    assert explorer.advised[1] == settings.get("capacity", 0.1 if "costs" in settings else 1)
    for cutoff, capacity in ((0.13, 1), (0.4, 0.07)):
        other = results.rescore(thresholds=[cutoff], capacity=capacity).verdict.outcome
        place, folds = explorer.cutoffs.tolist().index(cutoff), []
        for queue, reaching in zip(explorer.queues, explorer.reaching, strict=True):
            folds.append(queue.after(min(reaching[place], queue.within(capacity))))
        expected = [
            *np.divide(other.counts[:2], other.batch),
            *map(other.mean, ["precision", "recall"]),
        ]
        expected.append(other.mean("savings") if "costs" in settings else 0)
        assert explorer.weights @ np.array(folds) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("model", ["logistic", "knn"])  # whose scores tie
def test_curves_agree_with_scikit_learn_on_weighted_rows(run, tmp_path, model):
    results = run(datasets=[save(tmp_path, *make_data(), prevalence=0.05)], models=[model])
    outcome, expected = results.verdict.outcome, []
    for _, fold in results.predictions().groupby("fold"):
        weights = np.where(fold["y_true"], 0.05, 0.95) / np.bincount(make_data()[1])[fold["y_true"]]
        precision, recall, _ = precision_recall_curve(
            fold["y_true"], fold["score"], sample_weight=weights
        )
        expected.append([precision[recall >= level - 1e-9][-1] for level in RECALLS])
    (found,) = precision_curves(results._study, outcome.cell).values()
    np.testing.assert_allclose(found, np.mean(expected, axis=0))
    gains = gain_curves(results._study, outcome)["score"]
    assert (gains.flagged <= SHARES + 1e-9).all()
    assert (gains.recall[-1], gains.caught[-1]) == pytest.approx((1, outcome.prevalence))


def test_one_datasets_figures_keep_their_names(run, tmp_path):
    data = save(tmp_path, *make_data(), **COSTS) | {"name": "a/b"}
    results = run(datasets=[data], resamplers=["none", "class_weight"], thresholds=["cost"])
    stems = {path.stem for path in results.save_figures(tmp_path / "figures", "svg")}
    assert stems == {
        "time",
        "differences",
        "gains",
        "columns",
        "1-savings",
        "1-risks",
        "1-a-b-curves",
    }
    assert len(results.plot("risks").axes) == 2
    assert isinstance(results.plot("gains"), Figure)
    with pytest.raises(HarnessError, match='Did you mean "curves"'):
        results.plot("curve")


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG")])
@pytest.mark.filterwarnings("error")
def test_a_studys_figures_are_saved_and_an_edited_one_is_spared(paper, tmp_path, suffix, start):
    paths = save_figures(paper, tmp_path, suffix)
    stems = ["ranks", "time", "ranks-1-linear", "ranks-2-tree", "by-imbalance", "differences"]
    assert [path.stem for path in paths] == stems
    assert all(path.read_bytes().startswith(start) for path in paths)
    paths[-1].write_text("edited")
    with pytest.raises(HarnessError, match="left alone"):
        save_figures(paper, tmp_path, suffix)
    assert paths[-1].read_text() == "edited"


def test_the_rank_diagram_shows_the_ranks_and_joins_the_tied(paper):
    table, (axes,) = Verdict(paper).per_model["tree"].table, plot(paper, "ranks-2-tree", ()).axes
    points = sorted(
        (y, x) for line in axes.lines if line.get_marker() for x, y in line.get_xydata()
    )
    assert [x for _, x in points] == table["mean_rank"].tolist()
    assert [text.get_text() for text in axes.texts] == table["resampler"].tolist()
    top, bottom, _ = axes.lines[-1].get_ydata()
    assert (round(top), round(bottom)) == (1, 2)  # "none" and "ours", which are alike with the tree


def test_the_page_puts_each_point_and_tick_where_matplotlib_does(paper):
    for chart in _charts(paper, ()):
        figure, (panel,) = figure_of(chart), chart.panels
        figure.set_dpi(72)
        (axes,), drawn = figure.axes, ElementTree.fromstring(svg(panel))
        steps = "".join(path.get("d") for path in drawn.find("svg"))
        found = np.array(re.findall(r"M([\d.]+) ([\d.]+)m", steps), float)
        points = np.vstack([line.get_xydata() for line in axes.lines if line.get_marker()])
        expected = axes.transData.transform(points) * [1, -1] + [0, figure.bbox.height]
        np.testing.assert_allclose(found, expected, atol=0.06)
        texts = {(text.text, float(text.get("x"))) for text in drawn.iter("text")}
        for tick in axes.get_xticklabels():
            x = axes.transData.transform((tick.get_position()[0], 1))[0]
            assert any(text == tick.get_text() and abs(at - x) < 0.06 for text, at in texts)


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6), st.sampled_from([3, 5]))
@example(-8.4, 16.9, 3)
def test_ticks_are_few_and_say_where_they_stand(low, length, most):
    ticks = round_ticks(low, low + length, most)
    assert 2 <= len(ticks) <= 6
    said = [float(text.replace("−", "-").replace(",", "")) for text in ticks.values()]
    assert said == pytest.approx([*ticks], abs=1e-5 * length)


@given(st.floats(1e-5, 1e3), st.floats(4, 1e4))
@example(0.0031, 4)
def test_an_axis_of_times_shows_its_scale(low, factor):
    ticks = log_ticks(low, low * factor)
    assert 2 <= len(ticks) <= 6
    assert [*map(float, ticks.values())] == pytest.approx([*ticks])


@pytest.mark.parametrize(
    "name",
    ["NUMBER_OF_MONTHS_WITH_OVERDRAWN_ACCOUNT", "mwm" * 9, "GRÖSSE_DER_WOHNUNG", "amount", "M"],
)
def test_a_name_in_wide_letters_stays_inside_its_chart(name):
    panel = Panel([Line([0, 1], [0, 0], BLUE)], Axis(), rows=[name])
    lines = [e for e in ElementTree.fromstring(svg(panel)) if e.get("text-anchor") == "end"]
    assert "".join(line.text for line in lines) == name
    for line in lines:
        assert TextPath((0, 0), line.text, size=10).get_extents().x1 <= float(line.get("x"))


def test_each_third_of_the_datasets_is_ranked_by_itself(paper):
    ((trait, thirds),) = Verdict(paper).slices.items()  # the other traits do not vary
    assert trait == "imbalance"
    assert [(third.low, third.high) for third in thirds] == [(10, 17), (18, 25), (26, 33)]
    assert [third.standings.methods[0].resampler for third in thirds] == ["smote", "smote", "ours"]
    assert "Common rows per rare row: 26–33 (8 datasets)" in page(paper)


def test_a_score_that_no_threshold_changes_is_drawn_at_the_untuned_time():
    cells = noisy({"none": 0, "smote": 0.1})
    for names, scores in list(cells.items()):
        cells[*names, "tuned_f1"] = {"pr_auc": scores, "f1": scores + 0.1}
    study = study_of(cells)
    study.folds.loc[study.folds["threshold"] == "tuned_f1", "seconds"] = 5
    seconds = [x for line in plot(study, "time", ()).axes[0].lines for x in line.get_xdata()]
    assert set(np.round(seconds, 6)) == {0.1}
