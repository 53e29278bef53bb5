"""`check` passes on what is unchanged, and names the cell and the cause of what is not."""

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import imblearn
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from support import TOY, assert_equals_oracle, command, make_data, save, scaled, spawned

import harness
from harness.checking.causes import Causes
from harness.cli import commands
from harness.report.words.check import details
from harness.spec.model import Cell
from harness.techniques.known import is_known

QUICK = {"scheduler": "inline", "report": False}
TABLES = ["folds.csv", "summary.csv", "holdout.csv"]
OWN_MODEL = """
from sklearn.naive_bayes import GaussianNB

class Bayes(GaussianNB):
    def fit(self, X, y):
        return super().fit(X[:999], y[:999])
"""
SPEC = """
datasets: [{path: data.csv, target: y}]
resamplers: [{use: smote, params: {k_neighbors: 3}}, none]
models: [lda, checked_lab.Bayes]
cv: {folds: 3, holdout: {size: 0.2}}
"""


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("origin")
    save(folder, *make_data())
    (folder / "checked_lab.py").write_text(OWN_MODEL)
    (folder / "study.yaml").write_text(SPEC)
    harness.run(folder / "study.yaml", out=folder / "results/study", **QUICK)
    return folder


@pytest.fixture
def clone(origin, tmp_path):
    """The committed files alone, at another path."""
    shutil.copytree(
        origin, tmp_path / "clone", ignore=shutil.ignore_patterns("fits.sqlite*", "study.yaml")
    )
    return tmp_path / "clone"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def cli(*arguments):
    done = CliRunner().invoke(
        commands, ["check", *map(str, arguments), "--scheduler", "inline"], standalone_mode=False
    )
    return done.return_value if done.exception is None else done.exception, done.output


def troubles(junit):
    return len(ElementTree.parse(junit).findall(".//testcase/*"))


def changes(clone, **options):
    found = harness.check(clone / "results/study", **QUICK, **options).changes
    return {
        f"{f.cell.resampler}/{f.cell.model}": f"{f.status}: {' '.join(details(f))}" for f in found
    }


