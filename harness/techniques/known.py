"""The releases of libraries whose code we know well enough to take a shortcut through it."""

import hashlib
import re
import sys
from functools import cache
from pathlib import Path

# The newest releases that the tests have held our shortcuts to.
_NEWEST = {
    "imblearn": (0, 14),
    "sklearn": (1, 10),
    "lightgbm": (4, 7),
    "xgboost": (3, 5),
    "catboost": (1, 2),
}
# The code of imbalanced-learn that we stand in for, and its hashes in those releases.
_REPLACED = ("base.py", "combine/*.py", "under_sampling/base.py", "under_sampling/_proto*/*.py")
_KNOWN_SOURCES = {"fd104b0688ba": "0.14.0", "6da0df56f320": "0.14.1 and 0.14.2"}


def is_known(cls: type) -> bool:
    """Whether a shortcut may stand in for this class. If not, it could hide a change in it."""
    package = cls.__module__.partition(".")[0]
    if package not in _NEWEST:
        return package == "harness"
    release = tuple(map(int, re.findall(r"\d+", sys.modules[package].__version__)[:2]))
    return release <= _NEWEST[package] and (package != "imblearn" or _source() in _KNOWN_SOURCES)


@cache
def _source() -> str:
    root = Path(*sys.modules["imblearn"].__path__)
    files = (file for pattern in _REPLACED for file in sorted(root.glob(pattern)))
    text = b"".join(file.read_bytes() for file in files)
    return hashlib.sha256(text.replace(b"\r\n", b"\n")).hexdigest()[:12]
