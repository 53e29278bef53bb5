"""A stored fit is never stale, and what has not changed is not fitted again."""

import importlib
import json
import random
import shutil
import sys
import threading
import time
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from support import PLAIN, ROOT, TOY, assert_equals_oracle, make_data, save, scaled

import harness
from harness.spec.technique import TechniqueSpec
from harness.techniques.build import Builder
from harness.techniques.classes import import_class, importing_from
from harness.techniques.provenance import identify, own_code


def step_of(use, role="model"):
    builder = Builder(seed=0)
    technique = builder.build(TechniqueSpec(use=use), role)
    assert not builder.problems
    return technique.steps[0]


def rows_used(results):
    return sum(json.loads(results.folds["counts_after"].iloc[-1]))


# Each name in braces is a place where a user may edit a number.
EDITED = """
import dataclasses, enum, functools, os
import numpy as np
import edited_helper
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import FunctionTransformer, StandardScaler

CONSTANT, TABLE = {constant}, dict(a=[np.full(2000, 0.0)], b={{"x", "y", "z"}})
TABLE["a"][0][1000] = {array}
os.environ["EDITED_SHIFT"] = "{environment}"
edited_helper.ASSIGNED = {assigned}

class Level(enum.Enum):
    ONE = {enum}

@dataclasses.dataclass
class Settings:
    shift: int = {dataclass}

@functools.cache
def cached():
    return {cached}

def logged(function):
    @functools.wraps(function)
    def wrapper(*arguments, **keywords):
        return function(*arguments, **keywords) + {decorator}
    return wrapper

def even(n):
    return {recursion} if n == 0 else odd(n - 1)

def odd(n):
    return even(n - 1)

@logged
def add(X, shift={default}, *, more={keyword}):
    read = CONSTANT + sum(TABLE["a"][0][i] for i in [1000]) + int(os.environ["EDITED_SHIFT"])
    called = cached() + even(2) + edited_helper.shift() + edited_helper.ASSIGNED
    return X + shift + more + read + called + Level.ONE.value + Settings().shift + {body}

def closure(shift):
    return lambda X: add(X) + shift

class Base:
    __slots__ = ("held",)
    SHIFT = {attribute}
    @property
    def shift(self):
        return self.held + self.SHIFT + {property}

class Adder(Base):
    def __init__(self):
        self.held = {state}
    def __call__(self, X):
        return add(X) + self.shift

class Own(TransformerMixin, BaseEstimator):
    def __init__(self):
        self.adder = Adder()
    def fit(self, X, y=None):
        return self
    def transform(self, X):
        return self.adder(X)

def make(way):
    if way == "class":
        return Own()
    if way == "frozen":
        return FrozenEstimator(StandardScaler().fit(np.array([[0.0], [1.0 + {fitted}]])))
    return FunctionTransformer(dict(
        function=add, partial=functools.partial(add, shift={partial}), closure=closure({closure}),
        object=Adder(), method=Adder().__call__, vectorized=np.vectorize(add),
    )[way])
"""
PLACES = [
    *("constant", "array", "environment", "assigned", "enum", "dataclass", "cached", "decorator"),
    *("recursion", "default", "keyword", "body", "attribute", "property", "state", "fitted"),
    *("partial", "closure", "helper"),
]
WAYS = ["function", "partial", "closure", "object", "method", "vectorized", "class", "frozen"]


@pytest.mark.parametrize("home", ["notebook", "module"])
def test_every_edit_that_changes_a_result_changes_the_key(tmp_path, monkeypatch, home):
    monkeypatch.setenv("EDITED_SHIFT", "0")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    chance, numbers, results = random.Random(0), dict.fromkeys(PLACES, 1), {}

    def keys_and_results():
        helper = f"def shift(): return {numbers['helper']}"
        (tmp_path / "edited_helper.py").write_text(helper)
        (tmp_path / "edited.py").write_text(source := EDITED.format(**numbers))
        for name in ("edited", "edited_helper"):
            sys.modules.pop(name, None)
        with importing_from([tmp_path]):
            space = {"__name__": "__main__"}
            if home == "notebook":
                exec(source, space)
            make = space.get("make") or importlib.import_module("edited").make
            for way in WAYS:
                step = step_of(make_pipeline(make(way), LogisticRegression()))
                assert not step.provenance.uncertain
                yield step.key, clone(make(way)).fit([[1.0]], [0]).transform(np.ones((1, 1))).item()

    found = [*keys_and_results()]
    results.update(found)
    for place in chance.sample(PLACES, len(PLACES)):
        numbers[place] += chance.randrange(1, 1000)
        before, found = found, [*keys_and_results()]
        assert [result for _, result in found] != [result for _, result in before], place
        assert all(results.setdefault(key, result) == result for key, result in found), place
    assert [*keys_and_results()] == found


def test_a_notebooks_other_cells_refit_nothing():
    def key(source):
        exec(source, space := {"__name__": "__main__"})
        return identify(space["shift"])[0]

    function = "def shift(X):\n    return X.data + 1"
    assert key(function) == key(f"data = 3\n\n{function}  # a comment\ndef other(): pass")