def test_a_clone_passes_and_is_left_as_it_was(clone):
    before = {path: path.read_bytes() for path in clone.rglob("*") if path.is_file()}
    done = command("check", "results/study", cwd=clone)
    assert (done.returncode, done.stdout.split(":")[-1]) == (0, " 4 same.\n")
    assert {path: path.read_bytes() for path in clone.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("name", TABLES)
def test_one_edited_number(clone, name):
    path = clone / "results/study" / name
    table = pd.read_csv(path, dtype=str)
    table.loc[0, "pr_auc"] = str(float(table.loc[0, "pr_auc"]) + 1e-6)
    table.to_csv(path, index=False)
    ((cell, text),) = changes(clone).items()
    assert cell == "/".join(table.loc[0, ["resampler", "model"]])
    assert text.startswith("changed: pr_auc of")
    assert f"{name} was edited" in text
    if name == "folds.csv":
        assert changes(clone, tolerance=1e-5) == {}


@pytest.mark.parametrize("shift", [50, 1e-12])
def test_one_edited_data_value(clone, shift):
    X, y = make_data()
    X[0, 0] += shift
    save(clone, X, y)
    found = changes(clone)
    assert len(found) == 4
    assert all("the data changed: fingerprint" in text for text in found.values())
    assert all(text.startswith("not comparable: why") for text in found.values())


def test_a_changed_parameter_then_accepted(clone):
    folder, junit = clone / "results/study", clone / "junit.xml"
    edit(folder / "spec.yaml", "k_neighbors: 3", "k_neighbors: 4")
    code, text = cli(folder, "--junit", junit)
    assert (code, troubles(junit)) == (1, 2)
    assert "changed: data / smote / lda" in text
    assert "the spec of smote changed: k_neighbors 3 -> 4" in text
    assert ElementTree.parse(junit).getroot().get("tests") == "4"
    assert (cli(folder, "--accept", "--junit", junit)[0], troubles(junit)) == (0, 0)
    assert changes(clone) == {}


def test_accepting_an_upgrade_leaves_unchanged_rows_alone(clone, monkeypatch):
    folder = clone / "results/study"
    before = {name: (folder / name).read_text().splitlines() for name in TABLES[:2]}
    monkeypatch.setattr(np, "__version__", f"{np.__version__}.1")  # which renews every fit's key
    edit(folder / "spec.yaml", "k_neighbors: 3", "k_neighbors: 4")
    changes(clone, accept=True)
    for name, old in before.items():
        new = (folder / name).read_text().splitlines()
        assert [a != b for a, b in zip(old, new, strict=True)] == [",smote," in a for a in old]
    results = harness.load(folder)
    rows = results.predictions("data", "none", "lda").query("fold == 0")
    recorded = results.folds.query("resampler == 'none' and model == 'lda'")["pr_auc"].iloc[0]
    assert average_precision_score(rows["y_true"], rows["margin"]) == pytest.approx(recorded)


def test_junit_is_red_whenever_the_command_is(clone, run):
    junit, good = clone / "junit.xml", clone / "results/study"
    empty = run(datasets=[TOY], resamplers=["smotenc"]).folder
    assert (cli(empty, "--junit", junit)[0], troubles(junit)) == (1, 1)
    code, text = cli(clone / "absent.yaml", good, "--junit", junit)
    assert (code, troubles(junit)) == (2, 1)
    assert "4 same" in text


def test_an_unwritable_junit_file_is_found_before_the_fits(clone):
    for junit in (clone, clone / "data.csv/junit.xml"):
        error, text = cli(clone / "results/study", "--junit", junit)
        assert isinstance(error, harness.HarnessError)
        assert "cells" not in text


def test_a_junit_file_that_is_not_ours_needs_force(clone):
    (junit := clone / "pom.xml").write_text("<project/>")
    error, _ = cli(clone / "results/study", "--junit", junit)
    assert ("--force" in str(error), junit.read_text()) == (True, "<project/>")
    assert (cli(clone / "results/study", "--junit", junit, "--force")[0], troubles(junit)) == (0, 0)
    assert "testsuite" in junit.read_text()


def test_an_edited_count(clone):
    edit(clone / "results/study/folds.csv", '"[[', '"[[1')
    assert "confusion of fold 0 reads" in changes(clone)["smote/lda"]


def test_a_changed_seed_is_not_hidden_by_the_recorded_folds(clone):
    edit(clone / "results/study/spec.yaml", "\nseed: 0", "\nseed: 7")
    assert (
        changes(clone)["none/lda"] == "not comparable: why: the spec's folds changed: seed 0 -> 7"
    )


def test_a_reference_without_scores_does_not_pass(run):
    results = run(datasets=[TOY], models=[{"use": "lab.Model", "params": {"how": "raise"}}])
    with pytest.raises(AssertionError, match="nothing was checked"):
        harness.check(results.folder, **QUICK).raise_on_change()


def test_a_changed_user_class(clone):
    edit(clone / "checked_lab.py", "X[:999], y[:999]", "X[:99], y[:99]")
    found = changes(clone)
    assert set(found) == {"smote/Bayes", "none/Bayes"}
    assert "source code of Bayes changed, in checked_lab" in found["none/Bayes"]


def test_a_model_that_now_raises_is_not_accepted(clone):
    edit(clone / "checked_lab.py", "return super", "1 / 0; return super")
    folder = clone / "results/study"
    with pytest.raises(
        AssertionError, match=r"newly failing: data / none / Bayes\n.*ZeroDivisionError"
    ):
        harness.check(folder, **QUICK).raise_on_change()
    before = (folder / "folds.csv").read_bytes()
    with pytest.raises(harness.HarnessError, match=r"Nothing was accepted.*\n.*ZeroDivisionError"):
        harness.check(folder, accept=True, **QUICK)
    assert (folder / "folds.csv").read_bytes() == before
    harness.run(folder / "spec.yaml", out=folder, **QUICK)
    edit(clone / "checked_lab.py", "1 / 0; ", "")
    assert changes(clone)["none/Bayes"].startswith("fixed")


def test_missing_cells_and_moved_versions(clone):
    edit(clone / "results/study/spec.yaml", "lda", "dummy")
    edit(clone / "results/study/manifest.json", '"scikit-learn": "', '"scikit-learn": "0.')
    outcome = harness.check(clone / "results/study", **QUICK)
    assert {(f.cell.model, f.status) for f in outcome.changes} == {
        ("lda", "missing"),
        ("dummy", "missing"),
    }
    assert "scikit-learn 0.1" in str(outcome)


def test_a_model_that_was_corrected_since_the_reference_is_named(run):
    model = {"use": "rus_boost", "params": {"n_estimators": 2}}
    now = run(datasets=[TOY], models=[model])._study.record
    cell = Cell("toy", "none", "rus_boost", "default")
    (cause,) = Causes(now.model_copy(update={"migrated_from": 2}), now).code_changes(cell)
    assert "rus_boost was corrected" in cause
    assert not [*Causes(now, now).code_changes(cell)]


def test_an_extension_refits_only_its_own_cells(run, tmp_path):
    base = run(datasets=[save(tmp_path, *make_data())], models=["lda"], cv={"folds": 3}).folder
    folder = harness.run(
        {"extends": base, "models": ["dummy"]}, out=tmp_path / "new", **QUICK
    ).folder
    fits = []
    check = harness.check(folder, progress=lambda done, _: fits.append(done), **QUICK)
    assert (check.passed, max(fits), [f.cell.model for f in check.findings]) == (True, 3, ["dummy"])
    assert "not refitted: 1 cell" in str(check)
    data = save(tmp_path, *make_data(rows=320), "more")["path"]
    assert harness.check(folder, data=data, max_drop=0.5, **QUICK).passed
    table = pd.read_csv(folder / "folds.csv")
    table.loc[table["model"] == "lda", "f1"] /= 2
    table.to_csv(folder / "folds.csv", index=False)
    assert [f.cell.model for f in harness.check(folder, **QUICK).changes] == ["lda"]


def test_a_sweep_is_checked_level_by_level(run):
    folder = run(datasets=[TOY], models=["lda"], vary={"rows": [0.5, 1]}).folder
    assert [f.status for f in harness.check(folder, **QUICK).findings] == ["same"] * 2
    with pytest.raises(harness.HarnessError, match="is a sweep"):
        harness.check(folder, max_drop=0.1, **QUICK)


def test_recorded_folds_are_replayed_whatever_the_splitter_does(run, monkeypatch):
    folder = run(datasets=[TOY]).folder
    monkeypatch.setattr(StratifiedKFold, "split", None)
    assert harness.check(folder, **QUICK).passed


def test_a_fold_column_is_used_as_given(run, tmp_path):
    X, y = make_data()
    fold = np.arange(len(y)) % 4
    frame = pd.DataFrame(X).add_prefix("x").assign(fold=fold)
    results = run(
        datasets=[save(tmp_path, frame, y, folds="fold")], models=["naive_bayes"], cv={"repeats": 2}
    )
    splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(4)]
    assert_equals_oracle(results.folds, scaled(GaussianNB()), X, y, splits)


