"""Writes api.md from the docstrings of the public names: `python docs/api.py`."""

import inspect
import re
from functools import cached_property
from pathlib import Path

import harness

FUNCTIONS = "compare run dry_run load leaderboard merge check train predict evaluate"
OPENING = """# The Python API

Bad input raises `HarnessError`. The library never prints, but a notebook gets a progress bar. A
script needs no `__main__` guard. Workers stay for five minutes, so that later calls start at once.

Each entry has a summary, the parameters and an example. The examples follow `import harness`, and
use a file `claims.csv` of 300 rows with the label `fraud`, and its results in `results/claims`.
"""


def section(title, thing):
    """A heading, the summary, the parameters as a list, and the example."""
    text, _, example = inspect.getdoc(thing).partition("Examples\n--------\n")
    text, _, parameters = text.partition("Parameters\n----------\n")
    rows = [
        f"- {', '.join(f'`{name}`' for name in names.split(', '))}: {' '.join(meaning.split())}"
        for names, meaning in re.findall(
            r"^(\w[\w, ]*?)(?: : .*)?\n((?: {4}.*\n)+)", parameters, re.M
        )
    ]
    return "\n\n".join(
        filter(None, [title, text.strip(), "\n".join(rows), f"```pycon\n{example}\n```"])
    )


def call(name, function):
    """The arguments that go by position. Keywords follow in the list."""
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    shown = [p.name for p in given if p.kind is not p.KEYWORD_ONLY]
    return f"`{name}({', '.join(shown + ['…'] * (len(shown) < len(given)))})`"


def class_sections(kind):
    members = {name: each for name, each in vars(kind).items() if not name.startswith("_")}
    methods = {
        n: each
        for n, each in members.items()
        if "Examples" in (each.__doc__ or "") and callable(each)
    }
    rows = [
        f"- `.{name}{'()' * callable(each)}`: {' '.join(each.__doc__.split())}"
        for name, each in members.items()
        if name not in methods
        and (inspect.isfunction(each) or isinstance(each, property | cached_property))
    ]
    yield section(f"## `{kind.__name__}`", kind)
    if rows:
        yield "\n".join(rows)
    for name, method in methods.items():
        yield section(f"### {call(name, method)}", method)


def page():
    functions = {name: getattr(harness, name) for name in FUNCTIONS.split()}
    parts = [section(f"## {call(name, each)}", each) for name, each in functions.items()]
    for kind in (harness.Results, harness.Check, harness.HarnessError):
        parts += class_sections(kind)
    return "\n\n".join([OPENING.strip(), *parts]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), "utf-8")
