"""The store and the folder: what is reused, what is never stale and what is never overwritten."""

import csv
import json
import sqlite3

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC
from support import (
    PLAIN,
    ROOT,
    TOY,
    assert_equals_oracle,
    command,
    folds,
    make_data,
    save,
    scaled,
    scores,
)

import harness
from harness import HarnessError
from harness.results.encodings import csv_text


def test_only_what_is_new_is_fitted(fits, tmp_path):
    assert fits(report=True) == 3
    drawn = (tmp_path / "out/report.html").stat().st_mtime_ns
    assert fits(report=True) == 0
    assert (tmp_path / "out/report.html").stat().st_mtime_ns == drawn
    assert fits(models=["lda", "logistic"]) == 3
    renamed = [{"name": "renamed", "use": "lda", "params": {"solver": "svd"}}]
    assert (
        fits(models=renamed, metrics=["mcc"], thresholds=[0.2], datasets=[TOY | {"name": "b"}]) == 0
    )
    assert fits(preprocess={"scale": "none"}) == 3
    assert fits(fresh=True) == 3


def test_changed_data_is_refitted_and_a_moved_file_is_not(fits, tmp_path):
    X, y = make_data()
    assert fits(datasets=[save(tmp_path, X, y)]) == 3
    assert fits(datasets=[save(tmp_path, X, y, "moved")]) == 0
    X[5, 2] += 1e-9
    assert fits(datasets=[save(tmp_path, X, y)]) == 3


def test_predictions_and_summary(run, tmp_path):
    X, y = make_data()
    labels = np.where(y, "fraud", "ok").astype(object)
    labels[0] = None
    run(datasets=[save(tmp_path, X, labels)], cv=PLAIN)
    results = harness.load(tmp_path / "out")
    predictions = results.predictions(model="logistic").sort_values("row")
    X, y = X[1:], y[1:]
    expected = cross_val_predict(
        scaled(LogisticRegression()), X, y, cv=folds(), method="predict_proba"
    )
    np.testing.assert_allclose(predictions["score"], expected[:, 1], rtol=1e-12)
    assert predictions["row"].tolist() == list(range(1, 300))
    assert predictions["true_class"].tolist() == labels[1:].tolist()
    hits = (predictions["y_pred"] & y).sum()
    row = pd.read_csv(tmp_path / "out/summary.csv").iloc[0]
    assert row["f1_pooled"] == pytest.approx(2 * hits / (y.sum() + predictions["y_pred"].sum()))
    assert (row["f1"], row["f1_std"]) == pytest.approx(
        (results.folds["f1"].mean(), np.std(results.folds["f1"]))
    )
    assert results.manifest["datasets"]["data"]["positive"] == "fraud"
    with pytest.raises(HarnessError, match='Did you mean "logistic"'):
        results.predictions(model="logistc")


def test_new_metrics_come_from_stored_predictions(run, tmp_path):
    spec = {"datasets": [TOY], "thresholds": ["default", 0.2], "cv": PLAIN}
    rescored = run(**spec).with_metrics(["mcc", "log_loss"])
    direct = run(**spec, metrics=["mcc", "log_loss"], out=tmp_path / "direct")
    pd.testing.assert_frame_equal(
        rescored.summary.drop(columns="seconds"), direct.summary.drop(columns="seconds")
    )
    (tmp_path / "out/fits.sqlite").unlink()
    assert len(harness.load(tmp_path / "out").summary) == 2
    with pytest.raises(HarnessError, match="predictions are not in"):
        harness.load(tmp_path / "out").with_metrics(["mcc"])


@pytest.mark.parametrize("name", ["=1+1<script>_&%", "'quoted", "-1", "NA", "007"])
def test_names_stay_text_and_load_back(run, tmp_path, name):
    results = run(datasets=[TOY | {"name": name}], models=[{"name": name, "use": "lda"}], cv=PLAIN)
    for table in ("summary.csv", "folds.csv"):
        cells = list(csv.reader((tmp_path / "out" / table).open()))[1]
        assert not cells[0].startswith(("=", "-"))
    loaded = harness.load(tmp_path / "out")
    pd.testing.assert_frame_equal(loaded.folds, results.folds, check_exact=True)
    assert len(loaded.predictions(dataset=name, model=name)) == 200


