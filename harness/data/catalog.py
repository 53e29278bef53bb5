"""The datasets that have names, and the entries of a spec that a name or a wildcard stands for."""

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from harness.errors import HarnessError, closest, suggest
from harness.places import data_home
from harness.spec.dataset import DatasetSpec

HUB_ID = re.compile(r"(openml|uci)/([1-9]\d{0,8})", re.ASCII)
SUFFIXES = re.compile(
    r"(\.(csv|tsv|tab|txt|dat|data|arff|parquet|pq|xls[xmb]?|ods|dta|z?sav|sas7bdat|xpt|libsvm|svm"
    r"|gz|bz2|xz|zip))+$",
    re.IGNORECASE,
)
# make_classification's arguments, listed here because importing scikit-learn takes a second.
SYNTHETIC_ARGUMENTS = (
    *("n_samples", "n_features", "n_informative", "n_redundant", "n_repeated", "n_classes"),
    *("n_clusters_per_class", "weights", "flip_y", "class_sep", "hypercube", "shift", "scale"),
    *("shuffle", "random_state"),
)


@dataclass(frozen=True)
class CatalogEntry:
    name: str
    summary: str
    credit: str
    source: str  # sets that are drawn from the same observations share it
    file: str = ""  # in its package or archive, or its name on a hub
    rare: str = ""  # the class, or the bound on the target, by which a set is cut from its file
    hindsight: tuple[str, ...] = ()  # columns that are known only after the outcome
    settings: dict[str, Any] = field(default_factory=dict)  # defaults for a spec's fields

    def complete(self, spec: DatasetSpec) -> DatasetSpec:
        """The spec, with this entry's settings wherever it has none of its own."""
        given = spec.model_dump(exclude_defaults=True)
        settings = dict(self.settings)
        if spec.target is not None and spec.target != settings.get("target"):
            settings.pop("positive", None)
        read = settings.get("read", {}) | given.get("read", {})
        return DatasetSpec.model_validate(settings | given | {"read": read})


@cache
def entries() -> Mapping[str, CatalogEntry]:
    found = {}
    for collection, about in _collections().items():
        listed = about.get("entries", {})
        if "table" in about:
            table = csv.DictReader(_known(about["table"]).splitlines())
            rows = {row["name"]: _from_row(row) for row in table}
            listed = rows | {key: _overlaid(rows.get(key, {}), v) for key, v in listed.items()}
        for key, details in listed.items():
            name = details.get("name", str(key))
            found[f"{collection}/{key}"] = CatalogEntry(
                name=name,
                source=_source(name.removeprefix(f"{collection}-")),
                summary=details["summary"],
                credit=details.get("credit", about["credit"]),
                file=details.get("file", ""),
                rare=details.get("rare", ""),
                hindsight=tuple(details.get("hindsight", ())),
                settings=about.get("settings", {}) | details.get("settings", {}),
            )
    return found


def lookup(name: str) -> CatalogEntry:
    if name in entries():
        return entries()[name]
    if hub := HUB_ID.fullmatch(name):
        credit = f"{_collections()[hub[1]]['credit']}, dataset {hub[2]}"
        return CatalogEntry(f"{hub[1]}-{hub[2]}", credit, credit, source=f"{hub[1]}-{hub[2]}")
    if SUFFIXES.search(name):
        hint = f" For a file, write {{path: {name}, target: ...}}."
    elif same := [known for known, entry in entries().items() if entry.name == name]:
        hint = f' Did you mean "{same[0]}"?'
    elif name.startswith(("openml/", "uci/")):
        hint = " Give the dataset's number, as in openml/1597 or uci/222."
    else:
        hint = suggest(name, entries()) or ' "harness list" shows them all; a file needs path.'
    raise HarnessError(f"{name}: the catalog has no such dataset.{hint}")


def expand(spec: DatasetSpec) -> list[DatasetSpec]:
    """One named entry per dataset that `spec` stands for. No data is read."""
    if spec.path is not None:
        return [spec.model_copy(update={"name": spec.name or _file_name(spec.path)})]
    if spec.use is None:
        name = spec.name or "synthetic"
        if unknown := [key for key in spec.synthetic or {} if key not in SYNTHETIC_ARGUMENTS]:
            raise HarnessError(
                *(
                    f'{name}: synthetic has no argument "{key}".{suggest(key, SYNTHETIC_ARGUMENTS)}'
                    for key in unknown
                )
            )
        return [spec.model_copy(update={"name": name})]

    names = [spec.use]
    if set(spec.use) & set("*?[") and not SUFFIXES.search(spec.use):
        names = [name for name in entries() if fnmatchcase(name, spec.use)]
        if not names:
            hint = suggest(spec.use, entries())
            raise HarnessError(f"{spec.use}: no dataset in the catalog matches.{hint}")
        if spec.name and len(names) > 1:
            raise HarnessError(f"{spec.use}: {len(names)} datasets match, so leave out name.")
    found = {name: lookup(name) for name in names}
    return [
        spec.model_copy(
            update={
                "use": name,
                "name": spec.name or entry.name,
                "source": spec.source or entry.source,
            }
        )
        for name, entry in found.items()
    ]


def located(entry: DatasetSpec, folder: Path) -> DatasetSpec:
    """An entry whose paths lead from `folder`, with paths that lead from the working folder."""

    def locate(path: Path) -> Path:
        if path.parts[:1] == ("$HARNESS_DATA",):
            return Path(data_home(), *path.parts[1:])
        return folder / path.expanduser()

    return entry.with_paths(locate)


def _known(file: str) -> str:
    return (files("harness.data") / "known" / file).read_text(encoding="utf-8")


@cache
def _collections() -> dict[str, Any]:
    return dict(yaml.safe_load(_known("catalog.yaml")))


@cache
def _families() -> dict[str, list[str]]:
    return dict(yaml.safe_load(_known("sources.yaml")))


def _source(name: str) -> str:
    """The family whose names this one starts with, or else the name itself."""
    families = _families().items()
    return next((source for source, starts in families if name.startswith(tuple(starts))), name)


def _from_row(row: dict[str, str]) -> dict[str, Any]:
    rows, rarest, classes = int(row["rows"]), int(row["rarest"]), int(row["classes"])
    rare = f"{rarest:,} positive" if classes == 2 else f"{classes} classes, the rarest {rarest:,}"
    features = f"{row['features']} features, " if "features" in row else ""
    settings: dict[str, Any] = {key: row[key] for key in ("positive", "target") if row.get(key)}
    if re.fullmatch(r"-?\d+", row.get("target", "")):
        settings["target"] = int(row["target"])
    return {key: row[key] for key in ("file", "rare", "credit") if key in row} | {
        "summary": f"{rows:,} rows, {features}{rare} ({rarest / rows:.1%})",
        "settings": settings,
    }


def _overlaid(row: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    return row | more | {"settings": row.get("settings", {}) | more.get("settings", {})}


def _file_name(path: Path) -> str:
    try:
        if path.exists():
            return path.name if path.is_dir() else SUFFIXES.sub("", path.name) or path.name
        nearby = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    except (OSError, ValueError) as error:
        raise HarnessError(f"{path}: the file cannot be read: {error}.") from None
    hint = suggest(path.name, nearby) if closest(path.name, nearby) else ""
    raise HarnessError(f"{path}: there is no such file.{hint}")
