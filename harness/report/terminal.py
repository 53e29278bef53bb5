"""The results for a terminal."""

from rich.console import Console
from rich.text import Text

from harness.results.study import Study
from harness.results.tables import NAMES


def show(study: Study, console: Console) -> None:
    for dataset in study.manifest["datasets"]:
        console.print(Text(study.ranking(dataset)[[*NAMES, *study.metrics]].to_string(index=False)))
