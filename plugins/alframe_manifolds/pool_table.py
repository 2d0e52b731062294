"""Reads a pool's table: an array, a list of rows or a DataFrame."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array
from alframe.options import MAX_DIM, unknown

Names = tuple[str, ...] | None


def read_features(table: Any, columns: Any, show: Any) -> tuple[Array, Names]:
    """A read-only copy of the feature columns, and their names. float32 stays float32."""
    names = None if columns is None else _names("columns", columns)
    if hasattr(table, "columns"):
        rows, names = _from_frame(table, names, show)
    else:
        rows = _from_array(table, names)
    if not (np.isfinite(rows.min()) and np.isfinite(rows.max())):
        row, column = np.argwhere(~np.isfinite(rows))[0]
        raise ArgumentError(f"{_place(table, row, column, names)} is missing or infinite")
    rows += 0.0  # turns -0.0 into 0.0, so that equal rows have equal bytes
    rows.flags.writeable = False
    return rows, names


def read_shown(table: Any, show: Any, count: int) -> dict[str, Array]:
    """The columns that a person sees, by name."""
    if show is None:
        return {}
    if not isinstance(show, Mapping):
        if not hasattr(table, "columns"):
            raise ArgumentError("unless rows is a DataFrame, show must map names to their values")
        show = {name: _column(table, name) for name in _names("show", show)}
    shown = {}
    for name, values in show.items():
        is_column = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
        shown[str(name)] = np.fromiter(values if is_column else (), dtype=object)
        if len(shown[str(name)]) != count:
            raise ArgumentError(f"show[{name!r}] must hold one value for each of {count:,} rows")
    return shown


def _names(option: str, given: Any) -> tuple[str, ...]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ArgumentError(f"{option} must be a list of column names, not {given!r}")
    names = tuple(map(str, given))
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise ArgumentError(f"{option}: the name {repeated!r} occurs twice")
    return names


def _column(frame: Any, name: str) -> Any:
    labels = [label for label in frame.columns if str(label) == name]
    if not labels:
        raise unknown("column", name, map(str, frame.columns))
    if len(labels) > 1:
        raise ArgumentError(f"rows: the name {name!r} occurs twice")
    return frame[labels[0]]


def _from_frame(frame: Any, names: Names, show: Any) -> tuple[Array, Names]:
    labels = dict(zip(map(str, frame.columns), frame.columns, strict=True))
    numbered = names is None and list(frame.columns) == list(range(len(labels)))
    if names is None:
        shown = () if show is None else _names("show", show)
        names = tuple(
            name
            for name in _names("rows", frame.columns)
            if name not in shown or np.asarray(frame[labels[name]]).dtype.kind in "biuf"
        )
    _require_shape((len(frame), len(names)))
    columns = [np.asarray(_column(frame, name)) for name in names]
    rows: Array = np.empty((len(frame), len(names)), _precision(columns))
    for position, column in enumerate(columns):
        _fill(rows, position, column, frame, names)
    return rows, None if numbered and len(names) == len(labels) else names


def _from_array(table: Any, names: Names) -> Array:
    try:
        array = np.asarray(table)
    except ValueError:
        raise ArgumentError("rows must all have the same length") from None
    if not array.ndim:
        raise ArgumentError(
            f"rows must be a dense array, a list of rows or a DataFrame, not {type(table).__name__}"
        )
    _require_shape(array.shape)
    if names is not None and len(names) != array.shape[1]:
        raise ArgumentError(f"columns has {len(names)} names, but a row has {array.shape[1]}")
    rows: Array = np.empty(array.shape, _precision([array]))
    if array.dtype.kind in "biuf":
        rows[:] = array
    else:
        for position, column in enumerate(array.T):
            _fill(rows, position, column, table, names)
    if np.ma.is_masked(table):
        rows[table.mask] = np.nan
    return rows


def _require_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or not all(shape):
        raise ArgumentError(f"rows must be a table with rows and columns, not of shape {shape}")
    if shape[1] > MAX_DIM:
        raise ArgumentError(f"rows has {shape[1]:,} columns, above the limit of {MAX_DIM:,}")


def _precision(arrays: list[Array]) -> type:
    return np.float32 if all(a.dtype in (np.float16, np.float32) for a in arrays) else np.float64


def _fill(rows: Array, position: int, column: Array, table: Any, names: Names) -> None:
    if column.dtype.kind in "biuf":
        rows[:, position] = column
        return
    is_time = column.dtype.kind in "mM"  # these would convert, with NaT as a huge number
    for row, value in enumerate(map(str, column) if is_time else column.tolist()):
        try:
            rows[row, position] = np.nan if value is None else float(value)
        except (TypeError, ValueError, OverflowError):
            raise ArgumentError(
                f"{_place(table, row, position, names)} holds {value!r:.40}, which is missing or "
                "not a number. Only numbers can be features; choose them with columns"
            ) from None


def _place(table: Any, row: int, column: int, names: Names) -> str:
    place = f"row {row}"
    if hasattr(table, "iloc") and str(table.index[row]) != str(row):
        place += f" (index {table.index[row]})"
    return f"{place}, column {repr(names[column]) if names else column}"
