"""Reads a user's points: by name where they have names, and with names for choices."""

from __future__ import annotations

import functools
import math
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from alframe.errors import ArgumentError, OutsideError
from alframe.geometry import Array
from alframe.options import position_of, unknown
from alframe.tables import (
    LABEL,
    FileTable,
    is_file_name,
    is_npy,
    named_columns,
    read_file,
    read_npy,
)
from alframe.tables.cells import is_na
from alframe.tables.memory import is_frame
from alframe.tables.table import numbered

BOOLEANS = {"false": 0, "true": 1}


def read_points(
    data: Any, size: int, names: Sequence[str] | None, choices: Mapping[int, Sequence[str]]
) -> Array:
    """Rows of `size` finite floats. `choices` holds, by column, the names of 0, 1 and so on."""
    data = list(data) if isinstance(data, Iterator) else data
    if is_file_name(data) and not any(data in known for known in choices.values()):
        data = read_npy(data) if is_npy(data) else read_file(data, names or numbered(size))
    if isinstance(data, FileTable):
        by_name = {(names or numbered(size))[k]: known for k, known in choices.items()}
        return points_in_file(data, size, names, by_name)
    labels = [repr(name) for name in names] if names else range(size)
    if names and (table := named_columns(data, names)) is not None:
        columns = _aligned(table, names)
        for k, known in choices.items():
            columns[k] = _positions(columns[k], known, labels[k], named=True)
        rows = np.column_stack([_real(column) for column in columns])
    else:
        if is_frame(data) and not hasattr(data, "iloc"):  # NumPy takes not all of these
            data = np.column_stack(list((named_columns(data) or {}).values()))
        rows = _shaped(_cells(data, keep_text=bool(choices)), size)
        if choices and rows.dtype.kind in "OU":
            rows = rows.astype(object)
            for k, known in choices.items():
                rows[:, k] = _positions(rows[:, k], known, labels[k], named=False)
        rows = _real(rows)
    if rows.size and not (np.isfinite(rows.min()) and np.isfinite(rows.max())):
        row, column = np.argwhere(~np.isfinite(rows))[0]
        raise ArgumentError(f"row {row}, column {labels[column]} is NaN or infinite")
    for k, known in choices.items():
        if not (valid := np.isin(rows[:, k], np.arange(len(known)))).all():
            raise _no_choice(float(rows[valid.argmin(), k]), known, labels[k])
    return rows


def points_in_file(
    table: FileTable,
    size: int,
    names: Sequence[str] | None,
    choices: Mapping[str, Sequence[str]],
    fixed: Mapping[str, Any] | None = None,
    outside: dict[int, str] | None = None,
    without: Sequence[str] = (LABEL,),
) -> Array:
    """The named columns, or else x0, x1, ..., or else all but those in `without`.

    A row with an unknown choice or another `fixed` value is an error. With `outside`, the cause
    is noted there by row instead.
    """
    if names is None:
        is_numbered = any(map(table.has, numbered(size)))
        names = numbered(size) if is_numbered else table.all_names(without)
        if len(names) != size:
            raise ArgumentError(
                f"{table.title} has {len(names)} columns, but a point has {size} numbers. Remove "
                "the others, or name the point's columns x0, x1, ..."
            )
    table.require([*names, *filter(table.has, fixed or {})])
    causes: dict[int, str] = {}
    rows = np.empty((table.count, size))
    for k, name in enumerate(names):
        is_choice = name in choices
        rows[:, k] = (
            _chosen(table, name, choices[name], causes) if is_choice else table.numbers(name)
        )
    for name, value in (fixed or {}).items():
        words = table.words(name) if table.has(name) else []
        given = words if isinstance(value, str) or not words else table.numbers(name, gaps=True)
        for row in (row for row, word in enumerate(words) if word and given[row] != value):
            fault = f"the study fixes it at {value!r}, not {words[row][:60]!r}"
            causes.setdefault(row, f"{table.place(row, name)}: {fault}")
    if outside is not None:
        outside |= causes
    elif causes:
        raise OutsideError(causes[min(causes)])
    return rows


