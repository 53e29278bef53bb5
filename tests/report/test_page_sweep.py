"""A study with `vary`: its sentence, its table and its figure."""

import numpy as np
import pytest
from made_up import noisy, study_of
from scipy import stats
from support import make_data, save

from harness.report.figures.catalog import plot
from harness.report.formats import render
from harness.report.view import View

LEVELS = [0, 0.1, 0.2]


def swept(slope, datasets=8, absent=()):
    """ "smote" starts 0.05 ahead of "none", and loses `slope` of it at each level."""
    cells = {}
    for at, level in enumerate(LEVELS):
        gains = {"none": 0, "smote": 0.05 - slope * at}
        for (name, *method), scores in noisy(gains, datasets).items():
            if (name, level) not in absent:
                cells[f"{name} (label_noise={level})", *method] = scores
    entries = [
        {"name": f"d{at}", "use": "keel/yeast4", "source": f"s{at}"} for at in range(datasets)
    ]
    return study_of(cells, datasets=entries, vary={"label_noise": LEVELS})


@pytest.mark.parametrize(
    ("slope", "datasets", "words"),
    [
        (0, 8, "smote / m ranks first at every level of label_noise, from 0 to 0.2."),
        (0.04, 8, "smote / m ranks first. At 0.2, none / m takes the lead, and is shown to beat"),
        (0.026, 8, "At 0.2, none / m takes the lead, but is not shown to beat smote / m."),
        (0.04, 3, "Too few sources to tell: 3"),
    ],
)
def test_the_verdict_says_where_the_lead_changes(slope, datasets, words):
    study = swept(slope, datasets)
    assert words in View(study).verdict.advice["Sweep"]
    assert "at each level of label" in render(study, "markdown")


def test_every_level_is_judged_on_the_same_datasets():
    verdict = View(swept(0, absent=[("d0", 0.2)])).verdict
    assert [len(level.standings.datasets) for level in verdict.sweep] == [7, 7, 7]
    assert "left out" in verdict.advice["Sweep"]


def test_the_figure_draws_the_means_with_their_bands():
    study = swept(0.04)
    table = study.folds.groupby(["dataset", "resampler"])["pr_auc"].mean()
    scores = table.to_numpy().reshape(8, 3, 2)  # by dataset, level and resampler
    within = scores - scores.mean(axis=(1, 2), keepdims=True)
    reach = stats.t.ppf(0.975, 7) * stats.sem(within[:, :, 1])
    (axes,) = plot(study, "sweep", ()).axes
    assert axes.lines[1].get_label() == "smote / m"
    np.testing.assert_allclose(axes.lines[1].get_ydata(), scores[:, :, 1].mean(axis=0))
    band = axes.patches[1].get_xy()
    widths = [np.ptp(band[band[:, 0] == level, 1]) for level in LEVELS]
    np.testing.assert_allclose(widths, 2 * reach)


def test_a_sweep_of_one_dataset_has_the_jackknifes_bands(run, tmp_path):
    data = save(tmp_path, *make_data())
    results = run(datasets=[data], models=["logistic", "knn"], vary={"rows": [0.3, 1]})
    for level in results.verdict.sweep:
        rows = results.summary[results.summary["rows"] == level.value].set_index("model")
        for method, (value, low, high) in level.estimates.items():
            assert low < value < high
            assert value == pytest.approx(rows.loc[method.model, "pr_auc"])
    assert len(results.verdict.sweep) == 2
    assert "PR-AUC against training size" in results.report("html")
