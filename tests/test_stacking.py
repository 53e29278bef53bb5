"""A blend with learned weights."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from support import make_data, rows_of, save

from harness.analysis.verdict import Verdict
from harness.planning import stacking
from harness.planning.stacking import learn_stack
from harness.results.study import Study
from harness.runtime.metadata import Metadata
from harness.runtime.prediction import Prediction, joined
from harness.spec.model import Cell

LEARNED = {"use": "blend", "params": {"size": 3, "weights": "learned"}}


def said(truth, odds):
    return Prediction(
        truth, (odds > 0).astype(int), expit(odds), None, 2, rows=np.arange(len(odds))
    )


def witnesses(rows, effects):
    """Models that each see one of the independent causes."""
    random = np.random.default_rng(0)
    causes = random.normal(size=(len(effects), rows))
    truth = (random.random(rows) < expit(effects @ causes - 2)).astype(int)
    return [said(truth, cause - 1) for cause in causes]


@pytest.mark.parametrize("most_rows", [20_000, 6000])
def test_the_weights_are_a_logistic_regressions_and_never_negative(monkeypatch, most_rows):
    monkeypatch.setattr(stacking, "_MOST_ROWS", most_rows)
    models = witnesses(20_000, np.array([0.4, -0.5, 0.9, 0]))
    kept, stack = learn_stack(models, 4)
    assert kept == [2, 0]
    odds = np.column_stack([logit(models[at].probabilities) for at in kept])
    oracle = LogisticRegression().fit(odds, models[0].truth)
    assert stack.weights == pytest.approx(oracle.coef_[0], abs=0.06)
    risks = stack([models[at] for at in kept]).probabilities
    assert risks == pytest.approx(oracle.predict_proba(odds)[:, 1], abs=0.04)


def test_only_the_most_useful_are_kept():
    assert learn_stack(witnesses(5000, np.array([0.3, 1.0, 0.6])), 2)[0] == [1, 2]


def test_one_model_is_kept_even_if_all_mislead():
    kept, stack = learn_stack(witnesses(2000, np.array([-1.0, -1.0])), 2)
    assert len(kept) == 1
    assert stack.weights[0] > 0


def test_a_weighted_row_counts_as_its_copies():
    models = witnesses(1500, np.array([0.4, 0.9]))
    copies = np.where((models[0].truth == 0) & (models[0].probabilities > 0.3), 3, 1)
    weighted = [replace(m, metadata=Metadata(weight=copies / copies.mean())) for m in models]
    repeated = [joined([m, *[m.take(copies == 3)] * 2]) for m in models]
    (kept, stack), (expected, oracle) = learn_stack(weighted, 2), learn_stack(repeated, 2)
    assert kept == expected == [1]
    assert stack.weights + stack.intercepts == pytest.approx(
        oracle.weights + oracle.intercepts, abs=0.002
    )


@pytest.mark.parametrize("kind", ["continuous", "three classes"])
def test_a_folds_labels_have_no_bearing_on_its_weights(run, tmp_path, kind):
    X, y = make_data(kind)
    frame = pd.DataFrame(X).add_prefix("x").assign(part=np.arange(len(y)) % 5)
    broken = {"use": "knn", "params": {"n_neighbors": 5000}}
    models, shuffled = ["lda", "naive_bayes", "svm", broken, LEARNED], y.copy()
    shuffled[::5] = np.random.default_rng(0).permutation(y[::5])
    results, other = (
        run(datasets=[save(tmp_path, frame, z, n, folds="part")], models=models, out=tmp_path / n)
        for n, z in (("true", y), ("shuffled", shuffled))
    )
    ours, theirs = (rows_of(each, model="blend")["params"].tolist() for each in (results, other))
    assert ours[0] == theirs[0]
    assert ours[1] != theirs[1]
    folds = rows_of(results, model="blend")
    for params in map(json.loads, folds["params"]):
        assert set(params["members"]) <= {"lda", "naive_bayes"}
        assert len(params["weights"]) == len(params["members"])
    assert folds["pr_auc"].mean() > rows_of(results, model="lda")["pr_auc"].mean() - 0.02


def test_the_trained_blend_is_weighted_as_the_measured_one(run, tmp_path):
    X, y = make_data(rows=1200)
    models = ["lda", "kernel_logistic", "decision_tree", LEARNED]
    results = run(datasets=[save(tmp_path, X[:600], y[:600])], models=models)

    def risks(model):
        return results.pipeline(model=model).fit(X[:600], y[:600]).predict_proba(X[600:])[:, 1]

    blend, kernel = risks("blend"), risks("kernel_logistic")
    assert np.corrcoef(logit(blend), logit(kernel))[0, 1] > 0.95
    measured = rows_of(results, model="blend")["pr_auc"].mean()
    assert average_precision_score(y[600:], blend) == pytest.approx(measured, abs=0.06)


def test_a_blend_of_one_useful_model_can_be_trained_and_is_not_advised(run, tmp_path):
    X, y = make_data()
    misleading = {"use": "dummy", "params": {"strategy": "constant", "constant": 1}}
    results = run(datasets=[save(tmp_path, X, y)], models=["lda", misleading, LEARNED])
    assert results.verdict.choice.model == "lda"
    blend, lda = (results.pipeline(model=m).fit(X, y).predict_proba(X) for m in ("blend", "lda"))
    np.testing.assert_array_equal(blend[:, 1].argsort(), lda[:, 1].argsort())


def test_the_holdout_scores_the_blend_that_is_trained(run, tmp_path, monkeypatch):
    named = ["naive_bayes", "knn"]  # not those that it would take by itself
    monkeypatch.setattr(Study, "blend_members", lambda *_: named)
    monkeypatch.setattr(
        Verdict, "chosen_cells", lambda _: [Cell("data", "none", "blend", "default")]
    )
    results = run(
        datasets=[save(tmp_path, *make_data())],
        models=[*named, "kernel_logistic", LEARNED],
        cv={"holdout": {}},
    )
    assert (
        "kernel_logistic"
        in json.loads(rows_of(results, model="blend")["params"].iloc[0])["members"]
    )
    assert set(json.loads(results.holdout["params"][0])["members"]) <= set(named)


@pytest.mark.parametrize(("linear", "advised"), [("logistic", "logistic"), ("lda", "blend")])
def test_a_level_blend_is_advised_unless_logistic_regression_is_as_good(
    run, tmp_path, linear, advised
):
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 1))  # so that both models, and any blend of them, rank alike
    y = X[:, 0] + random.normal(size=600) > 1.5
    results = run(datasets=[save(tmp_path, X, y)], models=[linear, "penalized_lda", LEARNED])
    assert results.summary["pr_auc"].nunique() == 1
    assert results.verdict.choice.model == advised
