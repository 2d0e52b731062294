"""A manifold's points as the columns of a table."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alframe.geometry import Array
from alframe.interfaces import Manifold, Reach
from alframe.interfaces.manifold import point_reader
from alframe.interfaces.points import Causes, PointReader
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
        self._reader = reader = point_reader(manifold)
        self.choices = {self.names[k]: known for k, known in reader.choices.items()}
        self.fixed = dict(reader.fixed)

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

    def read(self, table: Table) -> Any:
        return table if self.are_cells else self._reader.read(table)

    def numbers(self, table: Table, names: Sequence[str]) -> Array:
        """Only some of a point's numbers."""
        choices = {k: self.choices[name] for k, name in enumerate(names) if name in self.choices}
        return PointReader(len(names), names, choices, self.fixed).read(table)

    def points(self, table: Table, without: Sequence[str]) -> tuple[Array, Causes]:
        """Of all rows. The columns in `without` hold something else."""
        manifold = self._manifold
        if self.are_cells:
            return manifold.points(table), {}
        if manifold.reach is Reach.FINITE and not (manifold.names or table.has(self.names[0])):
            columns = [table.column(name) for name in table.all_names(without)]
            return manifold.points(np.column_stack(columns)), {}  # such as a pool's texts
        return self._reader.in_table(table, without)
