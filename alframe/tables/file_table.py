"""A table from a file, whose cells may be text that spells numbers."""

from __future__ import annotations

import collections
import contextlib
import functools
import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.tables import cells
from alframe.tables.numbers import GAPS, NumberReader, is_number, looks_numeric
from alframe.tables.table import Table, name_key

HEADER_WITHIN = 20  # rows that are not empty
CODE = re.compile(r"\s*(?:\+|0\d|\d{16})")  # as a number it would lose its sign or some digits

Record = tuple[int, list[str]]  # a line number and its cells


@attrs.define(eq=False, slots=False, kw_only=True)
class FileTable(Table):
    """`source(position)` gives a column: as an array of numbers, or as a list of cells.

    Names match in any letter case, unless that tells two columns apart.
    """

    source: Callable[[int], Any]
    kind: str = "file"
    header_line: int = 1
    expected: Sequence[str] = ()
    delimiter: str | None = None
    reader: NumberReader = attrs.field(factory=NumberReader)
    categories: Collection[str] = ()
    """The columns that the file declares as such."""
    index_names: Collection[str] = ()
    """The columns that only name the rows."""

    line_word: ClassVar[str] = "line"
    has_empty_cells: ClassVar[bool] = True

    def _matches(self, name: str) -> list[int]:
        alike = self._alike.get(name_key(name), [])
        return [position for position in alike if self.labels[position].strip() == name] or alike

    def lacks(self, name: str) -> ArgumentError:
        hint = ". Columns are separated by commas, semicolons or tabs" * bool(self.delimiter)
        return ArgumentError(
            f"{self.title} has no column {name!r}. Its header, on line {self.header_line}, "
            f"has: {', '.join(map(repr, self.labels)):.300}{hint}"
        )

    def all_names(self, without: Iterable[str] = ()) -> list[str]:
        """The names of all columns but those given. Every column that holds a value needs one."""
        if all(is_number(cell) or not cell.strip() for cell in self.labels):
            raise ArgumentError(f"{self.title} needs a first line that names its columns")
        for position in self._alike.get("", ()):
            for row in (row for row, cell in enumerate(self._cells(position)) if cells.word(cell)):
                raise ArgumentError(
                    f"{self.where(row)}: column {position + 1} has a value, but no name on line "
                    f"{self.header_line}. Name or delete it, or list the columns to use"
                )
        return [name.strip() for name in super().all_names(["", *without])]

    def where(self, row: int) -> str:
        return f"{self.title}, line {self.lines[row]}"

    def take(self, rows: Sequence[int]) -> Self:
        if (part := super().take(rows)) is not self:
            part.source = functools.partial(_chosen, self._cells, rows)
        return part

    def raw(self, name: str) -> Any:
        return self.source(self.position(name))

    def _cells(self, position: int) -> list[Any]:
        values = self.source(position)
        return values if isinstance(values, list) else values.tolist()

    def declares_categories(self, name: str) -> bool:
        return self.labels[self.position(name)] in self.categories

    def words(self, name: str) -> list[str]:
        return _each(self._cells(self.position(name)), lambda c: cells.unguarded(cells.word(c)))

    def texts(self, name: str) -> list[str]:
        """For a person to read."""
        values = self._cells(self.position(name))
        return [cell if isinstance(cell, str) else cells.word(cell) for cell in values]

    def column(self, name: str, kind: str | None = None) -> Array:
        if kind in (None, "numbers"):
            if (numbers := self._plain_numbers(values := self.raw(name))) is not None:
                return numbers
            values = self._cells(self.position(name))
            counts = collections.Counter(map(_hashable, values) if _is_nested(values) else values)
            filled = {cell: n for cell, n in counts.items() if cells.word(cell) not in GAPS}
            if filled and all(cells.word(cell).lower() in cells.TRUTHS for cell in filled):
                truths = _each(values, lambda cell: cells.TRUTHS.get(cells.word(cell).lower()))
                return cells.column([truth if truth is None else bool(truth) for truth in truths])
            # Dates in text stay words by a guess, since journals know a pool's rows by their words.
            times = [cells.time_in(cell) if kind else cell for cell in filled]
            if filled and all(isinstance(time, cells.TIMES) for time in times):
                return cells.column(_each(values, dict(zip(filled, times, strict=True)).get))
            if kind or not filled or cells.mostly_numbers(filled, looks_numeric):
                return self.numbers(name, gaps=True)
        return np.fromiter((word or None for word in self.words(name)), object, self.count)

    def numbers(self, name: str, gaps: bool = False) -> Array:
        """Finite numbers, and with `gaps` NaN for each. A column of true and false is 1 and 0."""
        numbers = self._plain_numbers(self.raw(name))
        if numbers is not None:
            return numbers
        values = self._cells(self.position(name))
        words = map(str.lower, filter(None, map(cells.word, values)))
        truths = cells.TRUTHS if all(word in cells.TRUTHS for word in words) else {}

        def read(cell: Any) -> float:
            if type(cell) is float and math.isfinite(cell):
                return cell
            if gaps and cells.word(cell) in GAPS:
                return math.nan
            truth = truths.get(cells.word(cell).lower())
            return self.reader.read(cell) if truth is None else truth

        return np.array(self._read(name, values, read), dtype=float)

    def measured(self, name: str) -> list[Any]:
        def read(cell: Any) -> list[float] | None:
            if cell is None or (isinstance(cell, str) and not cell.strip()):
                return None
            return list(map(self.reader.measured, cell if isinstance(cell, list) else [cell]))

        return self._read(name, self._cells(self.position(name)), read)

    def _plain_numbers(self, values: Any) -> Array | None:
        """The quick way, for a column that leaves nothing to decide."""
        numbers = None
        if isinstance(values, np.ndarray):
            numbers = None if np.ma.is_masked(values) else values
        elif values and isinstance(values[0], str):
            numbers = self.reader.read_all(values)
        elif set(map(type, values)) <= {float, int}:
            numbers = np.array(values, dtype=float)
        return numbers if numbers is not None and np.isfinite(numbers).all() else None

    def _read(self, name: str, values: list[Any], read: Callable[[Any], Any]) -> list[Any]:
        found: list[Any] = []
        try:
            for cell in values:
                found.append(read(cell))
        except ArgumentError as error:
            raise ArgumentError(f"{self.place(len(found), name)}: {error}") from None
        if self.reader.doubt:  # another column may show the decimal mark
            wanted = [p for each in self.expected for p in self._matches(each)]
            for position in wanted or range(len(self.labels)):
                self.reader.learn_from(self._cells(position))
        if (doubt := self.reader.doubt) in values and doubt:
            raise ArgumentError(f"{self.place(values.index(doubt), name)}: {self.reader.refusal}")
        self.reader.forget_doubts()
        return found

    def passed_on(self, typed: bool) -> list[list[Any]]:
        """All columns, to write again. With `typed`, a CSV file's numbers become numbers."""
        columns = []
        for position in range(len(self.labels)):
            values = self._cells(position)
            if self.delimiter and typed and not any(map(CODE.match, values)):
                with contextlib.suppress(ArgumentError):
                    values = self._read("", values, self._number_or_gap)
            if all(x.is_integer() and abs(x) < 1e15 for x in values if type(x) is float):
                values = [int(x) if type(x) is float else x for x in values]  # as a sheet shows
            columns.append(values)
        return columns

    def _number_or_gap(self, cell: str) -> float | None:
        return self.reader.read(cell) if cell.strip() else None


