"""The search's own models."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy.optimize import approx_fprime
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics import average_precision_score, roc_auc_score

from harness.techniques import thinned_lightgbm
from harness.techniques.guided.kernel import Kernel, WeightedKernel, evidence_slopes
from harness.techniques.guided.pairs import PairsExtraTrees, PairsLightGBM
from harness.techniques.guided.splines import BoostedSplines
from harness.techniques.smooth import KernelLogistic, RankMLP, SplineLogistic

MODELS = [
    SplineLogistic(),
    KernelLogistic(n_landmarks=50),
    RankMLP((16,)),
    WeightedKernel(n_landmarks=50),
    PairsLightGBM(n_estimators=60),
    BoostedSplines(n_estimators=30),
]


def ring(rows, seed):
    """No line separates the rare class, which lies far from the centre."""
    X = np.random.default_rng(seed).normal(size=(rows, 2))
    return X, ((X**2).sum(axis=1) > 4).astype(int)


@pytest.mark.parametrize("model", MODELS)
def test_they_learn_a_curve_and_thinning_keeps_their_risks(model):
    X, y = ring(2000, 1)
    for max_rows in (20_000, 1000):
        fitted = clone(model).set_params(max_rows=max_rows, random_state=0).fit(*ring(3000, 0))
        risks = fitted.predict_proba(X)[:, 1]
        assert roc_auc_score(y, risks) > 0.93
        assert risks.mean() == pytest.approx(y.mean(), abs=0.04)


@pytest.mark.parametrize("model", [*MODELS, PairsExtraTrees(n_estimators=5)])
def test_they_take_constant_columns_and_several_classes(model):
    fitted = clone(model).fit(np.zeros((9, 2)), np.arange(9) % 3)
    np.testing.assert_allclose(fitted.predict_proba(np.ones((2, 2))).sum(axis=1), 1)


@pytest.mark.parametrize("model", MODELS)
def test_row_weights_move_their_risks(model):
    X, y = np.random.default_rng(0).normal(size=(2000, 2)), np.arange(2000) % 2
    fitted = clone(model).set_params(random_state=0).fit(X, y, sample_weight=np.where(y, 0.4, 1.6))
    assert fitted.predict_proba(X)[:, 1].mean() == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize(
    ("model", "plain", "rule"),
    [
        (PairsLightGBM(), LGBMClassifier(verbose=-1, n_jobs=1), lambda a, b: abs(a - b) < 0.1),
        (WeightedKernel(), KernelLogistic(), lambda a, b: a * b > 1),
    ],
)
def test_guidance_finds_two_columns_among_useless_ones(model, plain, rule):
    X = np.random.default_rng(0).normal(size=(3000, 20))
    y = rule(X[:, 7], X[:, 3]) & (X[:, 7] > 0)
    fits = (clone(m).set_params(random_state=0).fit(X[:1000], y[:1000]) for m in (model, plain))
    ours, theirs = (
        average_precision_score(y[1000:], m.predict_proba(X[1000:])[:, 1]) for m in fits
    )
    assert 1 - ours < (1 - theirs) / 2


@pytest.mark.parametrize("model", [PairsLightGBM, PairsExtraTrees])
def test_pairs_find_the_time_between_two_dates_that_say_nothing_alone(model):
    random = np.random.default_rng(0)
    X, stay = random.normal(size=(3000, 30)), random.exponential(size=3000)
    X[:, 1] = X[:, 0] + stay / 300
    X, y = (X - X.mean(axis=0)) / X.std(axis=0), stay > 2.5
    fitted = model(random_state=0).fit(X[:1000], y[:1000])
    assert average_precision_score(y[1000:], fitted.predict_proba(X[1000:])[:, 1]) > 0.95


def test_the_kernel_climbs_the_gradient_of_its_marginal_likelihood():
    random = np.random.default_rng(0)
    inputs, lines, owners = random.normal(size=(40, 3)), random.normal(size=(40, 3)), [0, 1, 1]
    y, values = inputs[:, 0] > 0.5, random.normal(size=15) / 2

    def kernel(values):
        return Kernel(*np.split(values[:6], [3, 5]), values[6:].reshape(3, 3))

    slopes, odds = evidence_slopes(kernel(values), inputs, lines, owners, y, np.zeros(40), 20)
    noise = 1 / (expit(odds) * expit(-odds) + 1e-6)

    def evidence(values):
        at = kernel(values)
        curves = lines * np.exp(at.curves)[owners]
        prior = np.exp(2 * at.size) * Matern(nu=1.5)(at.points(inputs)) + curves @ curves.T + 10
        return multivariate_normal.logpdf(
            odds + noise * (y - expit(odds)), cov=prior + np.diag(noise)
        )

    expected = approx_fprime(values, evidence, 1e-6)
    np.testing.assert_allclose(np.concatenate([*map(np.ravel, slopes)]), expected, atol=1e-4)


def test_the_weighted_kernel_converges_when_the_class_is_very_rare():
    X, y = ring(2000, 0)
    fitted = WeightedKernel(random_state=0).fit(X, y, sample_weight=np.where(y, 1, 1000))
    X, y = ring(2000, 1)
    assert np.median(fitted.predict_proba(X[y == 1])[:, 1]) > 0.5  # the classes do not overlap


@pytest.mark.parametrize(("class_weight", "risk"), [(None, 0.1), ("balanced", 0.5)])
def test_thinned_lightgbm_keeps_the_class_shares(monkeypatch, class_weight, risk):
    monkeypatch.setattr(thinned_lightgbm, "MAX_ROWS", 200)
    model = thinned_lightgbm.ThinnedLightGBM(n_estimators=1, class_weight=class_weight, verbose=-1)
    model.fit(np.zeros((1000, 1)), np.arange(1000) < 100)
    assert model.predict_proba(np.zeros((1, 1)))[0, 1] == pytest.approx(risk)
