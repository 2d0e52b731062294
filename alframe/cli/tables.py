"""Reads and writes the user's tables."""

from __future__ import annotations

import array
import csv
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

import attrs
import numpy as np

from alframe.cli.numbers import NUMBER, NumberReader
from alframe.errors import ArgumentError
from alframe.geometry import Array

DELIMITERS = ",;\t"
HEADER_WITHIN = 20  # rows that are not empty
MAX_CELL = 10_000_000  # characters
TOTALS = {"total", "totals", "grand total", "sum"}
FORMULA_STARTS = ("=", "+", "-", "@")

Record = tuple[int, list[str]]  # a line number and its cells


@attrs.define
class _Place:
    """Where a cell is. It becomes text only in a message."""

    path: Path
    line: int = 0
    column: str = ""

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}, column {self.column!r}"


class Table:
    """A CSV file with a header. Rows are read as they are needed, so text is never all in memory.

    The header is the first line that has the `expected` names. Failing that, it is the first
    that is as wide as the lines below it, so that a title is passed over.
    """

    def __init__(self, path: Path, expected: Sequence[str] = (), decimal: str | None = None):
        require_file(path)
        self.path, self.decimal = path, decimal
        keys = {_key(name) for name in expected}
        # With decimal commas, a table of one column must not be split at them.
        delimiters = sorted(DELIMITERS, key=lambda delimiter: delimiter == decimal)
        starts = {
            delimiter: list(itertools.islice(self._records(delimiter, strict=False), HEADER_WITHIN))
            for delimiter in delimiters
        }
        if not all(starts.values()):
            raise ArgumentError(f"{path} is empty")
        headers = {delimiter: _header(start, keys) for delimiter, start in starts.items()}

        def fit(delimiter: str) -> tuple[int, bool, float, int]:
            line, header = headers[delimiter]
            body = [cells for number, cells in starts[delimiter] if number > line]
            even = sum(len(cells) == len(header) for cells in body) / max(len(body), 1)
            splits = len(header) > 1 and not any(map(_is_number, header))
            # Commas are the likelier to stand inside names and numbers.
            return (
                len(keys & set(map(_key, header))),
                splits,
                even * splits,
                splits * (delimiter != ","),
            )

        self.delimiter = max(delimiters, key=fit)
        self._header_line, self.header = headers[self.delimiter]

    def _records(self, delimiter: str, strict: bool = True) -> Iterator[Record]:
        csv.field_size_limit(MAX_CELL)
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=strict)
            line = 1
            try:
                for cells in reader:
                    if any(cell.strip() for cell in cells):
                        yield line, cells
                    line = reader.line_num + 1
            except UnicodeDecodeError:
                message = f'{self.path} is not UTF-8 text. Save it as "CSV UTF-8"'
                raise ArgumentError(message) from None
            except csv.Error as error:
                message = f"{self.path}, line {line}: a quote is misplaced or not closed ({error})"
                raise ArgumentError(message) from None

    def rows(self) -> Iterator[Record]:
        """The rows below the header, each as wide as it."""
        width = len(self.header)
        for line, cells in self._records(self.delimiter):
            if line <= self._header_line:
                continue
            if len(cells) > width:
                raise ArgumentError(
                    f"{self.path}, line {line} has {len(cells)} cells, but the header on line "
                    f"{self._header_line} has {width}. Quote any cell that holds "
                    f"{self.delimiter!r}, such as a number with a decimal comma, and "
                    "remove any title above the header"
                )
            yield line, cells + [""] * (width - len(cells))

    def has(self, name: str) -> bool:
        return _key(name) in map(_key, self.header)

    def positions(self, names: Sequence[str]) -> list[int]:
        """Where the named columns are. Letter case counts only where it tells columns apart."""
        alike: dict[str, list[int]] = {}
        for position, cell in enumerate(self.header):
            alike.setdefault(_key(cell), []).append(position)
        found: dict[int, str] = {}
        for name in names:
            matches = alike.get(_key(name), [])
            matches = [p for p in matches if self.header[p].strip() == name] or matches
            if len(matches) > 1:
                raise ArgumentError(f"{self.path} has {len(matches)} columns named {name!r}")
            if not matches or matches[0] in found:
                raise ArgumentError(
                    f"{self.path} has no column {name!r}. Its header, on line {self._header_line}, "
                    f"has: {', '.join(map(repr, self.header)):.300}. Columns are separated by "
                    "commas, semicolons or tabs"
                )
            found[matches[0]] = name
        return list(found)

    def names(self, without: Iterable[str] = ()) -> list[str]:
        """The names of all columns but those given."""
        if all(_is_number(cell) or not cell.strip() for cell in self.header):
            raise ArgumentError(f"{self.path} needs a first line that names its columns")
        unnamed = [position for position, cell in enumerate(self.header) if not cell.strip()]
        for line, cells in self.rows() if unnamed else ():
            if filled := [position for position in unnamed if cells[position].strip()]:
                raise ArgumentError(
                    f"{self.path}, line {line}: column {filled[0] + 1} has a value, but no name on "
                    f"line {self._header_line}. Name or delete it, or list the columns to use"
                )
        left_out = {"", *map(_key, without)}
        return [cell.strip() for cell in self.header if _key(cell) not in left_out]

    def numbers(self, names: Sequence[str], rows: Iterable[Record] | None = None) -> Array:
        """The named columns, of all rows or of those given."""
        if not names:
            raise ArgumentError(f"{self.path} has no column of numbers to use")
        columns = list(zip(names, self.positions(names), strict=True))
        reader = NumberReader(self.decimal, usual="." if self.delimiter == "," else None)
        values, place = array.array("d"), _Place(self.path)
        cells: list[str] = []
        for place.line, cells in self.rows() if rows is None else rows:
            for place.column, position in columns:
                values.append(reader.read(cells[position], place))
        reader.finish()
        self.decimal = reader.decimal
        numbers = np.frombuffer(values).reshape(-1, len(names))
        if TOTALS & set(map(_key, cells)) and np.allclose(numbers[:-1].sum(axis=0), numbers[-1]):
            raise ArgumentError(f"{self.path}, line {place.line} is a row of totals; remove it")
        return numbers

    def texts(self, names: Sequence[str]) -> dict[str, list[str]]:
        positions = self.positions(names)
        rows = [[cells[position] for position in positions] for _, cells in self.rows()]
        return {name: [row[i] for row in rows] for i, name in enumerate(names)}


