"""The jackknife, the forecast and the choice, against scikit-learn and against known truths."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import average_precision_score, roc_auc_score
from support import make_data, save

import harness
from harness.analysis.forecast import extrapolate
from harness.analysis.uncertainty import Score
from harness.runtime.prediction import Prediction
from harness.scoring.jackknife import deal_blocks, influence, left_out, small_fold_excess
from harness.scoring.metrics import metric_named

PR_AUC = metric_named("pr_auc")


def prediction(y, scores):
    classes = 2 if scores.ndim == 1 else scores.shape[1]
    return Prediction(y, y * 0, scores, None, classes, rows=np.arange(len(y)))


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([2, 3]), st.sampled_from([1, 9]))
def test_scores_without_each_block_equal_scikit_learns(seed, classes, digits):
    random = np.random.default_rng(seed)
    y, blocks = np.arange(60) % classes, random.permutation(60) % 4
    scores = random.random((60, classes)).round(digits)
    columns = [1] if classes == 2 else range(classes)
    fold = prediction(y, scores[:, 1] if classes == 2 else scores)
    for name, oracle in (("pr_auc", average_precision_score), ("roc_auc", roc_auc_score)):
        expected = [
            np.mean([oracle(y[blocks != b] == c, scores[blocks != b, c]) for c in columns])
            for b in range(4)
        ]
        np.testing.assert_allclose(left_out(fold, blocks, metric_named(name)), expected)


def test_the_error_of_a_mean_is_its_standard_error():
    random = np.random.default_rng(0)
    y, scores = np.arange(40) % 2, random.random(40)
    spread = influence([left_out(prediction(y, scores), np.arange(40), metric_named("brier"))])
    assert np.linalg.norm(spread) == pytest.approx(stats.sem((scores - y) ** 2))


def test_copies_in_a_group_add_no_certainty():
    random = np.random.default_rng(0)
    y = (np.arange(200) < 40).astype(int)
    scores, units = y + random.normal(size=200), np.arange(2000) % 200

    def error(rows, units):
        blocks = deal_blocks(y[rows], units)
        return np.linalg.norm(
            influence([left_out(prediction(y[rows], scores[rows]), blocks, PR_AUC)])
        )

    assert error(units, units) == pytest.approx(error(np.arange(200), None))
    assert error(units, None) < error(units, units) / 2


def trial(seed, strengths):
    """Models whose scores are the label times their strength, plus noise."""
    random, y = np.random.default_rng(seed), (np.arange(500) < 40).astype(int)
    blocks, scores = deal_blocks(y, None), []
    for strength in strengths:
        whole = prediction(y, strength * y + random.normal(size=500))
        parts = [whole.take(slice(k, None, 5)) for k in range(5)]
        score = Score.measure("pr_auc", parts, blocks)
        scores.append(replace(score, excess=small_fold_excess(parts, PR_AUC)))
    best = max(scores, key=lambda score: score.mean)
    return best, extrapolate(best, scores, np.full(5, 8), 40, "plain").expected


def test_the_forecast_takes_off_the_winners_luck():
    y = np.arange(200_000) < 16_000
    truth = average_precision_score(y, y + np.random.default_rng(0).normal(size=len(y)))
    trials = [trial(seed, [1] * 6) for seed in range(20)]
    best = np.mean([best.mean for best, _ in trials])
    expected = [each for _, each in trials]
    assert best - truth > 0.1
    assert abs(np.mean([each.value for each in expected]) - truth) < (best - truth) * 0.4
    assert sum(each.low < truth < each.high for each in expected) >= 18


def exact(folds):
    return Score("pr_auc", np.mean(folds), np.array(folds), len(folds), np.zeros(50))


def test_the_forecast_follows_a_known_learning_curve_to_all_the_rows():
    def score_at(share):
        return 0.8 - 0.05 / share

    plain, gap = exact([score_at(0.8)] * 5), score_at(0.8) - score_at(0.6)
    expected, doubling = extrapolate(plain, [plain], np.ones(5), 99, "plain", gap)
    assert expected.value == pytest.approx(0.8 * score_at(1) + 0.2 * plain.mean)
    assert doubling == pytest.approx(score_at(2) - score_at(1))
    timed = exact([score_at(periods / 6) for periods in range(1, 6)])
    expected, _ = extrapolate(timed, [timed], np.ones(5), 99, "time")
    assert expected.value == pytest.approx(0.8 * score_at(1) + 0.2 * timed.mean)


def test_a_decline_in_time_is_not_taken_for_learning():
    falling = exact([0.4, 0.1, 0.1, 0.1, 0.1])
    expected, _ = extrapolate(falling, [falling], np.ones(5), 99, "time")
    assert expected.value == pytest.approx(0.16)
    assert expected.high > 0.4


def test_a_fold_with_few_positives_counts_for_little():
    uneven = exact([0.1, 0.6, 0.6, 0.6, 0.6])
    expected, _ = extrapolate(uneven, [uneven], np.array([2, 12, 12, 12, 12]), 50, "grouped")
    assert expected.value == pytest.approx(0.58)


def test_the_inner_fits_give_the_second_point(run, tmp_path):
    X, y = np.random.default_rng(0).normal(size=(200, 20)), (np.arange(200) < 40) * 1
    X += 0.4 * y[:, None]
    results = run(
        datasets=[save(tmp_path, X, y)],
        models=["lda"],
        thresholds=["default", {"tune": "f1"}],
        cv={"folds": 4},
    )

    def score(tested, *unseen):
        train = np.setdiff1d(np.arange(len(y)), np.concatenate([tested, *unseen]))
        model = LinearDiscriminantAnalysis().fit(X[train], y[train])
        return average_precision_score(y[tested], model.decision_function(X[tested]))

    tests = [test for _, test in results.splits()]
    gap = np.mean([score(a) - score(a, b) for a in tests for b in tests if a is not b])
    (tmp_path / "out/fits.sqlite").unlink()
    (outcome,) = harness.load(tmp_path / "out").verdict.outcomes.values()
    assert outcome.forecast("pr_auc").doubling == pytest.approx(gap / (2 - 4 / 3) / 2, abs=1e-6)
    assert gap > 0


def test_a_perfect_score_on_few_rare_rows_is_not_certain():
    _, (value, low, high) = trial(0, [50])
    assert (value, high) == pytest.approx((1, 1))
    assert low < 0.93


@pytest.mark.parametrize("metric", ["pr_auc", "f1", "log_loss"])
def test_the_forecast_outlives_the_stored_fits(run, tmp_path, metric):
    results = run(
        datasets=[save(tmp_path, *make_data())], models=["lda", "knn", "dummy"], metrics=[metric]
    )
    (tmp_path / "out/fits.sqlite").unlink()
    expected = harness.load(tmp_path / "out").expected
    pd.testing.assert_frame_equal(expected, results.expected)
    ((_, name, value, low, high),) = expected.to_numpy()
    best = results.ranking("data")[metric].iloc[0]
    assert name == metric
    assert low < value < high
    assert 0 <= metric_named(metric).sign * (best - value) < 0.1


def test_seeds_that_change_nothing_leave_the_forecast(run):
    one, two = (run(datasets=["keel/glass1"], models=["lda"], seeds=s) for s in ([1], [1, 2]))
    pd.testing.assert_frame_equal(one.expected, two.expected, atol=1e-3)


def test_each_dataset_has_its_forecast(run):
    results = run(datasets=["keel/glass1", "keel/haberman"], models=["lda", "dummy"])
    assert results.expected["dataset"].tolist() == results.summary["dataset"].unique().tolist()
    assert (results.expected["high"] - results.expected["low"]).between(0.1, 0.6).all()


def test_a_blend_is_advised_only_where_it_gains(run, tmp_path):
    X = np.random.default_rng(0).normal(size=(1500, 2))
    data = [save(tmp_path, X, (X.sum(axis=1) + np.random.default_rng(1).normal(size=1500) > 2) * 1)]
    stump = {"use": "decision_tree", "params": {"max_depth": 1}}
    diluted = run(datasets=data, models=["logistic", "knn", stump, "blend"]).verdict
    assert diluted.choice.model == "logistic"
    halves = [
        {
            "name": f"half{seed}",
            "use": "extra_trees",
            "params": {"n_estimators": 1, "random_state": seed},
        }
        for seed in range(3)
    ]
    pooled = run(datasets=data, models=[*halves, "blend"]).verdict
    assert pooled.choice.model == "blend"
    assert pooled.best_single.model.startswith("half")
