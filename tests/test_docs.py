"""The manual's examples run, its links lead somewhere, and the shipped specs and results hold."""

import doctest
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT, command, make_mixed

import harness
from harness.scoring.metrics import METRICS
from harness.techniques.builtins import MODELS, RESAMPLERS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OFFLINE = [
    "over-samplers",
    "under-samplers",
    "cost-sensitive",
    "balanced-ensembles",
    "three-classes",
    "image-augmentation",
    "fraud",
    "clinical",
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def examples(page):
    """In the page's order. Commands for other machines stand in text blocks, which do not run."""
    found = re.findall(
        r"^```(sh|console|python|yaml)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    )
    return [] if page.name in ("README.md", "measurements.md") else found


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder with the files that the examples name."""
    folder = tmp_path_factory.mktemp("project")
    X, y = make_mixed()
    X.assign(fraud=y).to_csv(folder / "claims.csv", index=False)
    for name in ("examples", "configs"):
        shutil.copytree(ROOT / name, folder / name)
    study = folder / "configs/new-method.yaml"  # two datasets show that its commands work
    study.write_text(study.read_text().replace("only: {", "only: {datasets: [ecoli2, hepatitis], "))
    quick = {"models": ["logistic"], "resamplers": ["smote"], "cv": {"repeats": 1}}
    harness.compare(folder / "claims.csv", "fraud", out=folder / "results/claims", **quick)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run(page, project, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(project, tmp_path / "project"))
    ran, script = 0, ""
    for language, text in examples(page):
        if language == "python":
            script += text
        elif language == "yaml":
            named = re.match(r"# (\S+\.yaml)\n", text)
            (spec := Path(named[1] if named else "example.yaml")).write_text(text)
            assert len(harness.dry_run(spec, out="unused"))
            ran += 1
        for line in re.findall(r"^(?:\$ )?harness (.*)", text, re.M):
            arguments = shlex.split(line, comments=True)
            is_search = arguments[0] == "compare" and page.name != "search.md"
            done = command(
                *arguments, *["--models", "logistic", "--set", "cv.repeats=1"] * is_search
            )
            assert done.returncode == 0, done.stderr
            assert done.stdout or Path(arguments[arguments.index("--out") + 1]).stat().st_size
            ran += 1
    if "import shap" in script:
        pytest.importorskip("shap")
    if script:
        Path("example.py").write_text(script)
        runpy.run_path("example.py", run_name="__main__")
    assert ran or script


def test_the_api_page_is_current_and_its_examples_run(project, tmp_path, monkeypatch):
    text = (ROOT / "docs/api.md").read_text("utf-8")
    assert text == runpy.run_path(ROOT / "docs/api.py")["page"]()
    assert set(re.findall(r"^## `(\w+)", text, re.M)) == set(harness.__all__)
    monkeypatch.chdir(shutil.copytree(project, tmp_path / "project"))
    examples = "\n".join(blocks(ROOT / "docs/api.md", "pycon"))
    test = doctest.DocTestParser().get_doctest(examples, {"harness": harness}, "api.md", None, 0)
    failed, tried = doctest.DocTestRunner().run(test)
    assert (failed, tried > 30) == (0, True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text("utf-8")):
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (target or page)).read_text("utf-8"), re.M
        )
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_name_is_listed_and_documented():
    listed, page = command("list").stdout.split(), (ROOT / "docs/techniques.md").read_text("utf-8")
    assert [
        n for n in (*RESAMPLERS, *MODELS, *METRICS) if n not in listed or f"`{n}`" not in page
    ] == []
    assert {"keel/yeast4", "zenodo/ecoli", "openml/1597"} < set(listed)


@pytest.mark.parametrize("name", OFFLINE)
def test_the_offline_studies_are_valid(name, tmp_path):
    assert len(harness.dry_run(ROOT / f"configs/{name}.yaml", out=tmp_path)) > 5


def test_the_readme_shows_real_output():
    shown = command("report", "results/example", cwd=ROOT).stdout
    shown = shown.replace("results/example", "results/claims").splitlines()
    excerpt = blocks(ROOT / "README.md", "text")[0].splitlines()
    assert len(excerpt) > 5
    assert set(excerpt) <= {line.rstrip() for line in shown}