def _chosen(source: Callable[[int], list[Any]], rows: Sequence[int], position: int) -> list[Any]:
    return list(map(source(position).__getitem__, rows))


def _is_nested(values: list[Any]) -> bool:
    return bool({list, dict} & set(map(type, values)))


def _hashable(cell: Any) -> Any:
    return str(cell) if isinstance(cell, list | dict) else cell


def _each(values: list[Any], convert: Callable[[Any], Any]) -> list[Any]:
    """Converts equal texts once."""
    with contextlib.suppress(TypeError):  # a nested cell
        if set(map(type, distinct := set(values))) <= {str, type(None)}:
            known = {cell: convert(cell) for cell in distinct}
            is_same = all(cell is converted for cell, converted in known.items())
            return values if is_same else list(map(known.__getitem__, values))
    return list(map(convert, values))


def fit(header: Iterable[str], expected: Iterable[str]) -> int:
    return len(set(map(name_key, expected)) & set(map(name_key, header)))


def find_header(start: list[Record], expected: Sequence[str]) -> Record:
    """The first line with the most `expected` names, or else the first that is no title."""
    named = max(start, key=lambda record: fit(record[1], expected))
    if fit(named[1], expected):
        return named
    # Only a short line above mostly wider ones is taken for a title; any other may be data.
    filled = [sum(bool(cell.strip()) for cell in record[1]) for record in start]
    first = next(i for i, count in enumerate(filled) if 2 * count > max(filled))
    has_numbers = any(is_number(cell) for cell in start[first][1])
    if max(filled) > 2 and filled[first] == max(filled) and not has_numbers:
        return start[first]
    wide = [record for record in start if any(map(str.strip, record[1][1:]))]
    if 2 * len(wide) < len(start):
        return start[0]
    return next(record for record in start if is_number(record[1][0]) or record is wide[0])