def _key(name: str) -> str:
    return " ".join(name.removeprefix("'").split()).casefold()


def _is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell.strip()) is not None


def _header(start: list[Record], keys: set[str]) -> Record:
    named = max(start, key=lambda record: len(keys & set(map(_key, record[1]))))
    if keys & set(map(_key, named[1])):
        return named
    # Only a lone text in the first cell is taken for a title; any other line may be data.
    wide = (r for r in start if _is_number(r[1][0]) or any(map(str.strip, r[1][1:])))
    if any(any(map(str.strip, cells[1:])) for _, cells in start):
        return next(wide)
    return start[0]


def require_file(path: Path) -> None:
    if not path.is_file():
        raise ArgumentError(
            f"{path} {'is not a regular file' if path.exists() else 'does not exist'}"
        )


def is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def read_npy(path: Path) -> Array:
    require_file(path)
    try:
        # Mapping the file keeps one copy of a large table out of memory.
        rows = np.load(path, mmap_mode="r", allow_pickle=False)
    except Exception:  # NumPy's own message would advise unpickling
        rows = None
    if not isinstance(rows, np.ndarray) or rows.dtype.kind not in "biuf":
        raise ArgumentError(f"{path} is not a complete .npy file of plain numbers")
    if rows.ndim != 2:
        raise ArgumentError(f"{path} must hold rows and columns, but its shape is {rows.shape}")
    return np.asarray(rows)


def write_table(
    file: TextIO,
    header: Sequence[str],
    rows: Iterable[Iterable[Any]],
    delimiter: str = ",",
    decimal: str = ".",
) -> None:
    """Write CSV in which no text can run as a formula."""

    def cell(value: Any) -> str:
        if isinstance(value, float):
            return "" if np.isnan(value) else str(value).replace(".", decimal)
        text = "" if value is None else str(value)
        runs = text.lstrip().startswith(FORMULA_STARTS) or text.startswith(("\t", "\r"))
        return f"'{text}" if runs and not _is_number(text) else text

    writer = csv.writer(file, delimiter=delimiter)
    writer.writerows(map(cell, row) for row in itertools.chain([header], rows))


def beside(header: Sequence[str], added: Iterable[str]) -> list[str]:
    """A header with more names, which get a trailing underscore where they are taken."""
    names = list(header)
    for name in added:
        while _key(name) in map(_key, names):
            name += "_"
        names.append(name)
    return names