HEAD = "class Head:\n  def fit_resample(self, X, y): return X[:{0}], y[:{0}]\n"


@pytest.mark.parametrize(
    ("edited", "rows"),
    [
        ("imported.py", "imported.ROWS"),
        ("late.py", "importlib.import_module('late').ROWS"),
        ("late.py", "runpy.run_path(HERE / 'late.py')['ROWS']"),
        ("rows.txt", "int((HERE / 'rows.txt').read_text())"),
    ],
)
def test_whatever_a_class_loads_is_watched(fits, tmp_path, edited, rows):
    start = "import importlib, imported, pathlib, runpy\nHERE = pathlib.Path(__file__).parent\n"
    (tmp_path / "loader.py").write_text(start + HEAD.format(rows))
    (tmp_path / "imported.py").touch()
    spec, counts = {"resamplers": ["none", "loader.Head"], "imports": [tmp_path], "jobs": 1}, []
    for count in (90, 90, 80):
        (tmp_path / edited).write_text(f"ROWS = {count}" if edited.endswith(".py") else str(count))
        counts.append(fits(**spec))
    assert counts == [6, 0, 3]
    assert rows_used(harness.load(tmp_path / "out")) == 80


def test_objects_are_keyed_by_what_they_hold(fits):
    kernels = [partial(rbf_kernel, gamma=gamma) for gamma in (0.1, 0.1, 5)]
    assert [fits(models=[SVC(kernel=kernel)], jobs=1) for kernel in kernels] == [3, 0, 3]


def test_what_cannot_be_identified_is_fitted_in_every_run(fits, tmp_path):
    source = "import threading\nLOCK = threading.Lock()\n" + HEAD.format("90 + LOCK.locked()")
    (tmp_path / "locking.py").write_text(source)
    spec = {"resamplers": ["none", "locking.Head"], "imports": [tmp_path], "jobs": 1}
    assert [fits(**spec), fits(**spec)] == [6, 3]


def test_what_cannot_be_copied_is_refused(run):
    model = make_pipeline(FunctionTransformer(kw_args={"a": threading.Lock()}), SVC())
    with pytest.raises(harness.HarnessError, match="cannot be sent to a worker"):
        run(datasets=[TOY], models=[model], jobs=1)


def test_a_module_that_was_loaded_and_then_edited_is_loaded_again(run, tmp_path, monkeypatch):
    unused = "  def unused(self): import lightgbm, half_written\n"
    (tmp_path / "half_written.py").write_text("def (")
    (tmp_path / "in_notebook.py").write_text(HEAD.format(90) + unused)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    importlib.import_module("in_notebook")
    for rows in (80, 70):
        (tmp_path / "in_notebook.py").write_text(HEAD.format(rows) + unused)
        results = run(datasets=[TOY], resamplers=["in_notebook.Head"], cv=PLAIN)
        assert rows_used(results) == rows
    assert "lightgbm" in results.manifest["versions"]


@pytest.mark.parametrize("is_installed", [False, True])
def test_a_large_library_on_the_path_is_identified_quickly(tmp_path, is_installed):
    name = f"large_{is_installed}"
    (tmp_path / name).mkdir()
    filler = "".join(f"def f{at}(x):\n    return [x + {at} for x in x]\n" for at in range(100))
    for at in range(100):
        (tmp_path / name / f"m{at}.py").write_text(f"import {name}\n{filler}{HEAD.format(9)}")
    (tmp_path / name / "__init__.py").write_text(
        "".join(f"from .m{at} import *\n" for at in range(100))
    )
    record = tmp_path / f"{name}-1.2.{'dist' if is_installed else 'egg'}-info/RECORD"
    record.parent.mkdir()

    def step_after(edit):
        (tmp_path / name / "m3.py").write_text(edit)
        shutil.rmtree(record.parent)
        record.parent.mkdir()
        record.write_text(f"{name}/m3.py,sha256={edit},1\n")
        with importing_from([tmp_path]):
            import_class(f"{name}.Head", "resampler")
            start = time.process_time()
            steps = [step_of(f"{name}.Head", "resampler") for _ in range(20)]
            assert time.process_time() - start < 0.5
        return steps[0]

    first, same, rebuilt = map(step_after, ("a=1", "a=1", "a=2"))
    assert first.key == same.key != rebuilt.key
    assert first.provenance.versions.get(name) == ("1.2" if is_installed else None)


