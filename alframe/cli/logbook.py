"""Tables of answers. What is written here can be read back as a study's examples."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alframe.cli.answers import Answers
from alframe.cli.numbers import NumberReader
from alframe.cli.points import PointColumns
from alframe.cli.tables import LABEL, Place, Record, Table, name_key
from alframe.cli.writing import Style, beside, write_table
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Manifold, Reach
from alframe.loop.examples import FileExamples

ELEMENT = re.compile(r"(.*)\[([0-9]{1,7})\]")
MOST_LINES = 5  # that a warning names

Row = dict[tuple[str, str], Any]
"""Lists of cells by group and name, since a parameter or a measurement may be called "role"."""
Widths = dict[tuple[str, str], int]


class Logbook:
    def __init__(self, manifold: Manifold, points: PointColumns, answers: Answers) -> None:
        self._manifold, self._points, self._answers = manifold, points, answers
        self._taken = [*points.names, *points.fixed]
        wanted = [LABEL, *answers.measured, "index"]
        self._label, *measured, self._index = beside(self._taken, wanted)
        self._measured = dict(zip(answers.measured, measured, strict=True))

    def row(self, point: Array, answer: Any, numbers: Any = None, **more: Any) -> Row:
        """An answer with its `numbers`, which are by default its own, and `more` columns."""
        manifold, points = self._manifold, self._points
        cells = dict(zip(points.names, points.cells(point), strict=True)) | points.fixed
        cells[self._label] = self._answers.word(answer)
        row: Row = {("read", name): cell for name, cell in cells.items()}
        row |= {("more", name): cell for name, cell in more.items()}
        if (index := manifold.index(point)) is not None:
            row["read", self._index] = index
        if manifold.contains(point[None])[0]:
            values = manifold.values(point)
            row |= {("shown", n): values[n] for n in values if n == self._label or n not in cells}
        numbers = answer if isinstance(answer, Mapping) else numbers or {}
        for name, values in numbers.items():
            group, name = ("read", self._measured[name]) if name in self._measured else ("", name)
            row[group, name] = ["nan" if math.isnan(x) else x for x in np.ravel(values).tolist()]
        return {key: cell if isinstance(cell, list) else [cell] for key, cell in row.items()}

    def header(self, widths: Widths) -> list[str]:
        """The columns that are read back keep their names, and the others give way."""
        kept = [*self._taken, self._label, self._index, *self._measured.values()]
        others = iter(beside(kept, (name for group, name in widths if group != "read")))
        names = [name if group == "read" else next(others) for group, name in widths]
        return [
            f"{name}[{i}]" if width > 1 else name
            for name, width in zip(names, widths.values(), strict=True)
            for i in range(width)
        ]

    def write(self, path: Path, rows: Sequence[Row]) -> None:
        widths = widths_of(rows) or {("read", name): 1 for name in (*self._taken, self._label)}
        cells = (cells_of(row, widths) for row in rows)
        write_table(path, self.header(widths), cells, Style.of(self._answers.decimal))

    def read(self, path: Path, name: str) -> FileExamples:
        """The pairs of a file. Rows that the study cannot use are set aside with a warning."""
        table = self._points.table(path, self._label, self._index, *self._measured.values())
        aside: dict[int, str] = {}
        with table.reading() as reader:
            answered = list(self._answered(table, reader, aside))
            points = self._places(table, [record for record, _ in answered], reader, aside)
        pairs = []
        for ((line, _), answer), point in zip(answered, points, strict=True):
            if line not in aside and self._manifold.contains(point[None])[0]:
                pairs.append((point, answer))
            else:
                aside.setdefault(line, f"{path}, line {line}: it lies outside the study's space")
        if aside:
            first, *rest = sorted(aside)
            lines = ", ".join(map(str, rest[:MOST_LINES])) + ", ..." * (len(rest) > MOST_LINES)
            count = f"{len(aside):,} examples are" if rest else "1 example is"
            others = f". The others are on line {lines}" if rest else ""
            warnings.warn(f"{count} set aside. {aside[first]}{others}", stacklevel=2)
        return FileExamples(name, pairs, self._goes_by_index(table))

    def _goes_by_index(self, table: Table) -> bool:
        """Only if the table lacks the rows' cells, since those survive a change of order."""
        has_cells = all(map(table.has, self._points.names))
        return self._manifold.reach is Reach.FINITE and table.has(self._index) and not has_cells

    def _places(
        self, table: Table, rows: list[Record], reader: NumberReader, aside: dict[int, str]
    ) -> Array:
        manifold = self._manifold
        listed = manifold.listed_points() if self._goes_by_index(table) else None
        if not listed:
            data = self._points.read(table, rows, reader, aside)
            if isinstance(data, dict):
                return manifold.points(data) if rows else np.empty((0, manifold.point_size))
            return np.asarray(data)
        indices = self._points.numbers(table, [self._index], rows, reader)[:, 0]
        for (line, _), index in zip(rows, indices, strict=True):
            if not (index.is_integer() and 0 <= index < len(listed[0])):
                place = Place(table.path, line, self._index)
                raise ArgumentError(f"{place}: rows are numbered from 0 to {len(listed[0]) - 1}")
        return np.asarray(listed[0][indices.astype(int)], dtype=float)

    def _answered(
        self, table: Table, reader: NumberReader, aside: dict[int, str]
    ) -> Iterator[tuple[Record, Any]]:
        columns = {name: _elements(table, column) for name, column in self._measured.items()}
        label = self._label_position(table)
        if lacking := [self._measured[name] for name in columns if not columns[name]]:
            if label is None or any(columns.values()):
                table.positions(lacking)
            columns = {}  # verdicts without their numbers
        elif label is None and not columns:
            table.positions([self._label])
        for line, cells in table.rows():
            numbers = {
                name: _measurement(table, (line, cells), each, reader)
                for name, each in columns.items()
            }
            if numbers and None not in numbers.values():
                yield (line, cells), numbers
            elif label is not None and cells[label].strip():
                try:
                    yield (line, cells), self._answers.label(cells[label])
                except ArgumentError as error:
                    raise ArgumentError(f"{table.path}, line {line}: {error}") from None
            elif numbers:
                aside[line] = (
                    f"{table.path}, line {line}: a measurement is missing. "
                    "For a run that failed to give it, write nan"
                )

    def _label_position(self, table: Table) -> int | None:
        if table.has(self._label):
            return table.positions([self._label])[0]
        # A parameter "Label" leaves "label" free.
        header = [cell.strip() for cell in table.header]
        is_free = LABEL in header and LABEL not in self._taken
        return header.index(LABEL) if is_free and len(table.alike(LABEL)) > 1 else None


