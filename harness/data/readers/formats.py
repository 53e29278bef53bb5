"""A file on disk to a table, whatever its format and compression."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Any

from harness.data.readers.arff import is_arff, read_arff
from harness.data.readers.delimited import read_delimited
from harness.data.readers.frames import read_parquet
from harness.data.readers.packages import LIBSVM, SIGNATURES, read_libsvm, read_statistical
from harness.data.readers.sheets import read_workbook
from harness.errors import HarnessError
from harness.runtime.table import Table, quoted
from harness.spec.dataset import DatasetSpec

MAX_BYTES = 2 * 1024**3
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "utf_16_le", "utf_16_be"]
# Formats are told by their first bytes, since names often lie.
DECOMPRESSORS: dict[bytes, Callable[[BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
ZIP, XLS, PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
FORMATS = "CSV, TSV, Excel, OpenDocument, Parquet, ARFF, KEEL, libsvm, Stata, SPSS or SAS"


def read_file(path: Path, spec: DatasetSpec) -> Table:
    source = path.name
    try:
        check_bytes(source, path.stat().st_size)
        data = _unpack(source, path.read_bytes())
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as e:
        cause = getattr(e, "strerror", None) or e
        raise HarnessError(f"{source}: the file cannot be read: {cause}.") from None
    return read_content(source, data, spec)


def read_content(source: str, data: bytes, spec: DatasetSpec) -> Table:
    """A table from a file's unpacked bytes."""
    if data.startswith((ZIP, XLS)):
        return read_workbook(source, data, spec)
    if data.startswith(PARQUET) and (data.endswith(PARQUET) or b"\0" in data[:1000]):
        return read_parquet(source, data)
    for reader, signature in SIGNATURES.items():
        if re.match(signature, data):
            return read_statistical(source, data, reader, spec.read.encoding)
    if not spec.read.delimiter and LIBSVM.match(data):
        return read_libsvm(source, data)
    text = _as_utf8(source, data, spec.read.encoding)
    start = text[:4000].decode(errors="ignore")
    if not start.strip() and not text.decode().strip():
        raise HarnessError(f"{source}: the file is empty.")
    is_binary = start.count("\0", 0, 1000) > 3
    if is_binary or start[:100].lstrip().lower().startswith(("<!", "<?", "<html", '{"', "[{")):
        raise HarnessError(f"{source}: this is not a table in {FORMATS} format.")
    if b"\0" in text:  # with which fixed-width exports pad their cells
        text = text.replace(b"\0", b"")
    return read_arff(source, text.decode()) if is_arff(text) else read_delimited(source, text, spec)


def _unpack(source: str, data: bytes) -> bytes:
    for signature, decompress in DECOMPRESSORS.items():
        if data.startswith(signature):
            return _read_bounded(source, decompress(BytesIO(data)))
    if not data.startswith(ZIP):
        return data
    with zipfile.ZipFile(BytesIO(data)) as archive:
        check_bytes(source, sum(member.file_size for member in archive.infolist()))
        if WORKBOOK_MEMBERS.intersection(archive.namelist()):
            return data
        names = [
            name
            for name in archive.namelist()
            if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
        ]
        if len(names) != 1:
            raise HarnessError(
                f"{source}: the archive holds {len(names)} files ({quoted(names)}). "
                "Unpack it and name the one to use."
            )
        return _read_bounded(source, archive.open(names[0]))


def _read_bounded(source: str, stream: IO[bytes]) -> bytes:
    unpacked = BytesIO()
    with stream:
        while block := stream.read(2**24):
            unpacked.write(block)
            check_bytes(source, unpacked.tell())
    return unpacked.getvalue()


def check_bytes(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise HarnessError(
            f"{source}: the file holds more than the limit of {MAX_BYTES / 1024**3:g} GB. "
            "Use a sample."
        )


def _as_utf8(source: str, data: bytes, encoding: str | None) -> bytes:
    if encoding is None:
        if b"\0" not in data:  # which UTF-16 and UTF-32 would have
            with suppress(UnicodeDecodeError):
                return data if data.isascii() else data.decode().lstrip("\ufeff").encode()
        from charset_normalizer import from_bytes

        fits = from_bytes(data, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False)
        # They come best first, but a lone UTF-8 sign can rank below its garbled Windows reading.
        best = min(fits, key=lambda fit: "utf_8" not in fit.could_be_from_charset, default=None)
        if best is None:
            raise HarnessError(
                f"{source}: this is not a table in {FORMATS} format, or it needs read.encoding."
            )
        return str(best).lstrip("\ufeff").encode()
    try:
        return data.decode(encoding).lstrip("\ufeff").encode()
    except (LookupError, ValueError) as error:
        raise HarnessError(f"{source}: read.encoding does not fit: {error}.") from None
