import pytest
from hypothesis import settings
from support import PLAIN, TOY
from threadpoolctl import threadpool_limits

import harness

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_data_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HARNESS_DATA", str(tmp_path_factory.getbasetemp() / "downloads"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session", autouse=True)
def _oracles_on_one_thread():
    import lightgbm  # noqa: F401 - limits apply to the libraries already loaded
    import xgboost  # noqa: F401

    with threadpool_limits(1):
        yield


@pytest.fixture
def run(tmp_path):
    """Runs a spec given as keywords, into this test's one results folder.

    It starts no process unless given `jobs`, and draws no page unless given `report`.
    """

    def run(*, out=tmp_path / "out", fresh=False, report=False, **spec):
        options = {key: spec.pop(key) for key in ("jobs", "timeout", "progress") if key in spec}
        options["scheduler"] = None if "jobs" in options else "inline"
        spec = {"resamplers": ["none"], "models": ["logistic"]} | spec
        return harness.run(spec, out=out, fresh=fresh, report=report, **options)

    return run


@pytest.fixture
def fits(run):
    """Runs a spec and says how many fits that took."""

    def fits(**spec):
        done = [0]
        run(progress=lambda count, _: done.append(count), **{"datasets": [TOY], "cv": PLAIN} | spec)
        return done[-1]

    return fits