def test_the_saved_spec_runs_from_its_folder_and_edits_to_it_are_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, *make_data())
    spec = {
        "datasets": [{"path": "data.csv", "target": "y"}],
        "resamplers": ["smote"],
        "models": ["lda"],
    }
    first = harness.run(spec)
    monkeypatch.chdir(first.folder)
    pd.testing.assert_frame_equal(
        scores(harness.run("spec.yaml", out=tmp_path / "again")), scores(first)
    )
    monkeypatch.chdir(tmp_path)
    saved = tmp_path / "results/study/spec.yaml"
    saved.write_text(edited := saved.read_text() + "# my note\n")
    assert "spec.yaml.edited-1" in harness.run(spec).notices[-1]
    assert saved.with_name("spec.yaml.edited-1").read_text() == edited


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["summary.csv", "manifest.json", "report.html"])
def test_strangers_files_are_left_alone(run, tmp_path, name):
    (tmp_path / name).write_text('{"mine": true}')
    with pytest.raises(HarnessError, match="left alone"):
        run(datasets=[TOY], out=tmp_path, fresh=True)
    assert contents(tmp_path) == {name: b'{"mine": true}'}


def test_a_newer_format_is_refused_untouched(run, tmp_path):
    manifest = run(datasets=[TOY]).folder / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 3', '"format_version": 4'))
    before = contents(manifest.parent)
    for attempt in (harness.load, harness.check, lambda _: run(datasets=[TOY], fresh=True)):
        with pytest.raises(HarnessError, match="format version 4"):
            attempt(manifest.parent)
    assert contents(manifest.parent) == before


@pytest.mark.parametrize("damage", ["garbage", "truncated", "one value"])
def test_a_damaged_store_is_named_and_fresh_recovers(run, tmp_path, damage):
    first, store = run(datasets=[TOY]), tmp_path / "out/fits.sqlite"
    if damage == "one value":
        with sqlite3.connect(store) as db:
            db.execute("UPDATE fits SET arrays = zeroblob(length(arrays))")
    else:
        store.write_bytes(b"junk" * 999 if damage == "garbage" else store.read_bytes()[:5000])
    table = (tmp_path / "out/folds.csv").read_bytes()
    with pytest.raises(HarnessError, match=r"fits\.sqlite is damaged.*--fresh"):
        run(datasets=[TOY], metrics=["f1"])
    assert (tmp_path / "out/folds.csv").read_bytes() == table
    pd.testing.assert_frame_equal(scores(run(datasets=[TOY], fresh=True)), scores(first))


def test_an_error_fails_its_own_cells_and_is_tried_again(tmp_path):
    spec = tmp_path / "s.yaml"
    spec.write_text(
        f"""datasets: [{json.dumps(TOY)}]
imports: [{json.dumps(str(ROOT / "tests"))}]
resamplers: [none, {{use: lab.Sampler, grid: {{how: [print, scribble, bad shape]}}}}, smote]
models: [{{use: lab.Model, grid: {{how: [scribble, raise, nan]}}}}, naive_bayes]
cv: {{folds: 2}}
"""
    )
    done = command("run", spec, cwd=tmp_path)
    assert done.returncode == 3
    assert "chatter" not in done.stdout
    assert "Traceback" not in done.stderr
    results = harness.load(tmp_path / "results/s")
    first = results.folds.groupby(["resampler", "model"]).first()
    assert first.loc[("none", "Model(how=raise)"), "reason"] == "RuntimeError: out of luck"
    assert "finite" in first.loc[("none", "Model(how=nan)"), "reason"]
    assert "returned shape" in first.loc[("Sampler(how=bad shape)", "naive_bayes"), "reason"]
    clean = harness.run(
        {
            "datasets": [TOY],
            "resamplers": ["none", "smote"],
            "models": ["naive_bayes"],
            "cv": {"folds": 2},
        },
        out=tmp_path / "clean",
    )
    for name, expected in clean.folds.groupby("resampler").first()["pr_auc"].items():
        assert first.loc[(name, "naive_bayes"), "pr_auc"] == expected  # whatever others scribbled
    failed = (results.folds["status"] == "failed").sum()
    assert f"{failed} to run" in command("run", spec, "--dry-run", cwd=tmp_path).stdout


def test_a_library_model_that_writes_on_its_rows_harms_no_other(run, tmp_path):
    X, y = make_data()
    in_place = {"use": "sklearn.linear_model.RidgeClassifier", "params": {"copy_X": False}}
    results = run(
        datasets=[save(tmp_path, X + 5, y)],
        preprocess={"scale": "none"},
        models=[in_place, "logistic"],
        cv=PLAIN,
    )
    assert_equals_oracle(results.folds[3:], LogisticRegression(max_iter=1000), X + 5, y)


