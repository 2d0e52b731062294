"""A study's points as tables and arguments spell them."""

from __future__ import annotations

import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alframe.cli.mixed import Kind, read_cell, read_columns
from alframe.cli.numbers import NumberReader
from alframe.cli.own_table import OwnTable
from alframe.cli.tables import LABEL, Place, Record, Table, is_npy, read_npy
from alframe.cli.writing import unguarded
from alframe.errors import ArgumentError, OutsideError
from alframe.geometry import Array
from alframe.interfaces import Manifold
from alframe.options import unknown


class PointColumns:
    """The columns that make up a point: numbers and choices, or the cells of a pool's row."""

    def __init__(self, manifold: Manifold, own: OwnTable | None, decimal: str | None) -> None:
        self._manifold, self._decimal = manifold, decimal
        self._kinds = (own and own.kinds) or {}
        # Such a point only stands for its row.
        self._rows = own.rows if own and own.kinds and not manifold.names else None
        numbered = (f"x{i}" for i in range(manifold.point_size))
        self.names = list(manifold.names or self._kinds or numbered)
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
        if self._rows is not None:
            index = self._manifold.index(point)
            return [None if index is None else self._rows[name][index] for name in self.names]
        return list(self.named(dict(zip(self.names, point.tolist(), strict=True))).values())

    def named(self, numbers: Mapping[str, float]) -> dict[str, Any]:
        """With each choice as its name."""
        return {n: self.choices[n][int(x)] if n in self.choices else x for n, x in numbers.items()}

    def table(self, path: Path, *more: str) -> Table:
        return Table(path, [*self.names, *more], self._decimal)

    def read_file(self, path: Path) -> Any:
        """All rows of a CSV or .npy file, as the manifold takes them."""
        return read_npy(path) if is_npy(path) else self.read_table(self.table(path))

    def read_table(self, table: Table) -> Any:
        with table.reading() as reader:
            return self.read(table, table.rows(), reader)

    def read(
        self,
        table: Table,
        rows: Iterable[Record],
        reader: NumberReader,
        outside: dict[int, str] | None = None,
    ) -> Any:
        """Rows as the manifold takes them. See `numbers` for `outside`."""
        if self._rows is not None:
            return read_columns(table, self._kinds, rows, reader)
        names = self.names
        if not self._manifold.names and not any(map(table.has, names)):
            names = table.names(without=[LABEL])
            if len(names) != len(self.names):
                raise ArgumentError(
                    f"{table.path} has {len(names)} columns, but a point has {len(self.names)} "
                    "numbers. Remove the others, or name the point's columns x0, x1, ..."
                )
        return self.numbers(table, names, rows, reader, outside)

    def numbers(
        self,
        table: Table,
        names: Sequence[str],
        rows: Iterable[Record],
        reader: NumberReader,
        outside: dict[int, str] | None = None,
    ) -> Array:
        """The named columns of each row.

        A row with an unknown choice or another fixed value is an error. With `outside` it holds
        NaN instead, and the cause is noted there by line.
        """
        wanted = [*names, *filter(table.has, self.fixed)]
        columns = list(zip(wanted, table.positions(wanted), strict=True))
        values, place = array.array("d"), Place(table.path)
        for place.line, cells in rows:
            for place.column, position in columns:
                try:
                    values.append(self._number(place.column, cells[position], reader, place))
                except OutsideError as error:
                    if outside is None:
                        raise
                    outside.setdefault(place.line, str(error))
                    values.append(np.nan)
        return np.frombuffer(values).reshape(-1, len(wanted))[:, : len(names)]

    def given(self, assignments: Iterable[str]) -> dict[str, float]:
        """The numbers that the options `--at NAME=VALUE` stand for."""
        reader, numbers = NumberReader(self._decimal, usual="."), {}
        valid = [*self.names, *self.fixed]
        for assignment in assignments:
            if self._rows is not None:
                raise ArgumentError("--at sets numbers and choices, and these rows hold more")
            name, text = split_assignment(assignment, valid, "--at")
            if name not in valid:
                raise unknown("name", name, valid)
            numbers[name] = self._number(name, text, reader, f"--at {name}")
        reader.finish()
        return {name: number for name, number in numbers.items() if name not in self.fixed}

    def _number(self, name: str, cell: str, reader: NumberReader, place: object) -> float:
        if name in self.fixed:
            value, text = self.fixed[name], unguarded(cell)
            given = text if isinstance(value, str) or not text else reader.read(cell, place)
            if text and given != value:
                raise OutsideError(f"{place}: the study fixes it at {value!r}, not {text[:60]!r}")
            return 0.0
        if name in self.choices and (text := unguarded(cell)):
            if (position := position_of(text, self.choices[name])) is None:
                raise OutsideError(f"{place}: {unknown('choice', text[:60], self.choices[name])}")
            return position
        if self._kinds.get(name) is Kind.TRUTHS:
            truth = read_cell(Kind.TRUTHS, cell, reader, place)
            if truth is not None:
                return float(truth)
        return reader.read(cell, place)


def position_of(text: str, names: Sequence[str]) -> int | None:
    """Letter case counts only where it tells two names apart."""
    if text in names:
        return names.index(text)
    alike = [i for i, name in enumerate(names) if name.strip().casefold() == text.casefold()]
    return alike[0] if len(alike) == 1 else None


def split_assignment(text: str, known: Collection[str], what: str) -> tuple[str, str]:
    """NAME=VALUE, where a `known` name or its value may hold an equals sign too."""
    if "=" not in text:
        raise ArgumentError(f"{what} takes NAME=VALUE, not {text!r}")
    fitting = (name for name in known if text.startswith(f"{name}="))
    name = max(fitting, key=len, default=text.partition("=")[0])
    return name, text[len(name) + 1 :]
