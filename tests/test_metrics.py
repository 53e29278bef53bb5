from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.metrics import geometric_mean_score, specificity_score
from scipy import optimize, special, stats
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

from harness.runtime.prediction import Prediction
from harness.scoring.formulas import confusions_at
from harness.scoring.metrics import ABOUT, METRICS, known_metric, metric_named, name_for


@st.composite
def predictions(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    classes, rows = draw(st.integers(2, 4)), draw(st.integers(0, 40))
    truth = np.append(np.arange(classes), random.integers(classes, size=rows))
    votes = random.integers(draw(st.sampled_from([1, 3, 1000])), size=(len(truth), classes))
    votes[:, 0] += 1  # few distinct scores give ties, exact zeros and classes never predicted
    chances = votes / votes.sum(axis=1, keepdims=True)
    return Prediction(
        truth, chances.argmax(1), chances[:, 1] if classes == 2 else chances, None, classes
    )


@pytest.mark.filterwarnings("ignore")
@given(predictions())
def test_every_metric_equals_its_library(p):
    average = "binary" if p.n_classes == 2 else "macro"
    of_labels = {
        "f1": partial(sk.f1_score, average=average),
        "f2": partial(sk.fbeta_score, beta=2, average=average),
        "recall": partial(sk.recall_score, average=average),
        "precision": partial(sk.precision_score, average=average),
        "specificity": partial(specificity_score, average=average),
        "balanced_accuracy": sk.balanced_accuracy_score,
        "gmean": geometric_mean_score,
        "mcc": sk.matthews_corrcoef,
        "accuracy": sk.accuracy_score,
    }
    of_scores = {
        "pr_auc": sk.average_precision_score,
        "roc_auc": partial(sk.roc_auc_score, multi_class="ovr"),
        "brier": sk.brier_score_loss,
        "log_loss": sk.log_loss,
    }
    expected = {name: score(p.truth, p.labels) for name, score in of_labels.items()}
    expected |= {name: score(p.truth, p.probabilities) for name, score in of_scores.items()}
    expected["pr_auc_margins"] = expected["pr_auc"]  # these have no margins
    assert {name: METRICS[name](p) for name in expected} == pytest.approx(expected, abs=1e-12)


@pytest.mark.filterwarnings("ignore")
@given(predictions(), st.booleans())
def test_a_score_is_the_same_in_any_batch(p, is_weighted):
    random = np.random.default_rng(p.size)
    p = p.with_metadata(weight=random.random(p.size) + 0.1 if is_weighted else None)
    p = replace(p, rows=np.arange(p.size))
    mixed = [p, replace(p, probabilities=None), p.take(np.tile(p.rows, 2))]
    for digits in (0, 1, 1, 9):  # unlike numbers of ties
        chances = random.permutation(p.probabilities).round(digits)
        mixed += [p.with_probabilities(chances).take(random.permutation(p.size))]
    mixed.append(replace(p, margins=random.normal(size=p.probabilities.shape)))
    for metric in map(metric_named, ABOUT):
        np.testing.assert_array_equal(metric.of_each(mixed), [*map(metric, mixed)])
    pairs = [(each, each.against_the_rest(each.probabilities)) for each in mixed[2:-1]]
    expected = [
        np.mean([sk.average_precision_score(*one, sample_weight=each.weights) for one in classes])
        for each, classes in pairs
    ]
    assert METRICS["pr_auc"].of_each(mixed)[2:-1] == pytest.approx(expected, abs=1e-12)


def test_a_constant_score_earns_the_share_of_positives():
    truth = (np.arange(1000) < 10).astype(int)
    assert METRICS["pr_auc"](Prediction(truth, 0 * truth, np.full(1000, 0.5), None, 2)) == 0.01


def test_margins_rank_rows_whose_probabilities_have_saturated():
    truth, margins = np.array([0, 0, 1]), np.array([40.0, 50, 60])
    assert METRICS["pr_auc"](Prediction(truth, truth, np.ones(3), margins, 2)) == 1
    assert np.isnan(METRICS["brier"](Prediction(truth, truth, None, margins, 2)))


@given(predictions().filter(lambda p: p.n_classes == 2))
def test_confusions_at_many_thresholds(p):
    thresholds = np.unique(p.scores)[:5]
    expected = [sk.confusion_matrix(p.truth, p.scores >= threshold) for threshold in thresholds]
    np.testing.assert_array_equal(confusions_at(p.truth, p.scores, thresholds), expected)


binary = predictions().filter(lambda p: p.n_classes == 2)


@pytest.mark.filterwarnings("ignore")
@given(binary, st.sampled_from([0.1, 0.5, 0.75, 1.0]))
def test_metrics_with_a_parameter_equal_their_definitions(p, level):
    precision, recall, _ = sk.precision_recall_curve(p.truth, p.scores)
    alarms, hits, _ = sk.roc_curve(p.truth, p.scores, drop_intermediate=False)
    risk = level / 2
    _, false, _, true = sk.confusion_matrix(p.truth, p.scores >= risk).ravel()
    expected = {
        f"recall@precision={level}": recall[precision >= level - 1e-12].max(),
        f"precision@recall={level}": precision[recall >= level - 1e-12].max(),
        f"recall@specificity={level}": hits[1 - alarms >= level - 1e-12].max(),
        "gini": 2 * sk.roc_auc_score(p.truth, p.scores) - 1,
        "ks": stats.ks_2samp(p.scores[p.truth == 0], p.scores[p.truth == 1], "greater").statistic,
        f"f@beta={4 * level}": sk.fbeta_score(p.truth, p.labels, beta=4 * level),
        f"net_benefit@risk={risk}": (true - false * risk / (1 - risk)) / len(p.truth),
    }
    assert {name: metric_named(name)(p) for name in expected} == pytest.approx(expected)


def test_the_top_is_rounded_up_and_ties_earn_their_share():
    truth = (np.arange(100) < 10).astype(int)  # sorted by label
    falling = Prediction(truth, truth, np.linspace(1, 0, 100), None, 2)
    assert metric_named("recall@top=0.07")(falling) == pytest.approx(0.7)
    assert metric_named("precision@top=10.1%")(falling) == pytest.approx(10 / 11)
    constant = Prediction(truth, truth, np.full(100, 0.5), None, 2)
    assert metric_named("precision@top=0.1")(constant) == pytest.approx(0.1)


@pytest.mark.parametrize(("slope", "shift"), [(1, 0), (0.2, 3), (3, -2), (-1, 0)])
def test_calibration_slope_and_intercept_equal_logistic_regression(slope, shift):
    random = np.random.default_rng(0)
    true_odds = random.normal(-3, 1.5, 3000)
    truth, odds = (
        (random.logistic(size=3000) < true_odds).astype(int),
        true_odds / slope / 2 + shift,
    )
    p = Prediction(truth, truth, special.expit(odds), None, 2)
    fitted = LogisticRegression(C=1e12, tol=1e-10).fit(odds[:, None], truth)
    intercept = optimize.brentq(lambda a: special.expit(odds + a).sum() - truth.sum(), -30, 30)
    assert METRICS["calibration_slope"](p) == pytest.approx(fitted.coef_[0, 0], rel=1e-4)
    assert METRICS["calibration_intercept"](p) == pytest.approx(intercept)


def test_separated_classes_have_no_calibration_slope():
    truth = np.array([0, 0, 1, 1])
    p = Prediction(truth, truth, np.array([0, 0.2, 0.7, 1]), None, 2)
    assert np.isnan(METRICS["calibration_slope"](p))
    assert np.isfinite(METRICS["calibration_intercept"](p))


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("recall@precision=90", "at most 1, as in recall@precision=0.9"),
        ("recall@top", "needs a number"),
        ("net_benefit@risk=1", "at most 0.999"),
        ("recall@precison=0.9", 'Did you mean "recall@precision=0.9"'),
        ("lab.profit@better=more", "unknown metric"),
    ],
)
def test_a_faulty_name_is_explained(name, problem):
    with pytest.raises(ValueError, match=problem):
        known_metric(name)


