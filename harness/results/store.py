"""`fits.sqlite`: each outcome under its content key, written the moment it arrives."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from math import prod
from pathlib import Path

import numpy as np

from harness.engine.work import Outcome
from harness.errors import HarnessError

# `header` is JSON: the reason, the facts, and the type and shape of each array in `arrays`.
_TABLE = """CREATE TABLE IF NOT EXISTS fits (
    key TEXT PRIMARY KEY, status TEXT NOT NULL, checksum INTEGER NOT NULL,
    header BLOB NOT NULL, arrays BLOB NOT NULL)"""


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        # Failures are tried again by the next run, so they must not displace a stored fit.
        self._failures: dict[str, Outcome] = {}

    def finished(self) -> set[str]:
        """The keys that need no fit."""
        return {key for (key,) in self._db.execute("SELECT key FROM fits")}

    def verify(self) -> None:
        if (verdict := self._db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict)

    def put(self, outcome: Outcome) -> None:
        if outcome.status == "failed":
            self._failures[outcome.key] = outcome
            return
        layout = {name: (a.dtype.str, a.shape) for name, a in outcome.arrays.items()}
        header = json.dumps([outcome.reason, outcome.facts, layout]).encode()
        arrays = b"".join(array.tobytes() for array in outcome.arrays.values())
        row = outcome.key, outcome.status, zlib.crc32(arrays, zlib.crc32(header)), header, arrays
        self._db.execute("REPLACE INTO fits VALUES (?, ?, ?, ?, ?)", row)

    def get(self, key: str) -> Outcome | None:
        if key in self._failures:
            return self._failures[key]
        row = self._db.execute("SELECT * FROM fits WHERE key = ?", [key]).fetchone()
        if row is None:
            return None
        _, status, checksum, header, data = row
        if {type(header), type(data)} != {bytes} or checksum != zlib.crc32(
            data, zlib.crc32(header)
        ):
            raise sqlite3.DatabaseError("a stored fit does not match its checksum")
        reason, facts, layout = json.loads(header)
        arrays, offset = {}, 0
        for name, (dtype, shape) in layout.items():
            arrays[name] = np.frombuffer(data, dtype, prod(shape), offset).reshape(shape)
            offset += arrays[name].nbytes
        return Outcome(key, status, reason, facts, arrays)


@contextmanager
def open_store(path: Path, *, write: bool = False) -> Iterator[Store]:
    """Reading a store that does not exist gives an empty one."""
    target = f"{path.resolve().as_uri()}?mode={'rwc' if write else 'ro'}"
    is_empty = not write and not (path.exists() and path.stat().st_size)
    try:
        connection = sqlite3.connect(
            ":memory:" if is_empty else target,
            uri=True,
            isolation_level=None,
            check_same_thread=False,
        )
        with closing(connection):
            if write or is_empty:
                connection.execute(_TABLE)
            if write:  # a commit is then one append, which a kill at any moment cannot tear
                connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
            try:
                yield Store(connection)
            finally:
                if write:  # back to a single file, which also opens in a read-only folder
                    with suppress(sqlite3.Error):
                        connection.executescript(
                            "PRAGMA busy_timeout=0; PRAGMA journal_mode=DELETE"
                        )
    except sqlite3.DatabaseError as error:
        raise _explained(path, error) from error


class DamagedStore(HarnessError):
    pass


def _explained(path: Path, error: sqlite3.DatabaseError) -> HarnessError:
    code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
    if code.startswith(("FULL", "IOERR")):
        return HarnessError(
            f"{path}: cannot write ({error}); the disk may be full. "
            "Finished fits are kept: free some space and run again."
        )
    if code.startswith(("READONLY", "CANTOPEN", "BUSY", "LOCKED", "PERM")):
        return HarnessError(f"{path}: {error}. Check that it is writable and not in use.")
    return DamagedStore(
        f"{path} is damaged ({error}). Run with --fresh to set it aside and fit again."
    )
