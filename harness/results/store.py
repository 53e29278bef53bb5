"""`fits.sqlite`: each fit under its content key, written as it arrives."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from functools import cache, cached_property, lru_cache
from itertools import accumulate, pairwise, starmap
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.errors import FitFailed, HarnessError, NotApplicable
from harness.fitting.records import FitRecord
from harness.notes import Note
from harness.runtime.arrays import Ints
from harness.runtime.metadata import Costs, Metadata, Subgroups
from harness.runtime.prediction import Prediction, joined
from harness.scoring.basis import Basis, Source
from harness.spec.dataset import DatasetSpec
from harness.techniques.provenance import digest, file_digest

# `header` is JSON: a reason, some facts, and the type and shape of each array in `arrays`.
_TABLE = """CREATE TABLE IF NOT EXISTS fits (
    key TEXT PRIMARY KEY, status TEXT NOT NULL, checksum INTEGER NOT NULL,
    header BLOB NOT NULL, arrays BLOB NOT NULL)"""
_SUCCESSORS = "successors"  # the key of a row that is no fit
_WAIT_SECONDS = 30  # for a reader or the writer to finish
_RECENT_FITS = 32  # the folds of one cell ask for the same inner fits

Arrays = dict[str, NDArray[Any]]


class _Row(NamedTuple):
    key: str
    status: str  # a fit's, or "basis"
    reason: str
    facts: Any
    arrays: Arrays


class _Facts(NamedTuple):
    """What the header says of a fit. The defaults are for rows of format 1."""

    n_classes: int = 0
    precision: str = "float64"
    seconds: float = 0.0
    counts_after: Iterable[int] = ()
    remarks: Iterable[tuple[str, Iterable[str | int]]] = ()  # the notes
    ends: Iterable[int | None] = (None,)  # of each test's rows in the arrays
    loaded: dict[str, str] | None = None
    arithmetic: str = ""


class NotStored(HarnessError):
    pass


class DamagedStore(HarnessError):
    pass


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._db, self._path = connection, path
        # Failures are tried again by the next run, so they must not displace a stored fit.
        self._failures: dict[str, FitRecord] = {}
        self._arrived: dict[str, FitRecord] = {}  # put and not yet released, to be scored
        self._seconds: dict[str, float] = {}
        self._recent = lru_cache(_RECENT_FITS)(lambda key: _record(self._row(key)))
        self.arithmetic: set[str] = set()  # of the fits that have been read

    @cached_property
    def finished(self) -> set[str]:
        """The keys that need no fit. A fit whose user's files have changed since needs one."""
        keys = {key for (key,) in self._db.execute("SELECT key FROM fits")}
        now = cache(file_digest)
        for (key,) in self._db.execute(
            "SELECT key FROM fits WHERE instr(header, ?)", [b'"loaded": {']
        ).fetchall():
            loaded = _facts(self._row(key)).loaded or {}
            if any(now(file) != then for file, then in loaded.items()):
                keys.remove(key)
        return keys

    def __contains__(self, key: str) -> bool:
        return key in self.finished or key in self._failures

    def forget(self) -> None:
        """Every fit is made again. The stored ones stay until they are replaced."""
        self.finished = set()

    def verify(self) -> None:
        if (verdict := self._db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict)

    def put(self, records: Iterable[FitRecord]) -> None:
        done = {record.key: record for record in records}
        self._failures |= {key: done.pop(key) for key in [*done] if done[key].status == "failed"}
        self._write(map(_row_of, done.values()))
        self.finished |= done.keys()
        self._arrived |= done
        self._seconds |= {key: record.seconds for key, record in done.items()}
        self._recent.cache_clear()

    def release(self) -> None:
        """Frees the memory of the fits that were put. From now on they are read from the file."""
        self._arrived = {}

    def copy_from(self, path: Path) -> None:
        """Adds what another store has and this one lacks. There need be none at `path`."""
        with open_store(path) as other, self._db:
            rows = other._db.execute("SELECT * FROM fits WHERE key != ?", [_SUCCESSORS])
            self._db.executemany("INSERT OR IGNORE INTO fits VALUES (?, ?, ?, ?, ?)", rows)
            successors = other._successors | self._successors
        self.put_successors(successors)
        self.__dict__.pop("finished", None)

    def fit(self, key: str) -> FitRecord:
        record = self._failures.get(key) or self._arrived.get(key) or self._recent(key)
        if record.arithmetic:
            self.arithmetic.add(record.arithmetic)
        return record

    def seconds(self, key: str) -> float:
        if key not in self._seconds:
            self._seconds[key] = self.fit(key).seconds
        return self._seconds[key]

    def prediction(self, source: Source) -> Prediction:
        record = self.fit(source.fit)
        if record.status != "ok":
            raise (NotApplicable if record.status == "skipped" else FitFailed)(record.reason)
        return record.predictions[source.test]

    def put_bases(self, bases: Iterable[Basis]) -> None:
        keyed = {basis_key(basis): basis for basis in bases if not _is_one_fit(basis)}
        self._write(_Row(key, "basis", "", astuple(basis), {}) for key, basis in keyed.items())
        self.put_successors({})

    def put_successors(self, keys: dict[str, str]) -> None:
        """Lets rows of folds.csv keep their `fit`, although a new one now stands for it."""
        self._write([_Row(_SUCCESSORS, "ok", "", keys, {})])
        self.__dict__.pop("_successors", None)

    def basis(self, key: str) -> Basis:
        """What a `fit` of folds.csv stands for."""
        key = self._successors.get(key, key)
        query = "SELECT 1 FROM fits WHERE key = ? AND status = 'basis'"
        is_basis = self._db.execute(query, [key]).fetchone()
        return Basis.read(*self._row(key).facts) if is_basis else Basis(Source(key))

    def put_source_rows(self, rows: dict[str, Ints]) -> None:
        """Kept beside the fits, so that predictions can name their rows without the data."""
        self._write(_Row(f"rows of {name}", "ok", "", {}, {"rows": rows[name]}) for name in rows)

    def source_rows(self, dataset: str) -> Ints:
        return self._row(f"rows of {dataset}").arrays["rows"]

    @cached_property
    def _successors(self) -> dict[str, str]:
        try:
            return dict(self._row(_SUCCESSORS).facts)
        except NotStored:
            return {}

    def put_metadata(self, datasets: Iterable[tuple[DatasetSpec, Metadata]]) -> None:
        """Kept beside the fits, so that a run can be rescored without its data."""
        self._write(starmap(_metadata_row, datasets))

    def metadata(self, entry: DatasetSpec, rows: int) -> Metadata:
        """What `entry` asks for. Raises NotStored if that needs a column which was not kept."""
        try:
            *_, (_, by), arrays = self._row(f"side of {entry.name}")
        except NotStored:
            if entry.cost_columns or entry.by or entry.is_weighted:
                raise
            by, arrays = {}, {}
        try:
            costs = [
                arrays[f"costs {cost}"] if isinstance(cost, str) else np.full(rows, cost)
                for _, cost in entry.costs or ()
            ]
            subgroups = tuple(
                Subgroups(by[key][0], tuple(by[key][1]), arrays[f"by {key}"].astype(np.intp))
                for key in map(str, dict.fromkeys(entry.by))
            )
            weight = arrays[_weight_key(entry)] if entry.is_weighted else None
        except KeyError:
            raise NotStored(
                f"a later run into {self._path.parent} has replaced the costs, weights or "
                "subgroups of these results. Run again with their settings."
            ) from None
        return Metadata(
            units=arrays.get("units"),
            weight=weight,
            costs=Costs(*costs) if costs else None,
            late_costs=frozenset(k for k, name in entry.costs or () if f"late {name}" in arrays),
            subgroups=subgroups,
            capacity=entry.capacity,
        )

    def _write(self, rows: Iterable[_Row]) -> None:
        with self._db:
            self._db.executemany("REPLACE INTO fits VALUES (?, ?, ?, ?, ?)", map(_encoded, rows))

    def _row(self, key: str) -> _Row:
        row = self._db.execute("SELECT * FROM fits WHERE key = ?", [key]).fetchone()
        if row is None:
            folder = self._path.parent
            raise NotStored(
                f"the predictions are not in {self._path}. "
                f"Make them with: harness run {folder / 'spec.yaml'} --out {folder}"
            )
        _, status, checksum, header, data = row
        is_whole = {type(header), type(data)} == {bytes}
        if not is_whole or checksum != zlib.crc32(data, zlib.crc32(header)):
            raise sqlite3.DatabaseError("a stored fit does not match its checksum")
        reason, facts, layout = json.loads(header)
        arrays, offset = {}, 0
        for name, (dtype, shape) in layout.items():
            arrays[name] = np.frombuffer(data, dtype, prod(shape), offset).reshape(shape)
            offset += arrays[name].nbytes
        return _Row(key, status, reason, facts, arrays)