def test_a_failure_does_not_displace_a_stored_fit(run, fits):
    forest = {"models": ["random_forest"], "datasets": [TOY], "cv": PLAIN}
    run(**forest)
    assert run(**forest, fresh=True, jobs=1, timeout=1e-4).has_failures
    assert fits(**forest) == 0
    assert not run(**forest).has_failures


def test_python_values_survive_in_the_saved_spec(run, tmp_path):
    X, y = make_data()
    models = [
        {
            "use": "logistic",
            "params": {"class_weight": {0: 1, 1: np.int64(5)}},
            "grid": {"C": np.array([1, np.inf])},
        },
        CalibratedClassifierCV(SVC(), cv=folds(2)),
    ]
    results = run(
        datasets=[save(tmp_path, X, np.where(y, "yes", "no"))],
        models=models,
        seed=np.int64(1),
        cv=PLAIN,
    )
    assert len(results.summary) == 3
    harness.check(results.folder).raise_on_change()
    pipeline = harness.load(results.folder).pipeline(model="logistic(C=inf)")
    assert pipeline.fit(X, y).model_.class_weight == {0: 1, 1: 5}


def compare(path, **options):
    quick = {"resamplers": ["none"], "models": ["lda"], "scheduler": "inline", "report": False}
    return harness.compare(path, "y", **quick | options)


@pytest.fixture
def years(tmp_path, monkeypatch):
    """Two files of one name."""
    monkeypatch.chdir(tmp_path)
    for rows, year in ((200, "2023"), (300, "2024")):
        (tmp_path / year).mkdir()
        save(tmp_path / year, *make_data(rows=rows), "claims")
    return "2023/claims.csv", "2024/claims.csv"


def test_another_file_of_the_same_name_gets_another_folder(years):
    folders = [compare(year).folder.name for year in (*years, *years)]
    assert folders == ["claims", "claims-2", "claims", "claims-2"]
    assert (
        len(harness.load("results/claims").predictions(resampler="none").query("repeat == 0"))
        == 200
    )


def test_an_explicit_folder_keeps_another_studys_tables(years, tmp_path):
    first = compare(years[0], out="out").summary
    assert "kept in earlier-1" in compare(years[1], out="out").notices[-1]
    pd.testing.assert_frame_equal(harness.load("out/earlier-1").summary, first)
    compare(years[1], out="out", metrics=["mcc"])
    assert not (tmp_path / "out/earlier-2").exists()


def test_a_spec_that_was_edited_and_run_outlives_compare(years):
    spec = compare(years[0]).folder / "spec.yaml"
    spec.write_text(edited := spec.read_text().replace("lda", "naive_bayes") + "# mine\n")
    assert harness.run(spec, scheduler="inline", report=False).folder == spec.parent
    assert compare(years[0]).folder.name == "claims-2"
    assert spec.read_text() == edited
    compare(years[0], out=spec.parent)
    assert (spec.parent / "earlier-1/spec.yaml").read_text() == edited


def test_data_on_another_drive_and_a_store_without_shared_memory(run, tmp_path, monkeypatch):
    def other_drive(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    monkeypatch.chdir(tmp_path)
    save(tmp_path, *make_data())
    out, seen = tmp_path / "50% done?", set()
    with monkeypatch.context() as patched:
        patched.setattr("os.path.relpath", other_drive)
        results = run(
            datasets=[{"path": "data.csv", "target": "y"}],
            out=out,
            progress=lambda *_: seen.update(path.name for path in out.glob("fits*")),
        )
    assert results.spec.datasets[0].path == tmp_path / "data.csv"
    assert seen == {"fits.sqlite"}  # no write-ahead log, which a network share cannot hold


def test_what_libraries_say_becomes_one_note(run, tmp_path):
    results = run(
        datasets=[save(tmp_path, *make_data("three classes"))],
        resamplers=[{"use": "lab.Sampler", "params": {"how": "print"}}],
        models=[{"use": "xgboost", "params": {"scale_pos_weight": 9, "n_estimators": 2}}],
    )
    assert [notice.partition("folds: ")[2] for notice in results.notices] == [
        "Sampler neither added nor removed a row.",
        "it printed: chatter.",
        'the setting "scale_pos_weight" does nothing here, with 3 classes.',
    ]


@given(st.lists(st.tuples(st.text('a,"\n é'), st.floats(), st.integers(-9, 9), st.booleans())))
def test_tables_are_written_as_pandas_writes_them(rows):
    table = pd.DataFrame(rows, columns=["a,b", "score", "count", "flag"])
    table["gaps"] = table["a,b"].where(table["flag"].astype(bool))
    assert csv_text(table) == table.to_csv(index=False, lineterminator="\n")
