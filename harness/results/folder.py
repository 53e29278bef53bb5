"""A results folder on disk: who owns it, who is using it, and replacing its files whole."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from harness.errors import HarnessError

FORMAT = 1
TOOL = "imbalance-harness"

MANIFEST, SPEC, SUMMARY, FOLDS = "manifest.json", "spec.yaml", "summary.csv", "folds.csv"
HOLDOUT, SPLITS, REPORT, STORE = "holdout.csv", "splits.npz", "report.html", "fits.sqlite"
_OURS = (MANIFEST, SPEC, SUMMARY, FOLDS, HOLDOUT, SPLITS, REPORT, STORE)
_LOCK = ".harness.lock"
_IGNORED = f"{STORE}*\n{_LOCK}\n.*.partial\ndata-*.parquet\n"


def default_folder(name: str) -> Path:
    return Path("results", re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", name).strip(". ") or "study")


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """None where the folder holds no manifest of ours."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not isinstance(manifest, dict) or manifest.get("tool") != TOOL:
        return None
    if manifest.get("format_version") != FORMAT:
        raise HarnessError(
            f"{folder} has format version {manifest.get('format_version')}, which is newer than "
            f"this release's {FORMAT}. Upgrade {TOOL}; the folder was left as it is."
        )
    return manifest


def is_untouched(folder: Path, *names: str) -> bool:
    """Whether these files are still as the run wrote them."""
    written = (read_manifest(folder) or {}).get("files", {})
    paths = {name: folder / name for name in names}
    return all(
        p.is_file() and _checksum(p.read_bytes()) == written.get(n) for n, p in paths.items()
    )


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Makes the folder ours, and keeps other runs out of it meanwhile."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / _LOCK, timeout=0)
    with _writing_to(folder):
        _refuse_strangers(folder)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise HarnessError(
                f"another run is using {folder}. Wait for it, or choose another --out."
            ) from None
    try:
        first = {MANIFEST: _manifest_bytes({}), ".gitignore": _IGNORED.encode()}
        replace_files(folder, {n: text for n, text in first.items() if not (folder / n).exists()})
        yield
    finally:
        lock.release()


def publish(folder: Path, files: Mapping[str, bytes], manifest: Mapping[str, Any]) -> None:
    """Replaces the last run's files with these. The manifest, which vouches for them, goes last."""
    checksums = {name: _checksum(content) for name, content in files.items()}
    replace_files(folder, {**files, MANIFEST: _manifest_bytes({**manifest, "files": checksums})})
    if HOLDOUT not in files:
        (folder / HOLDOUT).unlink(missing_ok=True)


def replace_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes all the files before replacing any, so that a full disk changes nothing."""
    partials = {name: folder / f".{name}.partial" for name in files}
    with _writing_to(folder), ExitStack() as cleanup:
        for name, content in files.items():
            with partials[name].open("wb") as file:
                cleanup.callback(partials[name].unlink, missing_ok=True)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for name, partial in partials.items():
            partial.replace(folder / name)


def write_export(path: Path, content: bytes) -> None:
    """Writes a file that the user named, unless it is one that a run's numbers rest on."""
    if path.name in _OURS and path.name != REPORT and read_manifest(path.parent):
        raise HarnessError(f"{path} is part of a results folder. Choose another name.")
    if path.exists() and not path.is_file():  # a pipe, say
        path.write_bytes(content)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_files(path.parent, {path.name: content})


def set_aside(path: Path, why: str) -> Path:
    """Renames a file to the first free name that says `why`."""
    names = (path.with_name(f"{path.name}.{why}-{n}") for n in range(1, 10**9))
    return path.rename(next(name for name in names if not name.exists()))


@contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HarnessError(
            f"cannot write to {folder}: {error.strerror or error}. Nothing there was harmed."
        ) from error


def _refuse_strangers(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise HarnessError(f"{folder} is a file. Give --out a folder.")
    taken = [name for name in _OURS if os.path.lexists(folder / name)]
    if taken and read_manifest(folder) is None:
        raise HarnessError(
            f"{folder} holds {', '.join(taken)} but no readable {MANIFEST} of ours, so they are "
            "left alone. Choose another --out, or move them."
        )


def _manifest_bytes(content: Mapping[str, Any]) -> bytes:
    manifest = {"tool": TOOL, "format_version": FORMAT, **content}
    return (json.dumps(manifest, indent=1, ensure_ascii=False) + "\n").encode()


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:20]
