"""Blanks, dates, many-levelled columns and text keep their signal, and give noise none."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from lightgbm import LGBMClassifier
from packaging.version import Version
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder
from support import PLAIN, assert_equals_oracle, folds, make_data, save

import harness
from harness import HarnessError
from harness.fitting.prepare import SMOOTH
from harness.techniques.builtins import RESAMPLERS

AS_BEFORE = {"missing": "fill", "dates": "number", "many_levels": "merge"}
ROWS = 1800


def table():
    random = np.random.default_rng(0)
    blank, shop = random.random(ROWS) < 0.2, random.integers(0, 150, ROWS)
    seen = pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(0, 9**8, ROWS), "s")
    frame = pd.DataFrame(
        {
            "size": np.where(blank, np.nan, random.poisson(0.3, ROWS)),
            "seen": seen,
            "shop": [f"s{number}" for number in shop],
            "x": random.normal(size=ROWS),
        }
    )
    effects = {
        "size": 3 * blank,
        "seen": 3 * (seen.hour < 5),
        "shop": random.normal(0, 2, 150)[shop],
    }
    return frame, {
        name: (effect + random.logistic(size=ROWS) > 3).astype(int)
        for name, effect in effects.items()
    }


def calendar(dates):
    seconds = (dates["seen"] - pd.Timestamp(0)).dt.total_seconds()
    days = seconds // 86_400
    turns = (
        dates["seen"].dt.hour / 24,
        dates["seen"].dt.hour / 12,
        days % 7 / 7,
        days % 365.2425 / 365.2425,
    )
    waves = (wave(2 * np.pi * turn) for turn in turns for wave in (np.sin, np.cos))
    return np.column_stack([seconds, *waves])


class Frequency(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.counts_ = X["shop"].value_counts()
        return self

    def transform(self, X):
        return np.log1p(X["shop"].map(self.counts_).fillna(1).to_frame())


def target_encoder():
    if Version(sklearn.__version__) >= Version("1.9"):
        return TargetEncoder(smooth=SMOOTH, cv=folds(5))
    return TargetEncoder(smooth=SMOOTH, random_state=0)


@pytest.mark.parametrize("column", ["size", "seen", "shop"])
def test_each_signal_is_kept_as_a_plain_pipeline_keeps_it(run, tmp_path, column):
    frame, labels = table()
    X, y = frame[[column, "x"]], labels[column]
    encoder = {
        "size": SimpleImputer(strategy="median", add_indicator=True),
        "seen": FunctionTransformer(calendar),
        "shop": make_union(Frequency(), target_encoder()),
    }[column]
    columns = make_column_transformer((encoder, [column]), remainder="passthrough")
    oracle = make_pipeline(columns, StandardScaler(), LogisticRegression(max_iter=1000))
    results = run(datasets=[save(tmp_path, X, y)], cv=PLAIN)
    assert_equals_oracle(results.folds, oracle, X, y)
    before = run(datasets=[save(tmp_path, X, y)], cv=PLAIN, preprocess=AS_BEFORE)
    assert results.summary["pr_auc"][0] > before.summary["pr_auc"][0] + 0.03


def test_noise_scores_chance_under_every_resampler(run, tmp_path):
    frame, y = table()[0][:600], np.random.default_rng(1).random(600) < 0.2
    slow = ("image_augment", "smoten", "instance_hardness", "cluster_centroids", "cluster_medoids")
    resamplers = [name for name in RESAMPLERS if name not in slow]
    results = run(datasets=[save(tmp_path, frame, y)], resamplers=resamplers, cv=PLAIN)
    unfinished = results.summary.query("status != 'ok'")["resampler"]
    assert {*unfinished} <= {"kmeans_smote"}
    assert abs(results.summary["pr_auc"].mean() - y.mean()) < 0.04


def test_a_groups_own_labels_never_reach_its_encoding(run, tmp_path):
    """Each person has a shop and a class of their own, so only a leak makes shops useful."""
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(300), 5)
    x = random.normal(size=300)
    frame = pd.DataFrame({"person": person, "shop": [f"s{p}" for p in person], "x": x[person]})
    y = (x + random.normal(size=300) > 1)[person]
    entry = save(tmp_path, frame, y, groups="person", keep="shop")
    model = run(datasets=[entry], cv=PLAIN).pipeline().fit(frame, y)
    weights = dict(zip(model[:-1].get_feature_names_out(), model.model_.coef_[0], strict=True))
    assert abs(weights["shop_rate_True"]) < 0.3 < weights["x"]


def test_text_scores_as_well_as_plain_tf_idf(run, tmp_path):
    random = np.random.default_rng(0)
    chances = 1 / np.arange(1, 801)
    words = random.choice(800, (ROWS, 12), p=chances / chances.sum())
    signal = (random.normal(0, 3, 800) * (np.arange(800) % 7 == 6))[words].sum(axis=1)
    y = (signal + random.logistic(size=ROWS) > np.quantile(signal, 0.88)).astype(int)
    X = pd.DataFrame({"note": [" ".join(f"w{word}" for word in row) for row in words]})
    plain = make_pipeline(TfidfVectorizer(), LogisticRegression())
    theirs = cross_val_score(plain, X["note"], y, cv=folds(), scoring="average_precision").mean()
    ours = run(datasets=[save(tmp_path, X, y, text="note")], cv=PLAIN).summary["pr_auc"][0]
    assert ours > theirs - 0.01


def test_weights_reach_a_model_as_in_scikit_learn(run, tmp_path):
    X, y = make_data()
    weight = np.random.default_rng(0).integers(1, 9, len(y)).astype(float)
    frame = pd.DataFrame(X).add_prefix("x").assign(w=weight)
    spec = {"models": [{"use": "lightgbm", "params": {"n_estimators": 5}}, "knn"], "cv": PLAIN}
    results = run(
        datasets=[save(tmp_path, frame, y, weight="w")], resamplers=["none", "smote"], **spec
    )
    assert results.summary["status"].tolist() == ["ok", "skipped"] * 2
    (train, test), names = results.splits()[0], {"resampler": "none", "model": "lightgbm"}
    means = np.bincount(y[train], weight[train]) / np.bincount(y[train])
    oracle = make_pipeline(StandardScaler(), LGBMClassifier(n_estimators=5, verbose=-1))
    oracle.fit(X[train], y[train], lgbmclassifier__sample_weight=weight[train] / means[y[train]])
    odds = oracle.predict_proba(X[test]) * means
    stored = results.predictions(**names).query("fold == 0")["score"]
    np.testing.assert_allclose(stored, odds[:, 1] / odds.sum(axis=1), atol=1e-6)
    assert "w" not in results.pipeline(**names).fit(frame, y).feature_names_in_


@pytest.mark.parametrize(
    ("weights", "message"),
    [([-1, 2], '"-1" is no weight'), ([np.nan, 2], "is no weight"), ([0, 0], "weights are all 0")],
)
def test_bad_weights_are_refused(run, tmp_path, weights, message):
    X, y = make_data()
    frame = pd.DataFrame(X).add_prefix("x").assign(w=weights * 150)
    with pytest.raises(HarnessError, match=message):
        run(datasets=[save(tmp_path, frame, y, weight="w")])


def test_the_time_column_is_learned_from_only_if_kept(run, tmp_path):
    frame, labels = table()
    frame, y = frame[["seen", "x"]], labels["seen"]

    def scores(name, frame, **options):
        entry = save(tmp_path, frame, y, name, **options)
        results = run(datasets=[entry])
        return results.folds["pr_auc"], "only orders the rows" in " ".join(results.notices)

    plain, is_told = scores("plain", frame, time="seen")
    kept, is_told_again = scores("kept", frame, time="seen", keep=["seen"])
    copied, _ = scores("copied", frame.assign(order=frame["seen"]), time="order")
    np.testing.assert_array_equal(kept, copied)
    assert kept.mean() > 2 * plain.mean()
    assert (is_told, is_told_again) == (True, False)


def test_a_gap_leaves_out_what_time_series_split_does(run, tmp_path):
    X, y = make_data()
    frame = pd.DataFrame(X).add_prefix("x").assign(day=pd.date_range("2024-01-01", periods=300))
    entry = save(tmp_path, frame, y, time="day")
    results = run(datasets=[entry], cv={"folds": 3, "gap": "2w"})
    np.testing.assert_equal(results.splits(), [*TimeSeriesSplit(3, gap=14).split(X)])
    for dataset, gap, message in (
        (entry, 14, "give a unit"),
        (save(tmp_path, X, y, "b"), "1d", "needs"),
    ):
        with pytest.raises(HarnessError, match=message):
            harness.dry_run({"datasets": [dataset], "cv": {"gap": gap}}, out=tmp_path / "none")
