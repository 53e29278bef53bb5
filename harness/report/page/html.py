"""The results as one offline page, and as a fragment for notebooks."""

import re
from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness.report.figures.svg import svg
from harness.report.page.sections import sections
from harness.report.view import View
from harness.results.study import Study


def page(study: Study, datasets: Sequence[str] = ()) -> str:
    """Of several datasets, `datasets` are those whose choice gets figures and an explorer."""
    view = View(study, is_shared=True)
    anchored = {
        re.sub(r"\W+", "-", part.title.lower()).strip("-"): part
        for part in sections(view, datasets)
    }
    return _templates().get_template("page.html").render(view=view, sections=anchored)


def notebook(study: Study) -> str:
    return _templates().get_template("notebook.html").render(view=View(study))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("harness.report.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"zip": zip, "svg": svg}
    return templates