@pytest.mark.parametrize(
    ("file", "old", "new", "refits"),
    [
        ("fitting/fitter.py", "import", "import  ", False),
        ("fitting/fitter.py", '"""', '"""Reworded. ', False),
        ("fitting/fitter.py", "[:500]", "[:499]", True),
        ("techniques/chains.py", '"param_grid"', '"grid"', True),
        ("techniques/chosen_columns.py", "return set()", "return {0}", True),
        ("techniques/builtins.py", 'weights="priors"', "weights=None", True),
        ("**/*.py", "\nMAX_LEVELS = ", "\nMAX_LEVELS = 1 + ", True),
        ("techniques/neighbours.py", "\n_BLOCK =", "\nnp.seterr()\n_BLOCK =", True),
        ("techniques/neighbours.py", "\n_BLOCK =", "\nUNUSED = 1\n_BLOCK =", False),
        ("scoring/*.py", "return ", "return 1 + ", False),
        ("report/**/*.py", "return ", "return 1 + ", False),
        ("execution/*.py", "return ", "return 1 + ", False),
    ],
)
def test_our_part_of_the_key_follows_the_imports(tmp_path, monkeypatch, file, old, new, refits):
    before = own_code.reach(own_code.FITTING).digest
    root = shutil.copytree(
        ROOT / "harness", tmp_path / "harness", ignore=shutil.ignore_patterns("*.pyc", "*.gz")
    )
    texts = {path: path.read_text() for path in root.glob(file)}
    assert any(old in text for text in texts.values())
    for path, text in texts.items():
        path.write_text(text.replace(old, new, 1))
    start_afresh(monkeypatch, root)
    assert (own_code.reach(own_code.FITTING).digest != before) == refits


def start_afresh(monkeypatch, root):
    """As a new process would, with our code at `root`."""
    monkeypatch.setattr(own_code, "ROOT", root)
    for name in ("reach", "own_source", "_parsed", "_files"):
        monkeypatch.setattr(own_code, name, cache(getattr(own_code, name).__wrapped__))


def test_an_edit_during_a_session_is_not_kept_as_the_old_code(tmp_path, monkeypatch):
    (file := tmp_path / "model.py").write_text("C = 1")
    start_afresh(monkeypatch, tmp_path)
    own_code.own_source()
    file.write_text("C = 2")
    edited = own_code.reach("harness.model")
    file.write_text("C = 1")
    start_afresh(monkeypatch, tmp_path)
    assert own_code.reach("harness.model") != edited


def test_a_user_with_no_home_gets_no_folder_named_tilde(tmp_path, monkeypatch):
    (file := tmp_path / "model.py").write_text("C = 1")
    for name in ("XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("os.path.expanduser", lambda path: path)
    monkeypatch.chdir(tmp_path)
    start_afresh(monkeypatch, tmp_path)
    own_code.reach("harness.model")
    assert [*tmp_path.iterdir()] == [file]


def test_a_frozen_step_keeps_its_fit(run, tmp_path):
    X, y = make_data()
    for rows in (X[:50] ** 2, X[50:]):
        model = make_pipeline(FrozenEstimator(PCA(2).fit(rows)), LogisticRegression())
        results = run(datasets=[save(tmp_path, X, y)], models=[model], cv=PLAIN, jobs=1)
        assert_equals_oracle(results.folds, scaled(model), X, y)
    with pytest.raises(harness.HarnessError, match="holds a fitted FrozenEstimator"):
        harness.run(tmp_path / "out/spec.yaml", scheduler="inline")


class Unseeded(BaseEstimator):
    """As smote-variants' samplers do, it turns no seed into NumPy's module."""

    def __init__(self, random_state=None):
        self.seed, self.random_state = random_state, np.random
        if random_state is not None:
            self.random_state = np.random.RandomState(random_state)

    def get_params(self, deep=False):
        return {"random_state": self.seed}

    def fit_resample(self, X, y):
        return X, y


def test_an_unseeded_object_gets_the_runs_seed():
    assert [step_of(Unseeded(seed), "resampler").fresh().seed for seed in (None, 7)] == [0, 7]


def test_requests_for_metadata_are_kept_as_by_clone():
    with sklearn.config_context(enable_metadata_routing=True):
        model = SVC().set_fit_request(sample_weight="weight")
        routing = step_of(model).fresh().get_metadata_routing()
        assert routing.consumes("fit", ["weight"]) == {"weight"}


class Trained(Pipeline):
    def __init__(self, inner=None):
        self.inner = inner

    def get_params(self, deep=True):
        return {"inner": self.inner}

    def predict(self, X):
        return self.inner.predict(X)


def test_a_pipeline_that_chooses_its_own_steps_is_one_raw_model():
    step = step_of(Trained(SVC()))
    assert step.raw
    assert step.estimator.inner.get_params() == SVC().get_params()


def test_a_parquet_file_that_a_class_reads_is_watched(tmp_path, run):
    (tmp_path / "reads_table.py").write_text(
        "from pathlib import Path\n"
        "import pandas as pd\n"
        "from sklearn.linear_model import LogisticRegression\n"
        "class Scaled(LogisticRegression):\n"
        "    def fit(self, X, y):\n"
        "        sign = pd.read_parquet(Path(__file__).parent / 'sign.parquet').iloc[0, 0]\n"
        "        return super().fit(X * sign, y)\n"
    )
    scores = []
    for sign in (1, -1):
        pd.DataFrame({"sign": [sign]}).to_parquet(tmp_path / "sign.parquet")
        spec = {"datasets": ["keel/ecoli1"], "models": ["reads_table.Scaled"], "imports": tmp_path}
        scores.append(run(**spec, metrics=["roc_auc"], jobs=1).summary["roc_auc"][0])
    assert scores[0] > 0.9 > 0.1 > scores[1]
