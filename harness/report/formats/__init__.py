"""The results as text in each format. Each only lays out the `View`."""

from collections.abc import Callable, Sequence

from harness.errors import HarnessError, suggest
from harness.report.formats import data, latex, markdown
from harness.report.view import View
from harness.results.encodings import csv_text
from harness.results.study import Study


def render(study: Study, format: str, datasets: Sequence[str] = ()) -> str:
    """Only html has figures, so only there do `datasets` matter."""
    writers: dict[str, Callable[[], str]] = {
        "html": lambda: _page(study, datasets),
        "markdown": lambda: markdown.document(View(study)),
        "latex": lambda: latex.document(View(study)),
        "csv": lambda: csv_text(study.summary),
        "json": lambda: data.document(View(study)),
    }
    if format not in writers:
        raise HarnessError(f'unknown format "{format}".{suggest(format, writers)}')
    for name in datasets:
        study.dataset_name(name)
    return writers[format]()


def _page(study: Study, datasets: Sequence[str]) -> str:
    from harness.report.page.html import page  # Jinja is slow to import

    return page(study, datasets)
