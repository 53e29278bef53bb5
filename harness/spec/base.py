"""What every section of a spec has in common."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

from harness.errors import HarnessError

T = TypeVar("T")


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True
    )


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def share(value: Any) -> float:
    """A share that is written as 0.02 or as "2%"."""
    text = str(value).strip()
    try:
        number = round(float(text.removesuffix("%")) / (100 if text.endswith("%") else 1), 15)
    except ValueError:
        number = 0
    if not 0 < number <= 1:
        raise ValueError(f"give a share above 0 and at most 100%, such as 0.02 or 2%, not {value}")
    return number


def share_or_count(value: Any) -> float | int:
    """A whole number is a count of rows, so all of them is written as 100% or 1.0."""
    if (text := str(value).strip()).isdecimal() and int(text):
        return int(text)
    try:
        return share(value)
    except ValueError:
        raise HarnessError(
            f"capacity: give a number of rows such as 200, or a share such as 2%, not {value}."
        ) from None


_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_SPELT_OUT = {"second": "s", "minute": "min", "hour": "h", "day": "d", "week": "w"}


def length_of(duration: float | str) -> float:
    """A number as it is, and "30d" or "2 weeks" in seconds."""
    found = re.fullmatch(r"(\d+\.?\d*) ?([a-z]*)", str(duration).strip().lower())
    unit = found and _SPELT_OUT.get(found[2].removesuffix("s"), found[2] or "s")
    if not found or unit not in _SECONDS:
        raise ValueError(f"give a length of time such as 30d, 12h or 2w, not {duration}")
    return float(found[1]) * _SECONDS[unit]


def _duration(value: Any) -> Any:
    length = length_of(value)
    return value if str(value).strip()[-1].isalpha() else length


Duration = Annotated[float | str, BeforeValidator(_duration)]
Share = Annotated[float, BeforeValidator(share, json_schema_input_type=float | str)]
# `drop: duration` is short for `drop: [duration]`.
Many = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
# A class label as the data spells it, even where YAML sees a number or a boolean.
Label = Annotated[str, BeforeValidator(_as_text)]