def basis_key(basis: Basis) -> str:
    return basis.outer.fit if basis.outer and _is_one_fit(basis) else digest(basis)


def _is_one_fit(basis: Basis) -> bool:
    return not (basis.inner or basis.members or basis.calibrate)


def _encoded(row: _Row) -> tuple[str, str, int, bytes, bytes]:
    layout = {name: (array.dtype.str, array.shape) for name, array in row.arrays.items()}
    header = json.dumps([row.reason, row.facts, layout]).encode()
    data = b"".join([array.tobytes() for array in row.arrays.values()])
    return row.key, row.status, zlib.crc32(data, zlib.crc32(header)), header, data


def _row_of(record: FitRecord) -> _Row:
    facts, arrays = _Facts(loaded=record.loaded or None), Arrays()
    if record.predictions:
        whole = joined(record.predictions) if record.predictions[1:] else record.predictions[0]
        ends = [*accumulate(each.size for each in record.predictions)]
        about = whole.n_classes, whole.precision, record.seconds, record.counts_after
        facts = _Facts(*about, record.notes, ends, facts.loaded, record.arithmetic)
        small = np.min_scalar_type(whole.n_classes)
        arrays |= {"truth": whole.truth.astype(small), "labels": whole.labels.astype(small)}
        scores = {"probabilities": whole.probabilities, "margins": whole.margins}
        arrays |= {name: values for name, values in scores.items() if values is not None}
        arrays["rows"] = whole.rows.astype(np.uint32)
    return _Row(record.key, record.status, record.reason, facts._asdict(), arrays)