def widths_of(rows: Iterable[Row]) -> Widths:
    widths: Widths = {}
    for row in rows:
        for key, cells in row.items():
            widths[key] = max(widths.get(key, 1), len(cells))
    return widths


def cells_of(row: Row, widths: Widths) -> Iterator[Any]:
    for key, width in widths.items():
        cells = row.get(key, [])
        yield from cells + [None] * (width - len(cells))


def _elements(table: Table, name: str) -> list[int]:
    """The positions of a measurement's columns: `name`, or `name[0]`, `name[1]` and so on."""
    matches = (ELEMENT.fullmatch(name_key(cell)) for cell in table.header)
    numbers = sorted({int(match[2]) for match in matches if match and match[1] == name_key(name)})
    if not numbers:
        return table.positions([name] if table.has(name) else [])
    first = min(numbers[0], 1)
    return table.positions([f"{name}[{first + i}]" for i in range(len(numbers))])


def _measurement(
    table: Table, row: Record, positions: list[int], reader: NumberReader
) -> list[float] | None:
    line, cells = row
    filled = [position for position in positions if cells[position].strip()]
    place, numbers = Place(table.path, line), []
    for position in filled:
        place.column = table.header[position]
        numbers.append(reader.measured(cells[position], place))
    is_lone_nan = len(numbers) == 1 and math.isnan(numbers[0])
    return numbers if len(filled) == len(positions) or is_lone_nan else None
