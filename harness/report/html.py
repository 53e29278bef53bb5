"""The results as one offline page."""

from collections.abc import Sequence

from harness.results.study import Study


def page(study: Study, datasets: Sequence[str] = ()) -> str:
    return f'<!doctype html><meta charset="utf-8"><title>Results</title>{notebook(study)}'


def notebook(study: Study) -> str:
    return str(study.summary.to_html(index=False))
