"""Checks for options and answers, shared by the core and by plugins."""

from __future__ import annotations

import difflib
import math
import numbers
import re
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from alframe.errors import AnswerError, ArgumentError
from alframe.geometry import Array

MAX_DIM = 4096
CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

Validator: TypeAlias = Callable[[Any, Any, Any], None]


def require_whole(name: str, value: Any, low: int, high: float = math.inf) -> None:
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not (is_whole and low <= value <= high):
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise ArgumentError(f"{name} must be a whole number {span}, not {value!r}")


def require_number(name: str, value: Any, low: float, below: float = math.inf) -> None:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and low <= value < below):
        span = "" if below == math.inf else f" and below {below:g}"
        raise ArgumentError(f"{name} must be a number of at least {low:g}{span}, not {value!r}")


def whole(low: int, high: float = math.inf) -> Validator:
    """An attrs validator for a whole number from `low` to `high`."""
    return lambda _, field, value: require_whole(field.name, value, low, high)


def number(low: float, below: float = math.inf) -> Validator:
    """An attrs validator for a finite number with `low <= value < below`."""
    return lambda _, field, value: require_number(field.name, value, low, below)


def numeric(name: str, value: Any) -> Array:
    """A read-only float64 copy of finite numbers."""
    try:
        if np.iscomplexobj(value):
            raise TypeError("they are complex")
        array = np.array(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{name} must hold real numbers: {error}") from None
    if not np.isfinite(array).all():
        raise ArgumentError(f"{name} holds NaN or an infinite value")
    array.flags.writeable = False
    return array


def as_label(answer: Any) -> bool:
    """Accept a bool, 0 or 1. Truthiness is not enough: "no" and 0.7 are both true."""
    if answer is True or answer is False:
        return answer
    if isinstance(answer, np.ndarray | np.generic) and answer.size == 1:
        answer = answer.item()
    if isinstance(answer, numbers.Real) and answer in (0, 1):
        return bool(answer)
    hint = ""
    if isinstance(answer, str | numbers.Integral):
        hint += ". To answer with the name of a class, list them as classes"
    if isinstance(answer, numbers.Real | Mapping):
        hint += ". To answer with measurements by name, give their limits as spec"
    raise AnswerError(f"an answer must be True, False, 1 or 0, not {reprlib.repr(answer)}{hint}")


def printable(text: str) -> str:
    """A user's text with control characters but newlines spelled out, to keep a terminal safe."""
    return CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def unknown(what: str, name: object, valid: Iterable[str]) -> ArgumentError:
    """The error for a name that does not exist, with the nearest that do."""
    choices = sorted(valid)
    nearest = difflib.get_close_matches(str(name).lower(), choices)
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    return ArgumentError(f"unknown {what} {name!r}.{hint} Valid: {', '.join(choices) or 'none'}")


def named_columns(data: Any, names: Collection[str] | None = None) -> dict[str, Array] | None:
    """A table's columns by name, or None if `data` names none, as a plain array does.

    It reads any DataFrame, structured arrays, dicts of columns, single rows with names (dicts,
    named tuples, Series) and lists of such rows, in which what a row lacks is None. With `names`
    it reads only those, in that order, and leaves out any that the table does not have.
    """
    if isinstance(data, list | tuple) and not hasattr(data, "_fields"):
        return _gathered(data, names)
    if (entries := _entries(data, names)) is None:
        return None
    return {name: _column(name, cells) for name, cells in entries.items()}


def _entries(data: Any, names: Collection[str] | None) -> dict[str, Any] | None:
    if hasattr(data, "_fields"):
        telling = {"index", *(name.casefold() for name in names or ())}
        if names and not any(f.casefold() in telling or f[0] == "_" for f in data._fields):
            return None  # a tuple of the user's own, which is no row of a table with these names
        data = dict(zip(data._fields, data, strict=True))
    if hasattr(data, "keys"):
        keys = list(data.keys())
        is_series = not (isinstance(data, Mapping) or hasattr(data, "columns"))
        if is_series and not any(str(k) in names if names else isinstance(k, str) for k in keys):
            return None  # a column of values, whose index holds no names
    elif isinstance(data, np.ndarray | np.generic):
        if not (keys := list(data.dtype.names or ())):
            return None
    elif hasattr(data, "column_names"):  # Arrow's record batches, which narwhals does not take
        keys = list(data.column_names)
    elif hasattr(type(data), "columns") or hasattr(data, "columns"):  # lazy frames warn if asked
        import narwhals

        data = narwhals.from_native(data, pass_through=True)
        data = data.collect() if isinstance(data, narwhals.LazyFrame) else data
        keys = list(data.columns)
    else:
        return None
    found: dict[str, Any] = {}
    for key in keys:
        if str(key) in found and (names is None or str(key) in names):
            raise ArgumentError(f"columns must have distinct names, but two are {str(key)!r}")
        found[str(key)] = key
    return {
        name: data[found[name]] for name in (found if names is None else names) if name in found
    }


def _gathered(rows: Sequence[Any], names: Collection[str] | None) -> dict[str, Array] | None:
    if {type(row) for row in rows} <= {list, tuple, float, int, str}:
        return None
    entries = [_entries(row, names) for row in rows]
    if all(row is None for row in entries):
        return None
    named = []
    for number, (row, entry) in enumerate(zip(rows, entries, strict=True)):
        if entry is None and (names is None or np.size(row) > len(names)):
            raise ArgumentError(f"row {number} has no names, and does not fit the rows that do")
        cells = np.array(row, dtype=object, ndmin=1) if entry is None else ()
        named.append(entry or dict(zip(names or (), cells, strict=False)))
    found = dict.fromkeys(name for row in named for name in row)
    wanted = (name for name in (found if names is None else names) if name in found)
    return {name: _column(name, [row.get(name) for row in named]) for name in wanted}


def _column(name: str, cells: Any) -> Array:
    try:
        column = np.atleast_1d(np.asarray(cells))
    except ValueError as error:
        raise ArgumentError(f"column {name!r} must hold one value a row: {error}") from None
    if column.dtype.kind == "U" and isinstance(cells, list | tuple):
        return np.array(cells, dtype=object)  # numbers among text stay numbers
    return column.astype(str) if column.dtype.kind == "S" else column
