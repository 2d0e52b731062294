"""Reads the user's tables."""

from __future__ import annotations

import array
import contextlib
import csv
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

import attrs
import numpy as np

from alframe.cli.numbers import NumberReader, is_number
from alframe.errors import ArgumentError
from alframe.geometry import Array

LABEL = "label"
DELIMITERS = ",;\t"
HEADER_WITHIN = 20  # rows that are not empty
MAX_LINE = 10_000_000  # characters, also of a cell
MAX_COLUMNS = 100_000

Record = tuple[int, list[str]]  # a line number and its cells


@attrs.define
class Place:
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
        keys = {name_key(name) for name in expected}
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
            splits = len(header) > 1 and not any(map(is_number, header))
            # Commas are the likelier to stand inside names and numbers.
            return (
                len(keys & set(map(name_key, header))),
                splits,
                even * splits,
                splits * (delimiter != ","),
            )

        self.delimiter = max(delimiters, key=fit)
        self._header_line, self.header = headers[self.delimiter]

    def _records(self, delimiter: str, strict: bool = True) -> Iterator[Record]:
        csv.field_size_limit(MAX_LINE)
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            lines = self._lines(file)
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
            line = 1
            try:
                for cells in reader:
                    if len(cells) > MAX_COLUMNS:
                        raise self._too_large(line, f"{MAX_COLUMNS:,} columns")
                    if any(cell.strip() for cell in cells):
                        yield line, cells
                    line = reader.line_num + 1
            except UnicodeDecodeError:
                message = f'{self.path} is not UTF-8 text. Save it as "CSV UTF-8"'
                raise ArgumentError(message) from None
            except csv.Error as error:
                message = f"{self.path}, line {line}: a quote is misplaced or not closed ({error})"
                raise ArgumentError(message) from None

    def _lines(self, file: TextIO) -> Iterator[str]:
        for line, text in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
            if len(text) > MAX_LINE:
                raise self._too_large(line, f"{MAX_LINE:,} characters")
            yield text

    def _too_large(self, line: int, limit: str) -> ArgumentError:
        return ArgumentError(f"{self.path}, line {line} is above the limit of {limit}")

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

    @functools.cached_property
    def _alike(self) -> dict[str, list[int]]:
        alike: dict[str, list[int]] = {}
        for position, cell in enumerate(self.header):
            alike.setdefault(name_key(cell), []).append(position)
        return alike

    def alike(self, name: str) -> list[int]:
        """Where the columns are that have this name, in any letter case."""
        return self._alike.get(name_key(name), [])

    def has(self, name: str) -> bool:
        return bool(self.alike(name))

    def positions(self, names: Sequence[str]) -> list[int]:
        """Where the named columns are. Letter case counts only where it tells columns apart."""
        found: dict[int, str] = {}
        for name in names:
            matches = self.alike(name)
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
        if all(is_number(cell) or not cell.strip() for cell in self.header):
            raise ArgumentError(f"{self.path} needs a first line that names its columns")
        unnamed = [position for position, cell in enumerate(self.header) if not cell.strip()]
        for line, cells in self.rows() if unnamed else ():
            if filled := [position for position in unnamed if cells[position].strip()]:
                raise ArgumentError(
                    f"{self.path}, line {line}: column {filled[0] + 1} has a value, but no name on "
                    f"line {self._header_line}. Name or delete it, or list the columns to use"
                )
        left_out = {"", *map(name_key, without)}
        return [cell.strip() for cell in self.header if name_key(cell) not in left_out]

    @contextlib.contextmanager
    def reading(self) -> Iterator[NumberReader]:
        """One reader for all the numbers that are wanted, since any may show the decimal mark."""
        reader = NumberReader(self.decimal, usual="." if self.delimiter == "," else None)
        yield reader
        reader.finish()
        self.decimal = reader.decimal

    def numbers(self, names: Sequence[str]) -> Array:
        """The named columns."""
        if not names:
            raise ArgumentError(f"{self.path} has no column of numbers to use")
        columns = list(zip(names, self.positions(names), strict=True))
        values, place = array.array("d"), Place(self.path)
        with self.reading() as reader:
            for place.line, cells in self.rows():
                for place.column, position in columns:
                    values.append(reader.read(cells[position], place))
        return np.frombuffer(values).reshape(-1, len(names))

    def texts(self, names: Sequence[str]) -> dict[str, list[str]]:
        positions = self.positions(names)
        rows = [[cells[position] for position in positions] for _, cells in self.rows()]
        return {name: [row[i] for row in rows] for i, name in enumerate(names)}


def name_key(name: str) -> str:
    return " ".join(name.removeprefix("'").split()).casefold()


def _header(start: list[Record], keys: set[str]) -> Record:
    named = max(start, key=lambda record: len(keys & set(map(name_key, record[1]))))
    if keys & set(map(name_key, named[1])):
        return named
    # Only a lone text above mostly wider lines is taken for a title; any other line may be data.
    wide = [record for record in start if any(map(str.strip, record[1][1:]))]
    if 2 * len(wide) < len(start):
        return start[0]
    return next(record for record in start if is_number(record[1][0]) or record is wide[0])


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
