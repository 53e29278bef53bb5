"""The formats of the results folder's tables and splits."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from harness.data.folds import Splits
from harness.errors import HarnessError
from harness.results.tables import NAMES

PACKED_FOLDS = "folds.parquet"
_TEXT = [
    *NAMES,
    "status",
    "reason",
    "params",
    "notes",
    "confusion",
    "counts_before",
    "counts_after",
    "fit",
]
_COUNTS = ["repeat", "fold", "seed", "n_test"]
# A spreadsheet would run these as formulas. A leading apostrophe keeps them text, and text that
# has one already gets another, so that reading can always take one off.
_FORMULA = re.compile(r"^(?=\s*[=+\-@']|[\t\r])")
_NEEDS_QUOTES = re.compile('[,"\r\n]')


def csv_text(table: pd.DataFrame) -> str:
    """As pandas writes it, in a third of the time."""
    columns = ([_field(name), *_fields(cells)] for name, cells in table.items())
    return "\n".join([*map(",".join, zip(*columns, strict=True)), ""])


def _fields(cells: pd.Series) -> list[str]:
    if cells.dtype == float:
        return [repr(value) if value == value else "" for value in cells.tolist()]
    codes, values = pd.factorize(cells)
    texts = [str(value) for value in values.tolist()]
    if not pd.api.types.is_numeric_dtype(cells):
        texts = [_field(f"'{text}" if _FORMULA.match(text) else text) for text in texts]
    return [*np.array([*texts, ""], object)[codes].tolist()]


def _field(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def read_csv(path: Path) -> pd.DataFrame:
    try:
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        if absent := [name for name in (*NAMES, "status") if name not in table]:
            raise ValueError(f'it has no column "{absent[0]}"')
        for name, cells in table.items():
            if name in _TEXT:
                table[name] = cells.str.removeprefix("'")
            else:  # pandas' own parser may miss the last bit
                numbers = cells.replace("", "nan").to_numpy(object)
                table[name] = numbers.astype(int if name in _COUNTS else float)
    except (OSError, ValueError) as error:
        raise HarnessError(f"{path}: cannot read it: {error}.") from error
    return table


def read_folds(path: Path) -> pd.DataFrame:
    """A folds.csv, or the Parquet file that stands for it in the packaged leaderboard."""
    packed = path.with_name(PACKED_FOLDS)
    return pd.read_parquet(packed) if packed.exists() and not path.exists() else read_csv(path)


def splits_bytes(splits: Mapping[str, Splits]) -> bytes:
    """Per dataset: its lists of rows joined, as differences, which compress to almost nothing."""
    arrays = {"names": np.array(list(splits))}
    for at, split in enumerate(splits.values()):
        lists = [split.rows, split.holdout, *(side for fold in split.positions for side in fold)]
        arrays[f"layout{at}"] = np.array([split.size, split.folds_per_repeat, *map(len, lists)])
        arrays[f"steps{at}"] = np.diff(np.concatenate(lists), prepend=0).astype(np.int32)
        if split.labelled_rows is not None:
            arrays[f"labelled{at}"] = split.labelled_rows
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)  # type: ignore[arg-type]
    return buffer.getvalue()


def read_splits(path: Path) -> dict[str, Splits]:
    splits = {}
    try:
        with np.load(path) as arrays:
            for at, name in enumerate(arrays["names"].tolist()):
                size, per_repeat, *lengths = arrays[f"layout{at}"].tolist()
                joined = np.cumsum(arrays[f"steps{at}"], dtype=np.intp)
                rows, holdout, *sides = np.split(joined, np.cumsum(lengths)[:-1])
                folds = tuple(zip(sides[::2], sides[1::2], strict=True))
                labelled = arrays.get(f"labelled{at}")
                splits[name] = Splits(rows, holdout, folds, per_repeat, size, labelled)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise HarnessError(f"{path}: cannot read the recorded folds: {error}.") from error
    return splits
