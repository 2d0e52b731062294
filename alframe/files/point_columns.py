"""A manifold's points as the columns of a table."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alframe.errors import ArgumentError, OutsideError
from alframe.geometry import Array
from alframe.interfaces import Manifold, Reach
from alframe.interfaces.points import points_in_file
from alframe.tables import FileTable, Table, is_npy, read_file, read_npy
from alframe.tables.table import numbered


class PointColumns:
    """The columns that make up a point: numbers and choices, or the cells of a pool's row."""

    def __init__(self, manifold: Manifold, decimal: str | None = None) -> None:
        self._manifold, self.decimal = manifold, decimal
        listed = manifold.listed_points() if manifold.reach is Reach.FINITE else None
        row = manifold.row_of(listed[0][0]) if listed and not manifold.names else None
        self.are_cells = isinstance(row, Mapping)
        """Whether a point only stands for a row, whose cells the columns hold."""
        own = row if isinstance(row, Mapping) else manifold.names
        self.names = list(own or numbered(manifold.point_size))
        self.choices: dict[str, tuple[str, ...]] = {}
        self.fixed: dict[str, Any] = {}
        if axes := manifold.box_axes:
            self.choices = {
                n: a.choices for n, a in zip(self.names, axes, strict=True) if a.choices
            }
            values = manifold.values(np.hstack([axis.nearest(np.zeros(1)) for axis in axes]))
            if manifold.names:
                self.fixed = {name: values[name] for name in values if name not in self.names}

    def cells(self, point: Array) -> list[Any]:
        """For the columns `names`."""
        if not self.are_cells:
            return list(self.named(dict(zip(self.names, point.tolist(), strict=True))).values())
        if self._manifold.index(point) is None:
            return [None] * len(self.names)
        return list(self._manifold.row_of(point).values())

    def named(self, numbers: Mapping[str, float]) -> dict[str, Any]:
        """With each choice as its name."""
        return {n: self.choices[n][int(x)] if n in self.choices else x for n, x in numbers.items()}

    def table(self, path: str | os.PathLike[str], *more: str) -> FileTable:
        return read_file(path, [*self.names, *more], self.decimal)

    def read_file(self, path: Path) -> Any:
        """All rows of a file, as the manifold takes them."""
        return read_npy(path) if is_npy(path) else self.read(self.table(path))

    def read(self, table: FileTable) -> Any:
        return table if self.are_cells else self.numbers(table, self._manifold.names)

    def numbers(self, table: FileTable, names: Sequence[str] | None) -> Array:
        size = len(self.names if names is None else names)
        return points_in_file(table, size, names, self.choices, self.fixed)

    def points(
        self, table: Table, rows: list[int], without: Sequence[str], outside: dict[int, str]
    ) -> list[Array | None]:
        """The points of some rows. Those that are None have their cause in `outside`, by row."""
        if isinstance(table, FileTable):
            part, causes = table.take(rows), dict[int, str]()
            if self.are_cells:
                return list(self._manifold.points(part)) if rows else []
            names = self._manifold.names
            numbers = points_in_file(
                part, len(self.names), names, self.choices, self.fixed, causes, without
            )
            outside |= {rows[row]: cause for row, cause in causes.items()}
            return [None if row in causes else point for row, point in enumerate(numbers)]
        by_name = self._manifold.names or (self.are_cells and all(map(table.has, self.names)))
        wanted = (
            [*self.names, *self.fixed] if by_name else [n for n in table.names if n not in without]
        )
        columns = {name: table.column(name).tolist() for name in wanted if table.has(name)}
        points: list[Array | None] = []
        for row in rows:
            cells = {name: column[row] for name, column in columns.items()}
            points.append(None)
            try:
                (points[-1],) = self._manifold.points([cells if by_name else [*cells.values()]])
            except OutsideError as error:
                outside[row] = f"{table.where(row)}: {error}"
            except ArgumentError as error:
                raise ArgumentError(f"{table.where(row)}: {error}") from None
        return points