def _chosen(table: FileTable, name: str, known: Sequence[str], causes: dict[int, str]) -> Array:
    words = table.words(name)
    if "" in words:
        raise ArgumentError(f"{table.place(words.index(''), name)}: the value is missing")
    positions = {word: position_of(word, known) for word in set(words)}
    found = np.array([positions[word] for word in words], dtype=float)
    refusal = functools.cache(lambda word: unknown("choice", word[:60], known))
    for row in np.flatnonzero(np.isnan(found)).tolist():
        causes.setdefault(row, f"{table.place(row, name)}: {refusal(words[row])}")
    return found


def _aligned(table: Mapping[str, Array], names: Sequence[str]) -> list[Array]:
    if missing := [name for name in names if name not in table]:
        raise ArgumentError(f"missing column: {', '.join(map(repr, missing))}")
    columns = [table[name] for name in names]
    for name, column in table.items():
        if column.shape != (len(columns[0]),):
            raise ArgumentError(
                f"columns must have one length and one value a row, but {names[0]!r} has "
                f"{len(columns[0]):,} rows and {name!r} the shape {column.shape}"
            )
    return columns


def _cells(data: Any, keep_text: bool) -> Array:
    try:
        cells = np.asarray(data)
        if cells.dtype == object:
            cells = np.where(np.vectorize(is_na, otypes=[bool])(cells), np.nan, cells)
        if cells.dtype.names:
            return np.stack([cells[name] for name in cells.dtype.names], axis=-1)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"points must be rows of real numbers: {error}") from None
    if keep_text and cells.dtype.kind in "OU":
        return np.array(data, dtype=object)  # or a position among names would turn into text
    return _real(cells)


def _real(cells: Array) -> Array:
    try:
        if cells.dtype.kind == "c":
            raise TypeError("they are complex")
        return cells if cells.dtype.kind == "f" else cells.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ArgumentError(f"points must be rows of real numbers: {error}") from None


def _shaped(rows: Array, size: int) -> Array:
    if rows.ndim < 2 and (size == 1 or rows.size in (0, size)):
        rows = rows.reshape(-1, size)
    if rows.ndim != 2 or rows.shape[1] != size:
        raise ArgumentError(f"a point has {size} numbers, but these have shape {rows.shape}")
    return rows


def _positions(column: Array, known: Sequence[str], label: object, named: bool) -> Array:
    """Text is a choice's name, and a number its position.

    But a reader of CSV turns names such as "7" and "true" into numbers. Where there are such
    names, a `named` column's numbers are names, and one that could also be a position is refused.
    """
    positions = {name: position for position, name in enumerate(known)}
    readings: dict[float, set[int]] = {}
    for name, position in positions.items() if named else ():
        if not math.isnan(reading := _as_number(BOOLEANS.get(name.lower(), name))):
            readings.setdefault(reading, set()).add(position)

    def meaning(cell: Any) -> float:
        if isinstance(cell, str) and cell in positions:
            return positions[cell]
        number, is_truth = _as_number(cell), isinstance(cell, bool)
        if not isinstance(cell, str) and (math.isnan(number) or not (readings or is_truth)):
            return number
        if isinstance(cell, str) or number not in readings:
            raise _no_choice(cell, known, label)
        meant = set(readings[number])
        if not is_truth and number in range(len(known)):
            meant.add(int(number))
        if len(meant) > 1:
            raise ArgumentError(
                f"in column {label}, {cell!r} could mean more than one choice; give names as text"
            )
        return meant.pop()

    cells = column.tolist()
    try:
        distinct = set(cells)
    except TypeError:
        raise ArgumentError(f"column {label} must hold one choice a row") from None
    found = {cell: meaning(cell) for cell in distinct}
    return np.array([found[cell] for cell in cells], dtype=float)


def _as_number(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return math.nan


def _no_choice(cell: object, known: Sequence[str], label: object) -> OutsideError:
    return OutsideError(
        f"{reprlib.repr(cell)} is no choice of {label}, which has {reprlib.repr(list(known))[1:-1]}"
    )
