"""Reads a user's points: by name where they have names, and with names for choices."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe.errors import ArgumentError, OutsideError
from alframe.geometry import Array
from alframe.options import position_of, unknown
from alframe.tables import LABEL, Table, cells, is_file_name, is_npy, is_table, read_npy
from alframe.tables.memory import named_table
from alframe.tables.table import numbered

Causes = dict[int, str]
"""By row, why it is no point of the space."""


@attrs.frozen
class PointReader:
    size: int
    names: Sequence[str] | None
    choices: Mapping[int, Sequence[str]]
    """By column, the names of 0, 1 and so on."""
    fixed: Mapping[str, Any] = attrs.field(factory=dict)
    """Values that are no part of a point, but that a table may state."""

    def read(self, data: Any) -> Array:
        """Rows of `size` finite floats."""
        data = list(data) if isinstance(data, Iterator) else data
        if is_file_name(data) and any(data in known for known in self.choices.values()):
            data = [data]
        elif is_file_name(data) and is_npy(data):
            data = read_npy(data)
        table = None
        if self.names or is_table(data) or isinstance(data, Mapping):
            table = named_table(data, self.names, self.fixed)
        if table is None:
            array = _shaped(data, self.size)
            if array.dtype.kind == "f" and not self.choices and _is_finite(array):
                return array  # which may be too large to copy
            names = self.names or numbered(self.size)
            source = dict(zip(names, array.T, strict=True))
            table = Table(source, names, len(array), "array", named=bool(self.names))
        rows, causes = self.in_table(table)
        if causes:
            raise OutsideError(causes[min(causes)])
        return rows

    def in_table(self, table: Table, without: Sequence[str] = (LABEL,)) -> tuple[Array, Causes]:
        """From the named columns, or else x0, x1, ..., or else all but those in `without`."""
        names = self._columns(table, without)
        table.require([*names, *filter(table.has, self.fixed)])
        causes: Causes = {}
        columns = [
            _chosen(table, name, self.choices[k], causes)
            if k in self.choices
            else table.numbers(name)
            for k, name in enumerate(names)
        ]
        for name in filter(table.has, self.fixed):
            causes = _other_values(table, name, self.fixed[name]) | causes
        rows = np.column_stack(columns) if columns else np.empty((table.count, 0))
        return rows if rows.dtype.kind == "f" else rows.astype(float), causes

    def _columns(self, table: Table, without: Sequence[str]) -> Sequence[str]:
        if self.names is not None:
            return self.names
        if all(map(table.has, numbered(self.size)[:2])):
            return numbered(self.size)
        if len(names := table.all_names(without)) != self.size:
            raise ArgumentError(
                f"{table.title} has {len(names)} columns, but a point has {self.size} numbers. "
                "Remove the others, or name the point's columns x0, x1, ..."
            )
        return names


def _shaped(data: Any, size: int) -> Array:
    try:
        rows = np.asarray(data)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"points must be rows of real numbers: {error}") from None
    if rows.dtype.kind in "iub":
        rows = rows.astype(float)
    elif rows.dtype.kind == "U":
        rows = np.array(data, dtype=object)  # or a position among names would turn into text
    if rows.ndim < 2 and (size == 1 or rows.size in (0, size)):
        rows = rows.reshape(-1, size)
    if rows.ndim != 2 or rows.shape[1] != size:
        raise ArgumentError(f"a point has {size} numbers, but these have shape {rows.shape}")
    return rows


def _is_finite(rows: Array) -> bool:
    return not rows.size or bool(np.isfinite(rows.min()) and np.isfinite(rows.max()))


def _other_values(table: Table, name: str, value: Any) -> Causes:
    words = table.words(name)
    agrees: Any = [word == value for word in words]
    # A reader of CSV may have turned a text such as "007" into a number.
    if not isinstance(value, str) or table.column(name, "words").dtype != object:
        agrees = table.numbers(name, gaps=True) == cells.number(value)
    return {
        row: f"{table.place(row, name)}: it is fixed at {value!r}, not {word[:60]!r}"
        for row, word in enumerate(words)
        if word and not agrees[row]
    }


def _chosen(table: Table, name: str, known: Sequence[str], causes: Causes) -> Array:
    """Text is a choice's name, and a number its position.

    But a reader of CSV turns names such as "7" and "true" into numbers. Where there are such
    names, a number under a column's name is a name, and one that could be both is refused.
    """
    spelled: dict[float | None, set[int]] = {}
    for position, choice in enumerate(known) if table.kind != "array" else ():
        spelled.setdefault(cells.number(choice), set()).add(position)
    spelled.pop(None, None)

    def meanings(cell: Any) -> set[int]:
        if isinstance(cell, str):
            found = known.index(cell) if cell in known else position_of(cell.strip(), known)
            return set() if found is None else {found}
        is_position = not isinstance(cell, bool) and cell in range(len(known))
        named = spelled.get(cell, set())
        return named | {int(cell)} if is_position and (named or not spelled) else named

    column = table.column(name, "words")
    if column.ndim != 1 or (column.dtype == object and any(map(cells.is_nested, column))):
        raise ArgumentError(f"column {name!r} must hold one choice a row")
    values = column.tolist()
    found = {cell: meanings(cell) for cell in set(values) if cells.word(cell)}
    clear = {cell: min(meant) for cell, meant in found.items() if len(meant) == 1}
    positions = np.array([clear.get(cell, math.nan) for cell in values], dtype=float)
    refusal = functools.cache(lambda cell: unknown("choice", cells.word(cell)[:60], known))
    for row in np.flatnonzero(np.isnan(positions)).tolist():
        place, cell = table.place(row, name), values[row]
        if cell not in found:
            raise ArgumentError(f"{place}: the value is missing")
        if found[cell]:
            raise ArgumentError(
                f"{place}: {cell!r} could mean more than one choice; give names as text"
            )
        causes.setdefault(row, f"{place}: {refusal(cell)}")
    return positions
