"""Fetches datasets from Zenodo, OpenML and UCI once, and keeps them."""

import hashlib
import json
import socket
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.error import HTTPError
from urllib.request import urlopen

import numpy as np
from pydantic import TypeAdapter

from harness.data.readers.formats import MAX_BYTES, check_bytes, read_file
from harness.errors import HarnessError
from harness.places import data_home
from harness.runtime.table import Table
from harness.spec.dataset import DatasetSpec

TIMEOUT = 15  # seconds of silence from a server
RETRIES, RETRY_SECONDS = 3, 1.0  # as in scikit-learn
OPENML_API = "https://www.openml.org/api/v1/json/data"
OPENML_REFUSAL = 412  # the HTTP status of every error that OpenML itself reports


@dataclass(frozen=True)
class Listing:
    """What a hub says about a dataset, besides the file. Columns are given by position."""

    targets: list[int]
    ignored: list[int]
    withdrawn: bool = False


def zenodo(name: str, file: str) -> tuple[Any, Any]:
    """A set's rows and labels. One archive holds all 27, so all are kept."""
    path = data_home() / "zenodo" / file
    if not path.exists():
        from imblearn.datasets import fetch_datasets

        remedy = f"unpack benchmark-imbalanced-learn.tar.gz (Zenodo record 61452) to get {path}"
        with _download(f"zenodo/{name}", path.parent, remedy) as scratch:
            fetch_datasets(data_home=str(scratch), filter_data=(name,))
            for fetched in (scratch / "zenodo").glob("*.npz"):
                fetched.replace(path.with_name(fetched.name))
    try:
        with path.open("rb") as stream, np.load(stream) as arrays:
            return arrays["data"], arrays["label"]
    except Exception as error:  # NumPy, zipfile and zlib each have their own
        raise HarnessError(
            f"zenodo/{name}: {path} is damaged ({error}). Delete it to download it again."
        ) from None


def hub_table(hub: str, number: int, spec: DatasetSpec) -> tuple[Table, tuple[str, ...]]:
    """An OpenML or UCI dataset, and the hub's cautions. The user may put the file in its place."""
    name = f"{hub}/{number}"
    file = data_home() / f"{name}.{'arff' if hub == 'openml' else 'csv'}"
    listing_file, listings = file.with_suffix(".json"), TypeAdapter(Listing)
    if not file.exists():
        with _download(name, file.parent, f"get it elsewhere and save it as {file}") as scratch:
            content, listing = (_openml if hub == "openml" else _uci)(number)
            (scratch / file.name).write_bytes(content)
            listing_file.write_bytes(listings.dump_json(listing))
            (scratch / file.name).replace(file)  # last, since it marks the download as complete
    if not listing_file.exists():
        return read_file(file, spec), ()
    try:
        listing = listings.validate_json(listing_file.read_bytes())
        read = spec.read.model_copy(update={"header": True})
        table = read_file(file, DatasetSpec(path=file, read=read))
    except (HarnessError, OSError, ValueError) as error:
        raise HarnessError(
            f"{name}: the download cannot be read: {error} If {file} is damaged, delete it."
        ) from None
    ignored = dict.fromkeys(listing.ignored, "the hub does not list it as a feature")
    ignored |= dict.fromkeys(listing.targets, "it is another target")
    target = listing.targets[0] if len(listing.targets) == 1 else None
    withdrawn = f"OpenML has deactivated dataset {number}, as it does when one is found faulty."
    return replace(table, target=target, ignored=ignored), (withdrawn,) * listing.withdrawn


def _openml(number: int) -> tuple[bytes, Listing]:
    """Not by scikit-learn's fetcher, which fails on numeric classes and leaves out row ids."""
    name = f"openml/{number}"
    about = json.loads(_get(name, f"{OPENML_API}/{number}"))["data_set_description"]
    features = json.loads(_get(name, f"{OPENML_API}/features/{number}"))["data_features"]
    content = _get(name, about["url"], about["md5_checksum"])
    columns = _listed(features["feature"])

    def marked(flag: str, field: str) -> list[int]:
        """The features' flags and the description's names often disagree, so both count."""
        given = _listed(about.get(field) or [])
        names = {part.strip(" '\"") for each in given for part in (each, *each.split(","))}
        return [int(c["index"]) for c in columns if c.get(flag) == "true" or c["name"] in names]

    ignored = marked("is_ignore", "ignore_attribute") + marked(
        "is_row_identifier", "row_id_attribute"
    )
    targets = marked("is_target", "default_target_attribute")
    return content, Listing(targets, ignored, about["status"] == "deactivated")


def _listed(value: Any) -> list[Any]:
    """OpenML writes a list of one as that item."""
    return value if isinstance(value, list) else [value]


def _get(name: str, url: str, checksum: str | None = None) -> bytes:
    """Tries again after a failure of the network or the server, but not after a refusal."""
    for _ in range(RETRIES):
        with suppress(OSError, HTTPException):
            return _get_once(name, url, checksum)
        time.sleep(RETRY_SECONDS)
    return _get_once(name, url, checksum)


def _get_once(name: str, url: str, checksum: str | None) -> bytes:
    try:
        with urlopen(url) as response:
            content = response.read(MAX_BYTES + 1)
            check_bytes(name, len(content))
            content += response.read()  # nothing, but it raises if the answer was cut short
    except HTTPError as error:
        with error:
            if error.code == OPENML_REFUSAL:
                raise HarnessError(f'{name}: OpenML answers "{_reason(error)}".') from None
            raise OSError(f'OpenML answers "{_reason(error)}"') from None
    if checksum and hashlib.md5(content, usedforsecurity=False).hexdigest() != checksum:
        raise OSError("the file does not match its checksum")
    return bytes(content)


def _reason(error: HTTPError) -> str:
    """The hub's own words, where it gives any."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        said = json.loads(error.read(10_000))["error"]
        parts = (said["message"], said.get("additional_information"))
        return ": ".join(" ".join(part.split()).rstrip(".") for part in parts if part)[:500]
    return f"{error.code} {error.reason}"


def _uci(number: int) -> tuple[bytes, Listing]:
    from ucimlrepo import fetch_ucirepo

    fetched = fetch_ucirepo(id=number)
    frame, roles = fetched.data.original, fetched.variables.set_index("name")["role"].to_dict()
    targets = [at for at, name in enumerate(frame) if roles.get(name) == "Target"]
    ignored = [at for at, name in enumerate(frame) if roles.get(name) != "Feature"]
    return frame.to_csv(index=False).encode(), Listing(targets, ignored)


@contextmanager
def _download(name: str, folder: Path, remedy: str) -> Iterator[Path]:
    """A scratch folder from which finished files are moved, so that a failure leaves nothing."""
    timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(TIMEOUT)  # the fetchers take none of their own
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch, warnings.catch_warnings(action="ignore"):
            yield Path(scratch)
    except HarnessError:
        raise
    except Exception as error:  # each fetcher fails in ways of its own
        cause = str(error).rstrip(".") or type(error).__name__
        raise HarnessError(
            f"{name}: the download failed: {cause}. If you are offline, {remedy}. "
            "HARNESS_DATA sets the folder."
        ) from None
    finally:
        socket.setdefaulttimeout(timeout)