def _metadata_row(entry: DatasetSpec, metadata: Metadata) -> _Row:
    given = zip((cost for _, cost in entry.costs or ()), metadata.costs or (), strict=True)
    costs = {name: values for name, values in given if isinstance(name, str)}
    by = dict(zip(map(str, dict.fromkeys(entry.by)), metadata.subgroups, strict=True))
    arrays: dict[str, Any] = {"units": metadata.units, _weight_key(entry): metadata.weight}
    arrays |= {f"costs {name}": values for name, values in costs.items()}
    late = (name for kind, name in entry.costs or () if kind in metadata.late_costs)
    arrays |= {f"late {name}": np.empty(0) for name in late}
    arrays |= {f"by {key}": each.codes.astype(np.uint8) for key, each in by.items()}
    facts = [*costs], {key: (each.column, each.names) for key, each in by.items()}
    kept = {name: values for name, values in arrays.items() if values is not None}
    return _Row(f"side of {entry.name}", "ok", "", facts, kept)


def _weight_key(entry: DatasetSpec) -> str:
    return f"weight {entry.weight} at {entry.prevalence}"


def _facts(row: _Row) -> _Facts:
    return _Facts(**{name: row.facts[name] for name in _Facts._fields if name in row.facts})


def _record(row: _Row) -> FitRecord:
    if row.status != "ok":
        return FitRecord(row.key, "skipped", row.reason)
    facts, arrays = _facts(row), dict(row.arrays)
    truth, labels, rows = (
        arrays.pop(name, np.arange(0)).astype(np.intp) for name in ("truth", "labels", "rows")
    )
    scores = arrays.pop("probabilities", None), arrays.pop("margins", None)
    whole = Prediction(truth, labels, *scores, facts.n_classes, facts.precision, rows)
    spans = [*pairwise([0, *facts.ends])]
    tests = tuple(whole.take(slice(*span)) for span in spans) if spans[1:] else (whole,)
    notes = tuple(Note(kind, tuple(values)) for kind, values in facts.remarks)
    about = notes, facts.seconds, (*facts.counts_after,)
    return FitRecord(row.key, "ok", "", tests, *about, arithmetic=facts.arithmetic)


@contextmanager
def open_store(path: Path | None = None, *, write: bool = False) -> Iterator[Store]:
    """With no path, a store that lasts for the block. Reading an absent one gives an empty one.

    SQLite's plain journal works on network shares, which its write-ahead log does not.
    """
    is_empty = not write and not (path and path.exists() and path.stat().st_size)
    try:
        with closing(
            sqlite3.connect("" if is_empty else path or "", timeout=_WAIT_SECONDS)
        ) as connection:
            if write or is_empty:
                connection.execute("PRAGMA journal_mode=DELETE")
                connection.execute("PRAGMA synchronous=NORMAL")
                connection.execute(_TABLE)
            yield Store(connection, path or Path())
    except sqlite3.DatabaseError as error:
        raise _explained(path, error) from error


def _explained(path: Path | None, error: sqlite3.DatabaseError) -> HarnessError:
    code, name = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_"), path or "the store"
    if code.startswith(("FULL", "IOERR")):
        return HarnessError(
            f"{name}: cannot write ({error}); the disk may be full. "
            "Finished fits are kept: free some space and run again."
        )
    if code.startswith(("READONLY", "CANTOPEN", "BUSY", "LOCKED", "PERM")):
        return HarnessError(f"{name}: {error}. Check that it is writable and not in use.")
    return DamagedStore(
        f"{name} is damaged ({error}). Run with --fresh to set it aside and fit again."
    )
