"""The folders outside a study where we keep files that can be made again."""

import os
import sys
from pathlib import Path


def cache_home() -> Path:
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or usual
    return Path(os.path.expanduser(cache), "imbalance-harness")  # noqa: PTH111 - needs no home


def data_home() -> Path:
    """The folder for downloads."""
    chosen = os.environ.get("HARNESS_DATA")
    return Path(chosen).expanduser().absolute() if chosen else cache_home()