@pytest.mark.parametrize("name", [name for name in ABOUT if name != "savings"])
def test_some_guess_reaches_the_no_skill_level_and_none_beats_it(name):
    random, metric = np.random.default_rng(0), metric_named(name)
    truth = (random.random(40_000) < 0.2).astype(int)
    noise, rates = random.random(len(truth)), np.full(len(truth), truth.mean())
    guesses = [
        Prediction(truth, (noise < flagged).astype(int), scores, None, 2)
        for flagged, scores in [(0, noise), (0.5, rates), (1, noise)]
    ]
    if name == "calibration_intercept":  # it measures no skill: the base rate is perfect
        guesses = guesses[1:2]
    leads = [metric.merit(metric(p)) - metric.merit(metric.no_skill(p)) for p in guesses]
    assert np.nanmax(leads) == pytest.approx(0, abs=0.02)
    assert metric.range[0] <= metric.no_skill(guesses[0]) <= metric.range[1]


def test_a_users_metric_has_a_no_skill_level():
    truth = (np.arange(2000) < 200).astype(int)
    perfect = Prediction(truth, truth, truth * 1.0, None, 2, rows=np.arange(2000))
    metric = metric_named(name_for(sk.jaccard_score))
    assert metric(perfect) == 1
    assert metric.no_skill(perfect) == pytest.approx(0.01 / 0.19, abs=0.01)
