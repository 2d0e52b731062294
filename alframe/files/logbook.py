"""Tables of answers. What is written here can be read back as a study's examples."""

from __future__ import annotations

import itertools
import math
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alframe.errors import ArgumentError
from alframe.files.atomic import write_atomically
from alframe.files.labels import Labels
from alframe.files.point_columns import PointColumns
from alframe.geometry import Array
from alframe.interfaces import Manifold, Reach
from alframe.tables import LABEL, Table, read_table
from alframe.tables.table import name_key
from alframe.tables.writing import Style, beside, table_bytes

ELEMENT = re.compile(r"(.*)\[([0-9]{1,7})\]")
MOST_LINES = 5  # that a warning names

Row = dict[tuple[str, str], Any]
"""Lists of cells by group and name, since a parameter or a measurement may be called "role"."""
Widths = dict[tuple[str, str], int]


class Logbook:
    def __init__(self, manifold: Manifold, answers: Labels) -> None:
        self._manifold, self._answers = manifold, answers
        self._points = points = PointColumns(manifold, answers.decimal)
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

    def content(self, path: Path, rows: Sequence[Row]) -> bytes:
        widths = widths_of(rows) or {("read", name): 1 for name in (*self._taken, self._label)}
        cells = (cells_of(row, widths) for row in rows)
        return table_bytes(path, self.header(widths), cells, Style.of(self._answers.decimal))

    def write(self, path: Path, rows: Sequence[Row]) -> None:
        write_atomically({path: self.content(path, rows)})

    def read(self, given: Any) -> tuple[list[tuple[Array, Any]], bool]:
        """The pairs of a table or a file, and whether they go by their rows' positions.

        Rows that the study cannot use are set aside with a warning.
        """
        expected = self._label, self._index, *self._measured.values()
        table = (
            self._points.table(given, *expected)
            if isinstance(given, str | os.PathLike)
            else read_table(given)
        )
        columns = {name: _elements(table, column) for name, column in self._measured.items()}
        label = self._label_column(table)
        if lacking := [self._measured[name] for name in columns if not columns[name]]:
            if label is None or any(columns.values()):
                raise table.lacks(lacking[0])
            columns = {}  # verdicts without their numbers
        elif label is None and not columns:
            raise table.lacks(self._label)
        aside: dict[int, str] = {}
        answers = dict(self._answered(table, label, columns, aside))
        # Only if the table lacks the rows' cells, since those survive a change of order.
        has_cells = all(map(table.has, self._points.names))
        by_index = self._manifold.reach is Reach.FINITE and table.has(self._index) and not has_cells
        used = [label or LABEL, *(name for names in columns.values() for name in names)]
        rows, pairs, objective = list(answers), [], self._answers.objective
        if objective and objective not in (*columns, *self._taken) and table.has(objective):
            for row, numbers in enumerate(table.measured(objective)):
                if numbers and isinstance(answers.get(row), dict):
                    answers[row][objective] = numbers
        part = table.take(rows)
        points, causes = (self._listed(part), {}) if by_index else self._points.points(part, used)
        for k, (row, point) in enumerate(zip(rows, points, strict=True)):
            if k not in causes and self._manifold.contains(point[None])[0]:
                pairs.append((point, answers[row]))
            else:
                aside[row] = causes.get(k, f"{table.where(row)}: it lies outside the study's space")
        if aside:
            _warn_of(table, aside)
        return pairs, by_index

    def _listed(self, table: Table) -> Array:
        points, _ = self._manifold.listed_points() or ((), ())
        indices = table.numbers(self._index, gaps=True)
        for row in np.flatnonzero(~np.isin(indices, np.arange(len(points)))).tolist():
            place = table.place(row, self._index)
            raise ArgumentError(f"{place}: rows are numbered from 0 to {len(points) - 1}")
        return np.asarray(np.take(points, indices.astype(int), axis=0), dtype=float)

    def _answered(
        self, table: Table, label: str | None, columns: dict[str, list[str]], aside: dict[int, str]
    ) -> Iterator[tuple[int, Any]]:
        words = table.words(label) if label else [""] * table.count
        cells = {name: list(map(table.measured, names)) for name, names in columns.items()}
        for row, word in enumerate(words):
            series = {name: [each[row] for each in found] for name, found in cells.items()}
            numbers = {name: _series(elements) for name, elements in series.items()}
            is_whole = all(None not in series[n] or _is_nan(numbers[n], 1) for n in numbers)
            # A frame has NaN for its gaps, so there a row of them with a label was not measured.
            is_bare = word and not table.has_empty_cells and all(map(_is_nan, numbers.values()))
            if numbers and is_whole and not is_bare:
                yield row, numbers
            elif word:
                try:
                    answer = self._answers.label(word)
                except ArgumentError as error:
                    raise ArgumentError(f"{table.where(row)}: {error}") from None
                # A series that ends early is a shorter one only if the label bears that out.
                is_shorter = numbers and all(numbers.values()) and not is_bare
                agrees = is_shorter and self._answers.word(answer) == self._answers.word(numbers)
                yield row, numbers if agrees else answer
            elif numbers:
                aside[row] = (
                    f"{table.where(row)}: a measurement is missing. For a run that failed to give "
                    "it, write nan, and for a shorter series give the label too"
                )

    def _label_column(self, table: Table) -> str | None:
        if alike := [name for name in table.alike(self._label) if name not in self._taken]:
            return self._label if table.has(self._label) else alike[0]
        # A parameter "Label" leaves "label" free.
        alike = [name.strip() for name in table.alike(LABEL)]
        return LABEL if LABEL in alike and LABEL not in self._taken and alike[1:] else None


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


def _elements(table: Table, name: str) -> list[str]:
    """A measurement's columns: `name`, or `name[0]`, `name[1]` and so on."""
    matches = (ELEMENT.fullmatch(name_key(cell)) for cell in table.names)
    numbers = sorted({int(match[2]) for match in matches if match and match[1] == name_key(name)})
    if not numbers:
        return [name] if table.has(name) else []
    return [f"{name}[{min(numbers[0], 1) + i}]" for i in range(len(numbers))]


def _series(elements: list[list[float] | None]) -> list[float]:
    """The numbers up to the last filled cell, or none if there is a gap before it."""
    filled = list(itertools.takewhile(lambda element: element is not None, elements))
    return [] if any(elements[len(filled) :]) else [x for element in filled for x in element or ()]


def _is_nan(numbers: list[float], most: float = math.inf) -> bool:
    return 0 < len(numbers) <= most and all(map(math.isnan, numbers))


def _warn_of(table: Table, aside: dict[int, str]) -> None:
    first, *rest = sorted(aside)
    listed = ", ".join(str(table.lines[row]) for row in rest[:MOST_LINES])
    others = f". The others are on {table.line_word} {listed}{', ...' * (len(rest) > MOST_LINES)}"
    count = f"{len(aside):,} examples are" if rest else "1 example is"
    warnings.warn(f"{count} set aside. {aside[first]}{others if rest else ''}", stacklevel=3)