def test_a_library_change_behind_a_shortcut_is_seen(run, tmp_path):
    folder = run(datasets=[TOY], resamplers=["none", "enn", "smote_enn"], models=["lda"]).folder
    copy = shutil.copytree(Path(imblearn.__file__).parent, tmp_path / "libraries/imblearn")
    enn = copy / "under_sampling/_prototype_selection/_edited_nearest_neighbours.py"
    edit(enn, "np.all(nnhood_label, axis=1)", "np.any(nnhood_label, axis=1)")
    path = os.pathsep.join([str(copy.parent), os.environ.get("PYTHONPATH", "")])
    done = spawned("check", folder, "--scheduler", "inline", env=os.environ | {"PYTHONPATH": path})
    assert done.stdout.endswith("2 changed, 1 same.\n"), done.stdout


def test_shortcuts_are_off_for_a_newer_library(monkeypatch):
    assert is_known(imblearn.under_sampling.TomekLinks)
    monkeypatch.setattr(imblearn, "__version__", "0.15.dev0")
    assert not is_known(imblearn.under_sampling.TomekLinks)


def test_any_metric_is_checked(run, tmp_path):
    (tmp_path / "metric_lab.py").write_text(
        "def hits(y_true, y_pred):\n    return float((y_true * y_pred).sum())\n"
    )
    metrics = ["metric_lab.hits", "recall@top=0.2", "savings", "calibration_slope"]
    entry = save(tmp_path, *make_data(), costs={"miss": 20, "review": 1})
    results = run(datasets=[entry], metrics=metrics, imports=tmp_path)
    folder = results.folder
    assert harness.check(folder, max_drop=0, **QUICK).passed
    paper = tmp_path / "paper.csv"
    results.summary[["model", *metrics]].to_csv(paper, index=False)
    assert harness.check(folder, expect=paper, **QUICK).table["outcome"].tolist() == ["same"] * 4
    table = pd.read_csv(folder / "folds.csv")
    table.loc[0, metrics] += 0.001
    table.to_csv(folder / "folds.csv", index=False)
    found = harness.check(folder, **QUICK).table.query("outcome == 'changed'")
    assert found["what"].tolist() == [f"{metric} of fold 0" for metric in metrics]
    edit(tmp_path / "metric_lab.py", "float(", "2 * float(")
    edit(folder / "spec.yaml", "miss: 20", "miss: 30")
    text = str(harness.check(folder, **QUICK))
    assert "the source code of metric_lab.hits changed" in text
    assert "the spec of data changed: costs.miss 20" in text
