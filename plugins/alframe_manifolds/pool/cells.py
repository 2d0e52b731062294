"""What a table's cells mean. Equal cells mean the same, whichever library they come from."""

import collections
import datetime
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from alframe.geometry import Array

TRUTHS = {"true": 1.0, "false": 0.0}
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
TIMES = (datetime.date, datetime.timedelta)
MOST_CATEGORIES = 100  # a column of more phrases than this is text, however often they repeat


def column(values: Any) -> Array:
    """An array of numbers, or else of objects with None for each gap."""
    if np.ma.is_masked(values):
        values = values.tolist()
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return np.asarray(values)
    cells = np.fromiter(map(_cell, values), dtype=object)
    kinds = set(map(type, cells))
    return np.array(cells.tolist()) if len(kinds) == 1 and kinds <= {bool, int, float} else cells


def _cell(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")  # finer times would become whole numbers
    value = value.item() if isinstance(value, np.generic) else value
    is_nan = isinstance(value, float) and math.isnan(value)
    return None if is_nan or type(value).__name__ in ("NAType", "NaTType") else value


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


def reads_as_text(words: list[str]) -> bool:
    """Whether these are many different phrases, and not names that repeat."""
    distinct = set(words) - {""}
    many = len(distinct) > min(MOST_CATEGORIES, sum(map(bool, words)) / 2)
    phrases = sum(" " in cell or not cell.isascii() for cell in distinct)  # Chinese has no spaces
    return many and phrases > len(distinct) / 4


def mostly_numbers(values: Array) -> bool:
    """Whether most cells, or most different ones, are numbers. Any other is then a stray."""
    numeric, counts = [], []
    for name, count in collections.Counter(map(word, values.tolist())).items():
        if name and name.lower() not in TRUTHS:
            numeric.append(number(name) is not None)
            counts.append(count)
    return bool(counts) and bool(max(np.mean(numeric), np.average(numeric, weights=counts)) > 0.5)


def plain(value: Any) -> Any:
    """What JSON can hold, since an oracle may pass it to another program."""
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)
