"""What a table's cells mean. Equal cells mean the same, whichever library they come from."""

import contextlib
import datetime
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from alframe.geometry import Array

TRUTHS = {"true": 1.0, "false": 0.0}
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
TIMES = (datetime.date, datetime.timedelta)
FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d.*)?")


def column(values: Any) -> Array:
    """An array of numbers, or else of objects with None for each gap."""
    if np.ma.is_masked(values):
        values = values.tolist()
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return np.asarray(values)
    values = list(values)
    is_plain = set(map(type, values)) <= {str, int, bool, type(None)}
    cells = np.fromiter(values if is_plain else map(_cell, values), dtype=object)
    kinds = set(map(type, cells))
    return np.array(cells.tolist()) if len(kinds) == 1 and kinds <= {bool, int, float} else cells


def _cell(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")  # finer times would become whole numbers
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return None if (isinstance(value, float) and math.isnan(value)) or is_na(value) else value


def is_na(value: Any) -> bool:
    """Whether it is one of pandas' marks for a gap."""
    return type(value).__name__ in ("NAType", "NaTType")


def time_in(value: Any) -> Any:
    """The time that a text such as "2024-05-31 12:00" spells. Anything else stays as it is."""
    if isinstance(value, str) and ISO_DATE.fullmatch(value.strip()):
        with contextlib.suppress(ValueError):
            return datetime.datetime.fromisoformat(value.strip())
    return value


def is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple | set | Mapping | np.ndarray | complex)


def number(value: Any) -> float | None:
    """NaN for a gap, seconds for a time, and None for what is no number."""
    if isinstance(value, str):
        value = value.strip().lower()
        value = TRUTHS.get(value, value or None)
    elif isinstance(value, datetime.datetime):
        value = value.replace(tzinfo=value.tzinfo or datetime.UTC) - EPOCH
    elif isinstance(value, datetime.date):
        value = value - EPOCH.date()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    try:
        return math.nan if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def word(value: Any) -> str:
    """A cell as a name. A gap is empty, and 3.0 is "3", since a gap turns a column into floats."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value)) if value.is_integer() else repr(value)
    return "" if value is None else str(value).strip()


def unguarded(cell: str) -> str:
    """A cell's text, without the apostrophe that keeps it from running as a formula."""
    text = cell.strip()
    return text[1:].strip() if text.startswith("'") and FORMULA.match(text, 1) else text


def mostly_numbers(counts: Mapping[Any, int], is_number: Callable[[str], bool]) -> bool:
    """Whether most cells, or most different ones, are numbers. Any other is then a stray."""
    words = [(word(cell), count) for cell, count in counts.items()]
    found = [(is_number(w), count) for w, count in words if w and w.lower() not in TRUTHS]
    numeric, weights = np.array(found).reshape(-1, 2).T
    return bool(found) and bool(max(numeric.mean(), np.average(numeric, weights=weights)) > 0.5)


def plain(value: Any) -> Any:
    """What JSON can hold, since an oracle may pass it to another program."""
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)
